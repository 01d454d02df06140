"""`acx build`."""

import argparse
from pathlib import Path

from acx.cli.common import now
from acx.cli.registries import add_registry_options, print_catalog
from acx.site.build import build_site
from acx.site.urls import normalise_site_url


def configure(parser: argparse.ArgumentParser) -> None:
    add_registry_options(parser)
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("dist/exchange"),
        help="the site (default: dist/exchange)",
    )
    parser.add_argument("--site-url", metavar="URL", type=_site_url, help="the site's public address")
    parser.add_argument(
        "--force", action="store_true", help="discard edits to files that an earlier build wrote"
    )


def run(options: argparse.Namespace) -> bool:
    catalog = build_site(
        options.registry,
        options.out,
        now(),
        site_url=options.site_url,
        workers=options.jobs,
        force=options.force,
    )
    print_catalog(catalog, "built", options.out, options)
    return True


def _site_url(text: str) -> str:
    try:
        return normalise_site_url(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
