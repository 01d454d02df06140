"""A small registry, written from the OCI distribution specification, that a test can make misbehave."""

import base64
import datetime
import json
import re
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.cartridges import sha256
from support.documents import SIGNED_AT, changed

MANIFEST, INDEX = "application/vnd.oci.image.manifest.v1+json", "application/vnd.oci.image.index.v1+json"
ENVELOPE, LEVEL = "application/vnd.dsse.envelope.v1+json", "application/vnd.acx.level-attestation.v1"
USER, PASSWORD = "baker", "rye-and-spelt"
AUTH = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


class Answer(NamedTuple):
    status: int
    body: object = b""
    """Bytes, JSON, or a generator of chunks."""
    headers: dict | None = None


class Registry:
    """One repository, under any name. `before` may answer in its place, and `after` may alter an answer."""

    def __init__(self):
        self.blobs, self.manifests, self.tags, self.requests = {}, {}, {}, []
        self.has_referrers_api, self.page_size, self.host = True, 1, ""
        self.before, self.after = lambda request: None, lambda request, answer: answer

    @property
    def writes(self):
        return [each for each in self.requests if each.method not in {"GET", "HEAD"}]

    def manifest(self, name):
        return json.loads(self.manifests[self.tags.get(name, name)])

    def store(self, manifest, tag=None):
        data = manifest if isinstance(manifest, bytes) else json.dumps(manifest).encode()
        self.manifests[sha256(data)] = data
        self.tags |= {tag: sha256(data)} if tag else {}
        return sha256(data)

    def store_blob(self, data):
        self.blobs[sha256(data)] = data
        return {"digest": sha256(data), "size": len(data)}

    def answer(self, request):
        self.requests.append(request)
        if answer := self.before(request):
            return answer
        route = re.fullmatch(r"/v2/.+/(blobs/uploads|blobs|manifests|referrers)/([^/]*)", request.path)
        serve = route and getattr(self, "_" + route[1].rpartition("/")[2])
        return self.after(request, serve(request, route[2]) if serve else Answer(404))

    def _uploads(self, request, _):
        if request.method == "POST":
            return Answer(202, headers={"Location": f"{request.path}1?state=a%2Fb"})
        if request.query != {"state": "a/b", "digest": sha256(request.body)}:
            return Answer(400, {"errors": [{"code": "DIGEST_INVALID", "message": "wrong digest"}]})
        return Answer(201, headers={"Docker-Content-Digest": self.store_blob(request.body)["digest"]})

    def _blobs(self, _, digest):
        return Answer(200, self.blobs[digest]) if digest in self.blobs else Answer(404)

    def _manifests(self, request, name):
        digest = self.tags.get(name, name)
        if request.method == "PUT":
            return self._put(request, name, f'"{digest}"' if digest in self.manifests else None)
        if digest not in self.manifests:
            return Answer(404, {"errors": [{"code": "MANIFEST_UNKNOWN"}]})
        kind = INDEX if b'"manifests"' in self.manifests[digest] else MANIFEST
        headers = {"Content-Type": kind, "Docker-Content-Digest": digest, "ETag": f'"{digest}"'}
        return Answer(200, self.manifests[digest], headers)

    def _put(self, request, name, etag):
        manifest = json.loads(request.body)
        if request.headers.get("If-Match", etag) != etag or ("If-None-Match" in request.headers and etag):
            return Answer(412)
        blobs = [manifest["config"], *manifest["layers"]] if "layers" in manifest else []
        is_complete = all(each["digest"] in self.blobs for each in blobs)
        if request.headers["Content-Type"] != manifest["mediaType"] or not is_complete:
            return Answer(400, {"errors": [{"code": "MANIFEST_INVALID"}]})
        headers = {"Docker-Content-Digest": self.store(request.body, ":" not in name and name)}
        if self.has_referrers_api and "subject" in manifest:
            headers["OCI-Subject"] = manifest["subject"]["digest"]
        return Answer(201, headers=headers)

    def _referrers(self, request, subject):
        if not self.has_referrers_api:
            return Answer(404)
        entries = [
            {
                "mediaType": MANIFEST,
                "digest": digest,
                "size": len(data),
                "artifactType": manifest["artifactType"],
            }
            for digest, data in self.manifests.items()
            if (manifest := json.loads(data)).get("subject", {}).get("digest") == subject
        ]
        start, headers = int(request.query.get("from", 0)), {"Content-Type": INDEX}
        if (end := start + self.page_size) < len(entries):
            headers["Link"] = f'<{request.path}?from={end}>; rel="next"'
        return Answer(200, {"schemaVersion": 2, "mediaType": INDEX, "manifests": entries[start:end]}, headers)


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), sent)
        status, body, headers = self.server.registry.answer(request)
        body = json.dumps(body).encode() if isinstance(body, dict | list) else body
        length = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
        with suppress(OSError):
            self.send_response(status)
            for name, value in (length | (headers or {})).items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in () if self.command == "HEAD" else [body] if length else body:
                self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = respond  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def serving(certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.registry = Registry()
        server.registry.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.registry
        finally:
            server.shutdown()


def write_certificate(path):
    """A self-signed certificate for 127.0.0.1, and its key, in one file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test registry"), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


def level_for(rom_digest, changes=None):
    """A credential of the right shape. Its proof is no proof, which carrying it must not depend on."""
    result = {"acx:ratingMu": 16, "acx:ratingSigma": 1.25, "acx:gamesPlayed": 40, "acx:acxLevel": 12}
    result |= {"acx:careerTier": "mid", "acx:benchmarkId": "bread", "acx:benchmarkVersion": "1.0.0"}
    result |= dict.fromkeys(
        ("acx:cartridgeRomDigest", "acx:benchmarkDigest", "acx:heldOutSliceDigest"), rom_digest
    )
    credential = {
        "@context": [
            "https://www.w3.org/ns/credentials/v2",
            "https://purl.imsglobal.org/spec/ob/v3p0/context-3.0.3.json",
            "https://acx.dev/ns/level/v1",
        ],
        "type": ["VerifiableCredential", "OpenBadgeCredential"],
        "issuer": {"id": "did:web:example.org"},
        "validFrom": SIGNED_AT,
        "credentialSubject": {
            "id": "urn:x",
            "type": ["AchievementSubject"],
            "achievement": {},
            "result": [result],
        },
        "evidence": [],
        "credentialStatus": {"type": "BitstringStatusListEntry", "statusPurpose": "revocation"}
        | {"statusListIndex": "1", "statusListCredential": "urn:acx:status-list:z6Mko1kdjeW7GUePDYEtJ4mb"},
        "proof": {},
    }
    return changed(credential, changes)
