"""Build a static Exchange from a registry (SPEC 17.6).

1. Workers read and verify each artifact once. While they hold its bytes, they stage its download
   and render the part of its page that depends on nothing else.
2. The catalog links the summaries: trust, status, versions, lineage and dependencies.
3. Workers complete the pages of each series.
4. Lists, search and feeds are written, and the finished site replaces the old one.
"""

from pathlib import Path

from acx.core.instants import Instant
from acx.core.kinds import KINDS
from acx.registry.catalog import Catalog, load_catalog
from acx.registry.scan import Scan, scan_registry
from acx.site import urls
from acx.site.artifacts import ArtifactStage
from acx.site.assets import gather_assets
from acx.site.feeds import write_feeds
from acx.site.lists import Card, newest_first, write_lists
from acx.site.manifest import write_inventories
from acx.site.output import publish, refuse_overlap, staging_in
from acx.site.rendering import Renderer
from acx.site.search import search_files
from acx.site.series import Version, link_catalog, series_of
from acx.site.series_pages import SeriesStage
from acx.site.settings import Settings
from acx.site.staging import SiteFile
from acx.workers import Workers


def build_site(
    registry: Path, out: Path, settings: Settings, now: Instant, workers: Workers, *, force: bool
) -> Catalog:
    refuse_overlap(out, registry)
    scan, assets = scan_registry(registry), gather_assets(settings)
    with staging_in(out) as staging:
        renderer = Renderer(
            staging, settings, {name: path for name, (path, _) in assets.items()}, _kinds_in(scan)
        )
        catalog = load_catalog(scan, now, workers, on_admitted=ArtifactStage(renderer).stage)
        files = staging.write_all(assets.values())
        _write_site(renderer, catalog, now, workers, files)
        publish(staging, files, out, force=force)
    return catalog


def _kinds_in(scan: Scan) -> list[str]:
    found = {source.kind for source in scan.artifacts}
    return [name for name in KINDS if name in found] + [urls.TEMPLATE] * bool(scan.templates)


def _write_site(
    renderer: Renderer, catalog: Catalog, now: Instant, workers: Workers, files: list[SiteFile]
) -> None:
    templates = (ArtifactStage(renderer).stage_template(template) for template in catalog.templates)
    every_series = newest_first(
        [*link_catalog(catalog, now), *(series_of([Version(*each, {})]) for each in templates)]
    )
    cards, terms = [], []
    results = workers.map("Writing pages", SeriesStage(renderer).write, every_series)
    for written, series in zip(results, every_series, strict=True):
        files += written.files
        cards.append(Card(series, written.card))
        terms.append(written.terms)
    versions = [version for series in every_series for version in series.versions]
    listings = [version.listing for version in versions]
    files += (file for version in versions for file in version.staged.files)
    search_folder, index = search_files(cards, terms)
    files += renderer.staging.write_all(index)
    files += write_lists(renderer, cards, search_folder)
    files += write_feeds(renderer, cards, listings, files)
    files += write_inventories(renderer.staging, catalog, listings, files, renderer.settings.site_url)
