"""An agent that is a program: the request on its standard input, and the report on its standard output."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from acx.core.findings import JsonObject, RefusedError
from acx.core.strict_json import read_object
from acx.host.jobs import Job, TaskCancelledError, TaskError
from acx.processes import run_process

# EX_TEMPFAIL, as mail servers and others use it.
_TRY_AGAIN = 75
_ERRORS = ("retryable", "fatal", "compensation")


@dataclass
class CommandAgent:
    argv: Sequence[str]
    environment: Mapping[str, str]

    def __call__(self, job: Job) -> JsonObject:
        request = json.dumps(job.request).encode() + b"\n"
        result = run_process(
            self.argv, seconds=job.seconds, stdin=request, environment=self.environment, cancel=job.cancel
        )
        if result.ending == "cancelled":
            raise TaskCancelledError
        if not result.ok:
            message = f"The agent {result.summary}. {result.stderr.decode(errors='replace')}".strip()
            if result.ending in {"timeout", "signalled"}:
                raise TaskError("interrupted", message)
            raise TaskError("retryable" if result.code == _TRY_AGAIN else "fatal", message)
        try:
            answer = read_object(result.stdout)
        except RefusedError as error:
            raise TaskError(
                "fatal", f"The agent's output is no report. {error.findings[0].message}"
            ) from None
        if "outcome" not in answer and answer.get("error") in _ERRORS:
            raise TaskError(answer["error"], str(answer.get("message", "The agent gave no reason.")))
        return answer
