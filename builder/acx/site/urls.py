"""Where things live in a site. Paths are relative to its root, and a page's path ends in a slash."""

import hashlib
import re
from urllib.parse import quote, urlsplit

from acx.core.formats import is_uri

TEMPLATE = "template"
EXCHANGE_INDEX = "data/index.json"


def detail_path(kind: str, artifact_id: str, registry_path: str) -> str:
    """The address that the reference implementation gives a version, so that old links keep working."""
    suffix = hashlib.sha256(f"{kind}\0{registry_path}".encode()).hexdigest()[:8]
    return f"artifacts/{kind}/{artifact_id.rstrip('._-')[:72]}-{suffix}/"


def download_path(registry_path: str) -> str:
    return f"data/artifacts/{registry_path}"


def bundle_path(template_id: str) -> str:
    return download_path(f"templates/{template_id}.template.json")


def root_from(path: str) -> str:
    """The relative link from a page to the site's root."""
    return "../" * path.count("/") or "./"


def href(path: str) -> str:
    """Escape a path for a link. Some hosts would read the plus of `1.0.0+a` as a space."""
    return path if re.fullmatch(r"[\w./-]*", path, re.ASCII) else quote(path)


def normalise_site_url(url: str) -> str:
    """Return the address with a final slash, or raise `ValueError`."""
    parts = urlsplit(url)
    if (
        not is_uri(url)
        or parts.scheme not in {"http", "https"}
        or re.search("[?#]", url)
        or "@" in parts.netloc
    ):
        raise ValueError("expected an http(s) address with no credentials, query, fragment or spaces")
    return url.rstrip("/") + "/"
