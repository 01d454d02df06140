import subprocess
import sys

from support.documents import DIGEST, changed, signed, workflow
from support.editing import ask, verifying
from support.registries import WORKFLOW_PATH
from support.runs import RECORD, flow, start


def rehearse(document, *choices, **script):
    return ask("rehearse", document, **{"inputs": {}, "without": [], "choices": choices} | script)


def test_only_a_valid_draft_is_rehearsed():
    refused = rehearse(changed(flow("a>end"), {"start": "b"}))["refused"]
    assert [each["code"] for each in refused] == ["unknown-reference"]


def test_frames_hold_what_changed_with_hidden_text_revealed():
    document = flow("a>timer>b>end", variables={"a": "object", "note": "string"})
    frames = rehearse(document, [1, "blocked"], inputs={"note": "a\u202eb"})["result"]["frames"]
    assert [list(frame["variables"]) for frame in frames] == [["a", "note"], ["a"], []]
    assert frames[0]["variables"] == {"a": "not set", "note": '"a⟦U+202E⟧b"'}
    assert [frame["marks"] for frame in frames[1:]] == [{"/nodes/1": "held"}, {"/nodes/2": "working"}]


def test_a_record_is_known_as_the_command_line_knows_it(acx):
    start(acx, flow("a>end"))
    record = RECORD.read_bytes()
    assert verifying("report", record)["result"]["record"]["isSound"]
    document = signed(workflow({"name": "acx-exchange.run/1"}))
    assert verifying("report", {"name": document["name"]} | document)["result"]["accepted"]
    report = verifying("report", record, digest=DIGEST, path=f"/data/artifacts/{WORKFLOW_PATH}")["result"]
    assert (report["accepted"], report["trust"]) == (False, "invalid")


def test_the_way_to_a_first_verdict_imports_no_state_machine():
    code = "import sys, acx.editor.bridge; sys.exit(any('.runs' in name for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
