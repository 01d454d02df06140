"""Build a static Exchange from a registry (SPEC 17.6).

1. Workers read and verify each artifact once. While they hold its bytes, they stage its download
   and render the part of its page that depends on nothing else.
2. The catalog links the summaries: trust, status, versions and dependencies.
3. Workers complete the pages, and the finished site replaces the old one.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from acx.core.instants import Instant
from acx.registry.admission import Summary
from acx.registry.catalog import Catalog, load_catalog
from acx.registry.templates import Template
from acx.site import urls
from acx.site.listings import Listing, list_entry, list_template, template_bundle
from acx.site.manifest import write_inventories
from acx.site.output import publish, refuse_overlap, staging_in
from acx.site.rendering import render
from acx.site.staging import SiteFile, Staging, Ticket, redeem
from acx.workers import parallel_map


class Pages(NamedTuple):
    staging: Staging
    site_url: str | None

    def stage_artifact(self, summary: Summary, content: Any, data: bytes) -> tuple[SiteFile, Ticket]:
        body = render("body.html", details=summary.card.details)
        return self.staging.write(urls.download_path(summary.path), data), self.staging.set_aside(body)

    def write_version(self, job: tuple[Listing, Ticket]) -> SiteFile:
        listing, body = job
        return self.write_page(listing.page, "version.html", listing=listing, body=Markup(redeem(body)))

    def write_page(self, path: str, template: str, **context: Any) -> SiteFile:
        page = render(template, path=path, root=urls.root_from(path), site_url=self.site_url, **context)
        return self.staging.write(f"{path}index.html", page.encode())


def build_site(
    registry: Path, out: Path, now: Instant, *, site_url: str | None, workers: int | None, force: bool
) -> Catalog:
    refuse_overlap(out, registry)
    with staging_in(out) as staging:
        pages = Pages(staging, site_url)
        catalog = load_catalog(registry, now, workers=workers, on_admitted=pages.stage_artifact)
        files = [entry.product[0] for entry in catalog.entries.values()]
        jobs = [(list_entry(each), each.product[1]) for series in catalog.series.values() for each in series]
        for template in catalog.templates:
            files += staging.write_all(_template_downloads(template))
            body = render("body.html", details={"files": sorted(template.files)})
            jobs.append((list_template(template), staging.set_aside(body)))
        listings = [listing for listing, _ in jobs]
        files += parallel_map(pages.write_version, jobs, workers)
        files.append(pages.write_page("", "home.html", listings=listings))
        files += write_inventories(staging, catalog, listings, files, site_url)
        publish(staging, files, out, force=force)
    return catalog


def _template_downloads(template: Template) -> Iterator[tuple[str, bytes]]:
    yield urls.bundle_path(template.id), template_bundle(template)
    for name, data in template.files.items():
        yield urls.download_path(f"templates/{template.id}/{name}"), data
