"""Read and serve built sites."""

import html
import json
import re
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

OUT = Path("dist/exchange")
BASE = "/team/registry/"


def page_paths(site):
    manifest = json.loads((site / "manifest.json").read_bytes())
    return {artifact["key"]: artifact["detailPath"] for artifact in manifest["artifacts"]}


def source_of(key, site=OUT):
    return (site / page_paths(site)[key] / "index.html").read_text("utf-8")


def words_of(source):
    """What a reader sees, on one line."""
    body = re.sub(r"</?(?:a|code|span|strong|del|ins)\b[^>]*>", "", source.partition("<body>")[2] or source)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@contextmanager
def serving(site):
    """Serve a site under a subpath, as GitHub Pages would, and yield its address."""
    site = site.absolute()

    class Host(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            self.directory = str(site)
            return super().translate_path(path.removeprefix(BASE) if path.startswith(BASE) else "/outside")

        def send_head(self):
            """Tests replace files within a second, which a comparison of dates would miss."""
            del self.headers["If-Modified-Since"]
            return super().send_head()

        def send_error(self, code, *_):
            self.send_response(code)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write((site / "404.html").read_bytes())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{BASE}"
        finally:
            server.shutdown()
