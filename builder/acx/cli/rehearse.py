"""`acx workflow rehearse`."""

import argparse
from collections import Counter, defaultdict

from acx.cli.common import add_file, add_json
from acx.cli.output import print_findings, print_line
from acx.cli.runs import (
    add_inputs,
    add_repeated,
    has_terminal,
    print_entry,
    print_outcome,
    prompt,
    read_draft,
)
from acx.core.findings import RefusedError
from acx.core.runs.machine import Activation
from acx.core.runs.narration import grounds_for, question_in_words, step_budget, variable_lines
from acx.core.runs.rehearsal import NOTICE, Rehearsal
from acx.core.runs.setup import check_names
from acx.core.runs.variables import read_inputs


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    meaning = "an outcome, a JSON report, unmet, retry, fail or compensate, for each round; the last stays"
    add_repeated(parser, "--outcome", "TASK=CHOICE", meaning)
    add_repeated(parser, "--deny", "NODE", "deny approval there")
    add_repeated(parser, "--without", "ID", "treat this context as absent")
    add_inputs(parser)
    parser.add_argument("--auto", action="store_true", help="ask nothing: tasks complete, and people approve")
    add_json(parser)


def run(options: argparse.Namespace) -> bool:
    workflow, warnings, _ = read_draft(options.file)
    scripts: dict[str, list[str]] = defaultdict(list)
    for task, choice in options.outcome:
        scripts[task].append(choice)
    unknown = [*check_names(workflow, "task", scripts), *check_names(workflow, "node", options.deny)]
    if unknown := [*unknown, *check_names(workflow, "required context", options.without)]:
        raise RefusedError(*unknown)
    rehearsal = Rehearsal(workflow, read_inputs(workflow, options.input), options.without)
    is_asking = has_terminal() and not (options.auto or options.json or scripts or options.deny)
    rounds: Counter[str] = Counter()
    shown = 0
    if not options.json:
        print_line(NOTICE)
    while True:
        for body in () if options.json else rehearsal.entries[shown:]:
            print_entry(rehearsal.run, body)
        shown = len(rehearsal.entries)
        if not (waiting := rehearsal.first):
            break
        if is_asking:
            if not _ask(rehearsal, waiting):
                break
        elif waiting.id in rehearsal.run.questions:
            rehearsal.choose(waiting, "deny" if waiting.node in options.deny else "approve")
        else:
            script = scripts.get(waiting.node, ["completed"])
            rehearsal.choose(waiting, script[min(rounds[waiting.node], len(script) - 1)])
            rounds[waiting.node] += 1
    done = rehearsal.run
    about = {"rehearsal": True} if options.json else {"variables": variable_lines(done)}
    return print_outcome(
        done, rehearsal.entries, about, warnings, ok=done.status == "completed", as_json=options.json
    )


def _ask(rehearsal: Rehearsal, waiting: Activation) -> bool:
    """False if the person left."""
    run, choices = rehearsal.run, rehearsal.choices(waiting)
    is_question = waiting.id in run.questions
    lines = [
        f"  | {each}"
        for each in (f"steps: {step_budget(run)}", *variable_lines(run), grounds_for(run, waiting))
        if each
    ]
    lines.append("  | " + ", ".join(f"{number} {choice}" for number, choice in enumerate(choices, 1)))
    lines[-1] += "" if is_question else ", or a report in JSON"
    question = question_in_words(run, waiting) if is_question else f"How does {waiting.node} end?"
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)} | {"": choices[0]}
    while (typed := prompt(lines, f"{question} [{choices[0]}]")) is not None:
        try:
            rehearsal.choose(waiting, numbered.get(typed, typed))
        except RefusedError as error:
            print_findings(error.findings, to_stderr=True)
        else:
            return True
    return False
