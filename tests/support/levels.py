"""Benchmarks, and credentials written from the standards with no code of the reader under test."""

import base64
import gzip
import hashlib
import json
import math
import time
from functools import cache
from pathlib import Path

import rfc8785
import trueskill

from acx.core.levels.credential import read_credential
from acx.core.levels.layout import ISSUERS, credential_path, status_path
from support.cartridges import cartridge, sha256
from support.documents import PUBLISHER, as_bytes, changed, envelope_for, make_key, verdict_on
from support.registries import write

ISSUER, ISSUER_KEY = "did:web:examiner.example.net", make_key(7)
LIST, INDEX = "https://examiner.example.net/acx-status-list.json", 77
ROM = verdict_on(cartridge()).examination.digest
RESULT = "credentialSubject/result/0"
DAY = 86_400
# An agent that passes what is easier than 21. They give the level 16.
GAMES = [(14 + 5 * number % 14, 14 + 5 * number % 14 < 21) for number in range(40)]
LEVEL = 16

TRUESKILL = trueskill.TrueSkill(draw_probability=0)


def independent_rating(games):
    """That library adds its dynamics to both players, and a task has none."""
    rating = TRUESKILL.create_rating()
    for difficulty, passed in games:
        task = TRUESKILL.create_rating(difficulty, math.sqrt(0.5**2 - TRUESKILL.tau**2))
        (rating,), _ = TRUESKILL.rate([(rating,), (task,)], ranks=[not passed, passed])
    return rating


def base58(data):
    number, text = int.from_bytes(data), ""
    while number:
        text = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"[number % 58] + text
        number //= 58
    return "z" + "1" * (len(data) - len(data.lstrip(b"\0"))) + text


def in_days(days):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + days * DAY))


def proved(document, key=ISSUER_KEY, options=None):
    issuer = document["issuer"] if isinstance(document["issuer"], str) else document["issuer"]["id"]
    standard = {"type": "DataIntegrityProof", "cryptosuite": "eddsa-jcs-2022", "created": in_days(-1)}
    proof = changed(
        standard | {"verificationMethod": f"{issuer}#key-1", "proofPurpose": "assertionMethod"}, options
    )
    hashes = b"".join(hashlib.sha256(rfc8785.dumps(each)).digest() for each in (proof, document))
    return document | {"proof": proof | {"proofValue": base58(key.sign(hashes))}}


def evidence(number, difficulty, passed, *, rom=ROM, key=ISSUER_KEY, changes=None, as_reference=False):
    game = {"benchmark": "bread", "version": "1.0.0", "romDigest": rom, "task": f"t{number}"}
    game |= {"difficulty": difficulty, "passed": passed}
    if as_reference:
        digest = sha256(rfc8785.dumps(game))
        return {
            "type": ["Evidence"],
            "acx:digestMultibase": digest,
            "acx:dsseEnvelope": envelope_for(game, key),
        }
    trajectory = hashlib.sha256(b"%d" % number)
    statement = {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"digest": {"sha256": trajectory.hexdigest()}}],
        "predicateType": "https://acx.dev/attestation/level-game/v1",
        "predicate": changed(game | {"credential": "urn:example:1", "game": number}, changes),
    }
    envelope = base64.b64encode(json.dumps(envelope_for(statement, key)).encode()).decode()
    return {
        "id": f"urn:acx:trajectory:sha256:{trajectory.hexdigest()}",
        "type": ["Evidence"],
        "acx:digestMultibase": base58(b"\x12\x20" + trajectory.digest()),
        "acx:dsseEnvelope": f"data:application/vnd.dsse.envelope.v1+json;base64,{envelope}",
    }


@cache
def _played(games, rom, key, as_reference):
    entries = [
        evidence(n, *game, rom=rom, key=key, as_reference=as_reference) for n, game in enumerate(games, 1)
    ]
    return entries, independent_rating(games)


def credential(changes=None, *, games=GAMES, rom=ROM, key=ISSUER_KEY, options=None, as_reference=False):
    """`changes` are made before it is signed."""
    entries, rating = _played(tuple(games), rom, key, as_reference)
    level, number = max(0, round(rating.mu - 3 * rating.sigma)), float if as_reference else str
    tiers = "intern junior mid senior staff principal distinguished legend"
    result = {
        "acx:ratingMu": number(round(rating.mu, 3)),
        "acx:ratingSigma": number(round(rating.sigma, 3)),
        "acx:gamesPlayed": len(games),
        "acx:acxLevel": level,
        "acx:careerTier": tiers.split()[min(level // 5, 7)],
        "acx:cartridgeRomDigest": rom,
        "acx:benchmarkId": "bread",
        "acx:benchmarkVersion": "1.0.0",
        "acx:benchmarkDigest": sha256(b"bread"),
        "acx:heldOutSliceDigest": sha256(b"held out"),
    }
    document = {
        "@context": [
            "https://www.w3.org/ns/credentials/v2",
            "https://purl.imsglobal.org/spec/ob/v3p0/context-3.0.3.json",
            "https://acx.dev/ns/level/v1",
        ],
        "id": "urn:example:1",
        "type": ["VerifiableCredential", "OpenBadgeCredential"],
        "issuer": {"id": ISSUER},
        "validFrom": in_days(-1),
        "credentialSubject": {"id": f"urn:acx:cartridge:{PUBLISHER}/baker@1", "type": ["AchievementSubject"]}
        | {"achievement": {}, "result": [result]},
        "evidence": entries,
        "credentialStatus": {"type": "BitstringStatusListEntry", "statusPurpose": "revocation"}
        | {"statusListIndex": str(INDEX), "statusListCredential": LIST},
    }
    return proved(changed(document, changes), key, options)


def encoded_list(*revoked, size=131_072):
    bits = sum(1 << (size - 1 - index) for index in revoked).to_bytes(size // 8)
    return "u" + base64.urlsafe_b64encode(gzip.compress(bits, mtime=0)).decode().rstrip("=")


def status_list(*revoked, changes=None, key=ISSUER_KEY):
    document = {
        "@context": ["https://www.w3.org/ns/credentials/v2"],
        "id": LIST,
        "type": ["VerifiableCredential", "BitstringStatusListCredential"],
        "issuer": ISSUER,
        "validFrom": in_days(-2),
        "validUntil": in_days(30),
        "credentialSubject": {"type": "BitstringStatusList", "statusPurpose": "revocation"}
        | {"encodedList": encoded_list(*revoked)},
    }
    return proved(changed(document, changes), key)


def issuers(did=ISSUER, keys=(ISSUER_KEY,), publishers=()):
    listed = [{"keyid": key.public.keyid, "publicKeyPem": key.public.pem} for key in keys]
    entry = {"id": did, "keys": listed, "publishers": list(publishers)}
    return {"schemaVersion": "acx-exchange.issuers/1", "issuers": [entry]}


STATUS_PATH = status_path(ISSUER, LIST)


def accept(root):
    write(root / ISSUERS, issuers())
    write(root / STATUS_PATH, status_list())
    return root


def hold(root, document):
    return write(root / credential_path(read_credential(as_bytes(document))), document)


def carrying(document, name="mine", **options):
    """A cartridge with a credential in its table of attestations."""
    row = f"'{name}','vc-2.0',NULL,'application/vc','{json.dumps(document)}',NULL,''"
    return cartridge(then=f"INSERT INTO attestations VALUES({row})", **options)


def benchmark(root=Path("source"), changes=None, numbers=range(1, 121)):
    """Each task's input is a number, its answer is twice that, and its difficulty half."""
    about = {"schemaVersion": "acx-exchange.benchmark/1", "id": "doubling", "version": "1.0.0"}
    about |= {"name": "Doubling", "description": "Write twice the number that is given."}
    about |= {"taskType": "debug", "modelCutoff": "2026-01-01T00:00:00Z", "timeLimitSeconds": 20}
    write(root / "benchmark.json", changed(about, changes))
    for folder, inputs in (("public", [199]), ("held-out", numbers)):
        for number in inputs:
            task = root / folder / f"task-{number}"
            grader = ["sh", "-c", 'read a < answer/n && read b < grader/n && [ "$a" = "$b" ]']
            write(
                task / "task.json",
                {"difficulty": number / 2, "createdAt": "2026-02-01T00:00:00Z", "grader": grader},
            )
            write(task / "input/n", f"{number}\n")
            write(task / "input/question", "What is twice the number?")
            write(task / "grader/n", f"{2 * number}\n")
    write(root / "public/task-199/solution/n", "398\n")
    return root


def solver_up_to(limit):
    return f"sh -c 'read n < input/n; [ $n -le {2 * limit} ] && echo $((2 * n)) > answer/n'"
