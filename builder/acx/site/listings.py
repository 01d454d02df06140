"""One shape for everything that has a page and a download: a signed version, or a template."""

from typing import NamedTuple

from acx.core.canonical import digest_of
from acx.core.examination import Signer
from acx.core.findings import JsonObject
from acx.core.kinds import KINDS
from acx.files import encode_json
from acx.registry.catalog import Entry
from acx.registry.status import ACTIVE
from acx.registry.templates import Template
from acx.site import urls


class Download(NamedTuple):
    path: str
    filename: str
    media_type: str
    size: int
    digest: str


class Listing(NamedTuple):
    kind: str
    key: str
    """The reference implementation's name for it, as in `index.html#artifact=KEY`."""
    registry_path: str
    page: str
    about: JsonObject
    digest: str
    trust: str
    status: JsonObject
    download: Download
    signer: Signer | None = None


def list_entry(entry: Entry) -> Listing:
    summary = entry.summary
    coordinate, kind = summary.coordinate, KINDS[summary.coordinate.kind]
    filename = f"{coordinate.id}-{coordinate.version}{kind.suffix}"
    return Listing(
        kind.name,
        f"{kind.name}:{coordinate}",
        summary.path,
        urls.detail_path(kind.name, coordinate.id, summary.path),
        summary.card.about,
        summary.digest,
        entry.standing.trust,
        entry.status,
        Download(
            urls.download_path(summary.path), filename, kind.media_type, summary.size, summary.file_digest
        ),
        summary.signer,
    )


def list_template(template: Template) -> Listing:
    bundle = template_bundle(template)
    digest, filename = digest_of(bundle), f"{template.id}.template.json"
    return Listing(
        urls.TEMPLATE,
        f"{urls.TEMPLATE}:{template.id}",
        template.path,
        urls.detail_path(urls.TEMPLATE, template.id, template.path),
        template.about,
        digest,
        "unsigned",
        ACTIVE,
        Download(urls.bundle_path(template.id), filename, "application/json", len(bundle), digest),
    )


def template_bundle(template: Template) -> bytes:
    files = [
        {
            "path": name,
            "mediaType": "application/json" if name.endswith(".json") else "text/markdown",
            "bytes": len(data),
            "digest": digest_of(data),
            "content": data.decode(),
        }
        for name, data in sorted(template.files.items())
    ]
    name = template.about["name"]
    return encode_json(
        {"schemaVersion": "acx.template-bundle/1", "id": template.id, "name": name, "files": files}
    )
