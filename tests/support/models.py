"""A local OpenAI-compatible server that answers from a script, and misbehaves when the script says so."""

import json
import shlex
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

KITCHEN = "kitchen=" + shlex.join([sys.executable, "-I", str(Path(__file__).with_name("mcp_server.py"))])
SILENCE = object()


class Raw(NamedTuple):
    status: int
    body: str = '{"error": {"message": "Not now."}}'
    location: str = ""


def says(content, tokens=100, **message):
    content = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return Raw(200, json.dumps({"choices": [choice], "usage": {"total_tokens": tokens}}))


def calls(*wanted, tokens=100):
    """Each is a name and arguments, or else exactly what is to stand in the list."""
    listed = [
        {"id": f"c{index}", "type": "function", "function": {"name": each[0], "arguments": each[1]}}
        if isinstance(each, tuple)
        else each
        for index, each in enumerate(wanted)
    ]
    return says(None, tokens, tool_calls=listed)


class Endpoint(NamedTuple):
    url: str
    requests: list
    headers: list

    @property
    def options(self):
        return ["--endpoint", self.url, "--model", "tiny"]

    def tools(self, turn):
        return [each["function"]["name"] for each in self.requests[turn].get("tools", ())]

    def told(self, turn):
        """What the tools answered, as that request passes it on."""
        return [each["content"] for each in self.requests[turn]["messages"] if each["role"] == "tool"]


@contextmanager
def endpoint(*script):
    """The last answer is repeated."""
    requests, headers, closing = [], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            headers.append({name.lower(): value for name, value in self.headers.items()})
            answer = script[min(len(requests), len(script)) - 1]
            if answer is SILENCE:
                closing.wait()
                return
            with suppress(OSError):
                self.send_response(answer.status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Retry-After-Ms", "1")
                self.send_header("Location", answer.location)
                self.end_headers()
                self.wfile.write(answer.body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield Endpoint(f"http://127.0.0.1:{server.server_port}/v1", requests, headers)
        finally:
            closing.set()
            server.shutdown()
