"""Call the editor as Studio's worker does."""

import json

from acx import ed25519
from acx.editor.bridge import call
from support.documents import NOW, as_bytes, kind_of

NO_KEYS = {"schemaVersion": "acx.trust-registry/1", "keys": []}


def ask(call_name, data, trust=None, /, **arguments):
    return json.loads(
        ed25519.run(call(json.dumps([call_name, arguments]), as_bytes(data), trust and as_bytes(trust)))
    )


def verifying(call_name, data, trust=NO_KEYS, /, **arguments):
    return ask(call_name, data, trust, **{"name": "file", "now": NOW.seconds} | arguments)


def attempt(document, edit, at, **arguments):
    return ask("edit", document, kind=kind_of(document).name, edit=edit, at=at, **arguments)


def edited(document, edit, at, **arguments):
    return json.loads(attempt(document, edit, at, **arguments)["result"]["text"])


def refusal(document, edit, at, **arguments):
    return attempt(document, edit, at, **arguments)["refused"][0]["message"]


def view_of(document, at="", **arguments):
    kind = "workflow" if isinstance(document, bytes) else kind_of(document).name
    return ask(
        "view", document, **{"kind": kind, "profile": "publishable", "parent": None, "at": at} | arguments
    )["result"]


def errors_in(document):
    return sorted({each["code"] for each in view_of(document)["findings"] if each["severity"] == "error"})


def every_field(fields):
    for field in fields:
        yield field
        yield from every_field(field.get("fields", ()))


def arrows(document):
    return [f"{edge['from']}>{edge['to']}{'?' * ('when' in edge)}" for edge in document["edges"]]
