"""Write cartridges from the standard, sharing no code with the reader under test."""

import hashlib
import json
import sqlite3
from contextlib import closing

import rfc8785

from support.documents import KEY, PUBLISHER, REMOVE, SIGNED_AT, as_bytes, changed, envelope_for

TABLES = """
PRAGMA page_size=1024; PRAGMA application_id=1094932529; PRAGMA user_version=16777472;
CREATE TABLE cartridge(key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE sqlar(name TEXT PRIMARY KEY, mode INT, mtime INT, sz INT, data BLOB);
CREATE TABLE memory(id TEXT PRIMARY KEY, zone, artifact_fingerprint, codebase_fingerprint, payload, oid,
                    created_at);
CREATE TABLE vectors(memory_id TEXT PRIMARY KEY, zone, embedding, artifact_fingerprint);
CREATE TABLE objects(oid, kind, source_ref, canon, zone, sz INT, PRIMARY KEY(oid, source_ref));
CREATE TABLE signatures(sig_id, target, manifest_hash, envelope, keyid, public_key_pem, alg, created_at);
CREATE TABLE attestations(att_id, type, subject_oid, media_type, document, status_url, created_at);
CREATE TABLE capabilities(id TEXT PRIMARY KEY, json, content_hash);
CREATE TABLE acx_skill(sqlar_path, name, description, license, compatibility, skill_version, body_tokens,
                       content_sha256, resources, ext, schema_version);
"""
ENGINE = {"id": "local-hash-128", "dim": 128}
SKILL = "rom/skills/knead/SKILL.md"
SPEC, LANCE = "rom/package-spec.json", "rom/schema/lance-memory.json"
HARNESS, POLICY = "rom/manifest/harness-requirements.json", "rom/policy/loop-context-policy.json"
MEMORY = {
    "id": "m1",
    "title": "Rest the dough",
    "summary": "Twenty minutes of rest saves ten of kneading.",
    "sourceType": "knowledge",
    "portable": True,
    "codebaseFingerprint": None,
    "repoId": None,
    "timestamp": SIGNED_AT,
    "impact": "positive",
    "xpAwarded": 1,
    "tags": [],
    "artifactFingerprint": "0123456789",
    "zone": "rom",
}
CAPABILITY = {
    "schemaVersion": "acx.capability/1",
    "id": "cap-" + hashlib.sha256(b"review||testing").hexdigest()[:16],
    "taskType": "review",
    "stack": [],
    "domain": "testing",
    "proficiency": {"scale": "acx.proficiency/trueskill-1", "verified": False}
    | {"mu": 25, "sigma": 8.3, "score": 0, "confidence": 0},
    "evidenceRefs": [],
    "sampleCount": 0,
    **dict.fromkeys(("lastDemonstratedAt", "createdAt", "updatedAt"), SIGNED_AT),
}
CREDENTIAL = {
    "issuer": {"id": "did:web:example.org"},
    "proof": {"verificationMethod": "did:web:example.org#key"},
    "credentialSubject": {"result": [{"acx:acxLevel": 12, "acx:careerTier": "mid"}]},
}
ADD_CREDENTIAL = (
    f"INSERT INTO attestations VALUES('a','vc-2.0',NULL,'application/vc','{json.dumps(CREDENTIAL)}',NULL,'')"
)


def sha256(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def standard_files(cartridge_id):
    def role(name, kind, schema, required, **more):
        return {"role": name, "kind": kind, "schema": schema, "required": required, **more}

    roles = [
        role("identity", "meta", "acx.cartridge-meta/1", True),
        role("memory-baseline", "table", "acx.memory-record.v1", True, table="memory", count=1)
        | {"mediaType": "application/json"},
        role("memory-vectors", "lance", "acx.lance-memory/1", False, path="vectors/memories.lance")
        | {"signed": False, "reindexOnImport": True, "descriptor": LANCE},
        role("skills", "sqlar", "acx.skill/1", False, path="rom/skills/", count=1),
        role("capabilities", "table", "acx.capability/1", False, table="capabilities", count=1),
        role("harness", "sqlar", "acx.harness.v1", True, path=HARNESS),
        role("loop-context", "sqlar", "acx.loop-context-policy/1.1", True, path=POLICY),
        role("level", "attestation", "acx.level-credential.v1", False, count=0),
    ]
    text_columns = (
        "id zone artifact_fingerprint codebase_fingerprint title summary source_type impact timestamp text"
    )
    columns = dict.fromkeys(text_columns.split(), "utf8") | {"portable": "bool", "tags": "list<utf8>"}
    columns |= {"xp_awarded": "int32", "vector": "fixed_size_list<float32, 128>"}
    tools = {"execute": "exec", "dispatch": "dispatch", "memory.write": "memory.write", "search": "search"}
    return {
        SKILL: b"---\nname: knead\ndescription: Kneads dough.\n---\n\n# Knead\n\n"
        + b"Fold, then turn.\n" * 5,
        SPEC: {"schemaVersion": "acx.package-spec/1", "cartridgeId": cartridge_id, "specVersion": "0.1"}
        | {"embeddingEngine": ENGINE, "artifacts": roles},
        LANCE: {"schemaVersion": "acx.lance-memory/1", "format": "lancedb", "table": "memories"}
        | {"distanceMetric": "cosine", "embeddingEngine": ENGINE}
        | {"columns": [{"name": name, "type": kind, "nullable": False} for name, kind in columns.items()]},
        HARNESS: {
            "schemaVersion": "acx.harness.v1",
            "mcp": {"minProtocolRevision": "2024-11-05"},
            "model": {"toolUse": True, "minContextWindowTokens": 8000},
            "requiredTools": [
                {"role": f"acx:{name}", "tier": "required", "capabilityScopes": [scope]}
                | {"name": name, "description": "A tool.", "inputSchema": {}}
                for name, scope in tools.items()
            ],
        },
        POLICY: {
            "schemaVersion": "acx.loop-context-policy/1.1",
            "loop": {
                "maxTurns": 5,
                "cycle": ["act"],
                "stopConditions": [{"when": "completed", "action": "stop"}],
            },
            "context": {"retrieval": "preload", "embeddingEngineId": ENGINE["id"]},
        },
    }


def cartridge(*, meta=None, files=None, memory=None, capability=None, statement=None, then="", key=KEY):
    """Keyword arguments change what is signed, and `then` is SQL that runs after signing.

    In `files`, bytes replace a file, and a dict holds changes to a standard JSON file.
    """
    values = {"publisher_id": PUBLISHER, "artifact_id": "baker", "artifact_version": "1.0.0"} | (meta or {})
    values = {
        "cartridge_id": f"{values['publisher_id']}/{values['artifact_id']}@1",
        "spec_version": "0.1",
        "created_at": SIGNED_AT,
        "embedding_engine": json.dumps(ENGINE),
        "agent_name": "Baker",
        "description": "Kneads and bakes the daily bread.",
    } | values
    contents = standard_files(values["cartridge_id"])
    for name, change in (files or {}).items():
        contents[name] = changed(contents[name], change) if isinstance(change, dict) else change
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(TABLES)
        _write_rom(db, values, contents, changed(MEMORY, memory), changed(CAPABILITY, capability))
        _sign(db, values["publisher_id"], statement, key)
        db.executescript(f"VACUUM; PRAGMA secure_delete=OFF; {then}")
        return db.serialize()


def _write_rom(db, meta, files, memory, capability):
    def register(kind, reference, content):
        canon = "raw" if kind == "sqlar" else "jcs-rfc8785"
        db.execute(
            "INSERT INTO objects VALUES(?,?,?,?,'rom',?)",
            (sha256(content), kind, reference, canon, len(content)),
        )
        return sha256(content)

    for name, value in meta.items():
        if value is not REMOVE:
            db.execute("INSERT INTO cartridge VALUES(?,?)", (f"acx.{name}", value))
            register(
                "cartridge", f"cartridge:acx.{name}", rfc8785.dumps({"key": f"acx.{name}", "value": value})
            )
    for name, content in files.items():
        if content is not REMOVE:
            data = as_bytes(content)
            db.execute("INSERT INTO sqlar VALUES(?,420,0,?,?)", (name, len(data), data))
            oid = register("sqlar", name, data)
            if name == SKILL:
                db.execute(
                    "INSERT INTO acx_skill VALUES(?,'','',NULL,NULL,NULL,0,?,'[]',NULL,'')", (name, oid[7:])
                )
    payload = rfc8785.dumps(memory)
    row = (payload.decode(), register("memory", "memory:m1", payload))
    db.execute("INSERT INTO memory VALUES('m1','rom','0123456789',NULL,?,?,'')", row)
    record, name = rfc8785.dumps(capability), capability["id"]
    row = (name, record.decode(), register("cartridge", f"capability:{name}", record))
    db.execute("INSERT INTO capabilities VALUES(?,?,?)", row)


def _sign(db, publisher, changes, key):
    rows = db.execute("SELECT source_ref, oid, canon, sz FROM objects ORDER BY kind, source_ref").fetchall()
    digest = sha256(
        rfc8785.dumps([dict(zip(("sourceRef", "oid", "canon", "sz"), row, strict=True)) for row in rows])
    )
    statement = {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": "cartridge", "digest": {"sha256": digest[7:]}}],
        "predicateType": "https://acx.dev/attestation/cartridge/v1",
        "predicate": {
            "publisherId": publisher,
            "signedAt": SIGNED_AT,
            "romDigest": digest,
            "fileCount": len(rows),
        },
    }
    envelope = json.dumps(envelope_for(changed(statement, changes), key))
    db.execute("INSERT INTO cartridge VALUES('acx.rom_manifest_hash',?)", (digest,))
    row = (digest, envelope, key.public.keyid, key.public.pem, SIGNED_AT)
    db.execute("INSERT INTO signatures VALUES('s','rom-manifest',?,?,?,?,'ed25519',?)", row)
