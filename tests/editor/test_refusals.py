from support.documents import workflow
from support.editing import attempt


def test_an_edit_that_makes_no_sense_is_a_finding():
    [finding] = attempt(workflow(), "connect", "/nodes/2", to="/nodes/0")["refused"]
    assert finding["code"] == "edit-refused"
