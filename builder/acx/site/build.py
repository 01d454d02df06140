"""Build a static Exchange from a registry (SPEC 17.6).

1. Workers read and verify each artifact once. While they hold its bytes, they stage its download
   and render the part of its page that depends on nothing else.
2. The catalog links the summaries: trust, status, versions, lineage and dependencies.
3. Workers complete the pages of each series.
4. Lists, search and feeds are written, and the finished site replaces the old one.
"""

from pathlib import Path

from acx.core.findings import Finding
from acx.core.instants import Instant
from acx.core.kinds import KINDS
from acx.files import encode_json
from acx.registry.catalog import Catalog, load_catalog
from acx.registry.ledgers import NO_LEDGERS, Ledgers
from acx.registry.scan import Scan, scan_registry
from acx.site import urls
from acx.site.artifacts import ArtifactStage
from acx.site.assets import gather_assets
from acx.site.clients import choose_offers, write_root_offers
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
from acx.site.studio.bundle import Bundle
from acx.site.studio.page import write_studio
from acx.workers import Workers


def build_site(
    registry: Path,
    out: Path,
    settings: Settings,
    bundle: Bundle | None,
    now: Instant,
    workers: Workers,
    *,
    force: bool,
) -> Catalog:
    refuse_overlap(out, registry)
    scan, assets = scan_registry(registry), gather_assets(settings)
    with staging_in(out) as staging:
        renderer = Renderer(staging, settings, _asset_paths(assets, bundle), _kinds_in(scan))
        catalog = load_catalog(scan, now, workers, on_admitted=ArtifactStage(renderer).stage)
        files = staging.write_all([*assets.values(), *_trust_files(catalog.ledgers)])
        notes = _write_site(renderer, catalog, bundle, now, workers, files)
        publish(staging, files, out, force=force)
    return catalog._replace(warnings=catalog.warnings + notes)


def build_studio(out: Path, bundle: Bundle) -> None:
    """Studio alone, with no registry and so no trusted key."""
    assets = gather_assets(Settings())
    with staging_in(out) as staging:
        renderer = Renderer(staging, Settings(), _asset_paths(assets, bundle), [])
        staging.write_all([*assets.values(), *_trust_files(NO_LEDGERS)])
        write_studio(renderer, bundle, (), standalone=True)
        for entry in Path(staging.site).iterdir():
            entry.rename(out / entry.name)


def _asset_paths(assets: dict[str, tuple[str, bytes]], bundle: Bundle | None) -> dict[str, str]:
    return {name: path for name, (path, _) in assets.items()} | ({"studio": bundle.folder} if bundle else {})


def _trust_files(ledgers: Ledgers) -> list[tuple[str, bytes]]:
    """Written even when empty, so that a client can tell "no keys" from a file that failed to load."""
    return [
        (urls.TRUST_REGISTRY, encode_json(ledgers.trust.to_json(), compact=True)),
        (urls.WELL_KNOWN_TRUST, encode_json(ledgers.proven.to_json())),
        (urls.KEY_LEDGER, encode_json(ledgers.keys.to_json(), compact=True)),
    ]


def _kinds_in(scan: Scan) -> list[str]:
    found = {source.kind for source in scan.artifacts}
    return [name for name in KINDS if name in found] + [urls.TEMPLATE] * bool(scan.templates)


def _write_site(
    renderer: Renderer,
    catalog: Catalog,
    bundle: Bundle | None,
    now: Instant,
    workers: Workers,
    files: list[SiteFile],
) -> list[Finding]:
    templates = (ArtifactStage(renderer).stage_template(template) for template in catalog.templates)
    every_series = newest_first(
        [*link_catalog(catalog, now), *(series_of([Version(*each, {})]) for each in templates)]
    )
    offers = choose_offers(every_series, renderer.settings)
    cards, terms = [], []
    results = workers.map("Writing pages", SeriesStage(renderer, offers.plugins).write, every_series)
    for written, series in zip(results, every_series, strict=True):
        files += written.files
        cards.append(Card(series, written.card))
        terms.append(written.terms)
    versions = [version for series in every_series for version in series.versions]
    listings = [version.listing for version in versions]
    for listing, staged, _ in versions:
        if listing.is_served:
            files += staged.files
        else:
            renderer.staging.discard(staged.files)
    search_folder, index = search_files(cards, terms)
    files += renderer.staging.write_all(index)
    files += write_lists(renderer, cards, search_folder, catalog.ledgers.keys)
    files += write_studio(renderer, bundle, every_series) if bundle else ()
    files += write_root_offers(renderer.staging, offers, renderer.settings, listings, files)
    files += write_feeds(renderer, cards, listings, files)
    files += write_inventories(renderer.staging, catalog, listings, files, renderer.settings.site_url)
    return offers.findings
