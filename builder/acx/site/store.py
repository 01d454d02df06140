"""One value in the user's cache folder, which may be lost or damaged at any time."""

import gc
import os
import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from acx.files import write_file

_FILES_KEPT = 8


class Store(NamedTuple):
    file: Path
    fingerprint: bytes

    def load(self) -> Any:
        """None if the file is damaged, or was saved under another fingerprint."""
        with suppress(OSError):
            with self.file.open("rb") as file:
                header, data = file.readline(), file.read()
            if header == self._header(data):
                return _unpickle(data)
        return None

    def save(self, value: object) -> None:
        """A site is no worse for a cache that cannot be written."""
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with suppress(OSError):
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_file(self.file, self._header(data) + data, mode=0o600)
            for unused in sorted(self.file.parent.iterdir(), key=os.path.getmtime)[:-_FILES_KEPT]:
                unused.unlink()

    def _header(self, data: bytes) -> bytes:
        return b"%b %d\n" % (self.fingerprint, zlib.crc32(data))


def _unpickle(data: bytes) -> Any:
    """The collector would spend a third of the time on objects that hold no cycle."""
    gc.disable()
    try:
        return pickle.loads(data)
    finally:
        # Together these pass everything to the oldest generation, unexamined.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
