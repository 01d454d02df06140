"""An MCP server without the SDK, as before `server/discover`. It answers from `answers.json`.

An answer's name is the method, and any cursor in JSON. A request with a null answer gets none.
"""

import json
import sys
from pathlib import Path

about = {"serverInfo": {"name": "plain", "version": "1"}, "capabilities": {"tools": {}, "resources": {}}}
answers = {"initialize": about | {"protocolVersion": "2025-06-18"}}
answers |= json.loads(Path("answers.json").read_bytes())

for line in sys.stdin:
    request = json.loads(line)
    with open("received.jsonl", "a") as log:
        log.write(line)
    cursor = request.get("params", {}).get("cursor")
    name = request["method"] + ("" if cursor is None else f" {json.dumps(cursor)}")
    if "id" in request and answers.get(name, {}) is not None:
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        answer = {"result": answers[name]} if name in answers else unknown
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}) + "\n")
        sys.stdout.flush()
