"""`acx trust add`."""

import argparse
import json
import os
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from acx.cli.publishing.proving import add_prover, prover_for
from acx.cli.signing import add_signer, signing_key
from acx.cli.upkeep import add_upkeep_options, keep
from acx.core import limits
from acx.core.findings import RefusedError
from acx.core.keys import PublicKey
from acx.core.strict_json import decode_text
from acx.core.trust import github_owner
from acx.files import read_file
from acx.registry.proofs import UNPROVEN, audience
from acx.registry.scan import require_registry


def configure(parser: argparse.ArgumentParser) -> None:
    add_signer(parser)
    parser.add_argument(
        "--token-file", metavar="FILE", type=Path, help="a token of GitHub Actions (default: this job's own)"
    )
    add_prover(parser)
    add_upkeep_options(parser)


def run(options: argparse.Namespace) -> bool:
    key = signing_key(options, lambda _: require_registry(options.registry))
    token = decode_text(read_file(options.token_file, limits.MIB)).strip() if options.token_file else None
    token = token or (_jobs_token(key.public) if github_owner(options.publisher) else None)
    report = {"proven": options.publisher, "keyid": key.public.keyid}
    return keep(
        options, lambda upkeep: (upkeep.add_key(options.publisher, key, prover_for(options), token), report)
    )


def _jobs_token(key: PublicKey) -> str | None:
    """A job with `id-token: write` has these two variables."""
    address, secret = (os.environ.get(f"ACTIONS_ID_TOKEN_REQUEST_{name}") for name in ("URL", "TOKEN"))
    if not address or not secret:
        return None
    request = Request(
        f"{address}&{urlencode({'audience': audience(key)})}", headers={"Authorization": f"Bearer {secret}"}
    )
    try:
        with urlopen(request, timeout=30) as response:
            return str(json.loads(response.read(limits.MIB))["value"])
    except (OSError, ValueError, KeyError) as error:
        raise RefusedError(
            UNPROVEN(f"The job's token cannot be had: {error}.", remedy="Run the job again.")
        ) from None
