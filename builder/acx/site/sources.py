"""Read the files of a site, from a folder or from where it is deployed."""

import os
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from acx import __version__, deadlines
from acx.core.findings import RefusedError, Rule
from acx.site.urls import href

UNREADABLE = Rule("site-file-unreadable", "Check the address and the connection, and try again.")

NOT_FOUND = Rule(
    "site-file-missing", "Check the address. If the site is yours, deploy it again with every file."
)


class Folder(NamedTuple):
    root: Path
    unserved: tuple[str, ...] = ()

    def place(self, path: str) -> str:
        return str(self.root / path)

    def read(self, path: str, limit: int) -> bytes:
        """At most `limit` bytes."""
        file = os.path.realpath(self.root / path)
        if not os.path.lexists(file):
            raise RefusedError(NOT_FOUND("There is no such file.", file=self.place(path)))
        if file != os.path.join(os.path.realpath(self.root), *path.split("/")) or not os.path.isfile(file):
            raise RefusedError(UNREADABLE("This is not a plain file.", file=self.place(path)))
        with open(file, "rb") as stream:
            return stream.read(min(limit, os.path.getsize(file)))

    def paths(self) -> Iterator[str]:
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = [name for name in subfolders if name != ".git"]
            prefix = Path(folder).relative_to(self.root)
            yield from ((prefix / name).as_posix() for name in names)


class Deployment(NamedTuple):
    url: str
    unserved: tuple[str, ...] = (".nojekyll",)
    """Hosts read these files, and need not serve them."""

    def place(self, path: str) -> str:
        return self.url + href(path)

    def read(self, path: str, limit: int) -> bytes:
        """At most `limit` bytes."""
        data = bytearray()
        try:
            deadlines.in_time(lambda: self._receive(path, limit, data), data.__len__)
        except (OSError, HTTPException, ValueError) as error:
            # An object store answers 403 for a file that it does not have.
            rule = NOT_FOUND if isinstance(error, HTTPError) and error.code in {403, 404, 410} else UNREADABLE
            raise RefusedError(rule(f"The file cannot be fetched: {error}.", file=self.place(path))) from None
        return bytes(data)

    def _receive(self, path: str, limit: int, data: bytearray) -> None:
        request = Request(self.place(path), headers={"User-Agent": f"acx/{__version__}"})
        with _OPENER.open(request, timeout=deadlines.GRACE_SECONDS) as response:
            while len(data) < limit and (chunk := response.read1(min(limit - len(data), 1 << 20))):
                data += chunk
            if len(data) < limit and response.length:
                raise ConnectionError("the connection was cut before its end")

    def paths(self) -> Iterator[str]:
        """A web server does not say what else it holds."""
        yield from ()


class _SameOriginRedirects(HTTPRedirectHandler):
    """A site does not get to send us to other hosts."""

    def redirect_request(self, request: Request, response: Any, code: int, *rest: Any) -> Request | None:
        _, headers, target = rest
        if urlsplit(target)[:2] != urlsplit(request.full_url)[:2]:
            raise HTTPError(request.full_url, code, f"it redirects to {target}", headers, response)
        return super().redirect_request(request, response, code, *rest)


_OPENER = build_opener(_SameOriginRedirects)
