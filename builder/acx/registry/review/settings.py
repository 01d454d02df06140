"""Whether the files that `acx.toml` names are there once a proposal is merged. The build needs them."""

import posixpath
from collections.abc import Iterator

from acx.core import limits
from acx.core.findings import Finding, RefusedError, quote
from acx.registry.configuration import BAD_SETTINGS, read_configuration
from acx.registry.review.snapshots import Merged


def find_unusable_paths(repository: Merged, settings: str) -> Iterator[Finding]:
    """A fault that the base has, and that the proposal does not touch, is not its business."""
    try:
        configuration = read_configuration(repository.read(settings) or b"")
    except RefusedError:
        return
    for name, is_usable in (("logo", _is_logo), ("templates", _is_folder)):
        if (named := configuration.values.get(name)) is None:
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(settings), named))
        is_touched = any(each == settings or f"{each}/".startswith(f"{path}/") for each in repository.edits)
        is_inside = path.partition("/")[0] not in {"", ".."} and path.isprintable()
        if is_touched and not (is_inside and is_usable(repository, path)):
            what = "file of up to 1 MiB" if name == "logo" else "folder"
            message = f"Once this is merged, the repository has no {what} at {quote(named)}."
            finding = BAD_SETTINGS(message, (name,), file=settings, remedy="Commit it, or correct the path.")
            yield configuration.place(finding)


def _is_logo(repository: Merged, path: str) -> bool:
    data = repository.read(path)
    return data is not None and len(data) <= limits.MIB


def _is_folder(repository: Merged, path: str) -> bool:
    return path == "." or bool(repository.files_under(f"{path}/"))
