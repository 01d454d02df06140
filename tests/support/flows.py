"""Valid workflows of any size, with branches, joins and loops, from a seed."""

import random
from itertools import count, pairwise

from support.documents import task, workflow


def random_workflow(size, seed):
    chance = random.Random(seed)
    nodes, edges = [], []

    def add(node, *sources):
        node["id"] = f"{node['id']}-{len(nodes)}"
        nodes.append(node)
        edges.extend({"from": source, "to": node["id"]} for source in sources)
        return node["id"]

    def work(*sources):
        name = chance.choice(["mix", "proof", "shape-the-loaves", "bake", "check-the-crust-and-crumb"])
        effects = chance.choice(
            [{}, {"sideEffects": "none"}, {"sideEffects": "external", "approval": "always"}]
        )
        return add(task(name) | effects, *sources)

    def gateway(kind, *sources):
        return add({"id": "gate", "type": "gateway", "gateway": kind}, *sources)

    def guard():
        return {"var": "taste.score", "op": chance.choice(["ge", "lt", "eq"]), "value": len(edges)}

    spine = [work()]
    while (room := size - 1 - len(nodes)) > 0:
        form = chance.choice(["task", "parallel", "choice", "loop"]) if room > 7 else "task"
        if form == "task":
            spine.append(work(spine[-1]))
        elif form == "loop":
            spine.append(gateway("exclusive", spine[-1]))
            edges.append({"from": spine[-1], "to": chance.choice(spine[-4:-1]), "when": guard()})
        else:
            kind = "parallel" if form == "parallel" else "exclusive"
            split, ends = gateway(kind, spine[-1]), []
            for branch in range(chance.randint(2, 3)):
                first = work(split)
                edges[-1] |= {"when": guard()} if branch and form == "choice" else {}
                ends.append(work(first) if chance.random() < 0.3 else first)
            spine.append(gateway(kind, *ends))
    add({"id": "done", "type": "event", "event": "end"}, spine[-1])
    return workflow(
        {"id": f"flow-{size}", "name": f"Flow of {size}", "start": spine[0], "nodes": nodes, "edges": edges}
    )


def tangled_paths(chance, kinds=("a", "a", "xor", "and", "or", "timer", "handoff")):
    """For `support.runs.flow`: a chain that is valid, with edges across and back that make it unsound."""
    names = [f"{chance.choice(kinds)}{index}" for index in range(chance.randint(2, 9))]
    names.append("end")
    edges = dict.fromkeys(pairwise(names))
    for _ in range(chance.randint(0, 6)):
        edges[chance.choice(names[:-1]), chance.choice([*names, "end2", "stop"])] = None
    return " ".join(f"{source}>{target}?p{index}" for index, (source, target) in enumerate(edges))


def nested_paths(chance, size):
    """For `support.runs.flow`: blocks inside blocks, each closed as it was opened, which is always sound."""
    paths, numbers = [], count()

    def block(source, room, guard=""):
        kind = chance.choice(["then", "xor", "and", "or", "loop"]) if room > 3 else "a"
        if kind == "then":
            return block(block(source, room // 2, guard), room // 2)
        first, last = (f"{kind.replace('loop', 'xor')}{next(numbers)}" for _ in range(2))
        paths.append(f"{source}>{first}{guard}")
        if kind == "a":
            return first
        width = 1 if kind == "loop" else chance.randint(2, 3)
        for branch in range(width):
            flag = f"?p{next(numbers) % 7}" if branch and kind != "and" else ""
            paths.append(f"{block(first, (room - 2) // width, flag)}>{last}")
        if kind == "loop":
            paths.append(f"{last}>{first}?p{next(numbers) % 7}")
        return last

    paths.append(f"{block('s', size)}>end")
    return " ".join(paths)
