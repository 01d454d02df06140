"""Capability records for what an author declares, with stacks as Package URLs (SPEC 6.2)."""

import re
from collections.abc import Iterator

from packageurl import PackageURL

from acx.core.cartridge.claims import capability_id
from acx.core.findings import JsonObject, JsonPath, RefusedError, Rule, quote

BAD_PURL = Rule("stack-purl", "Give a name such as postgres, or a Package URL such as pkg:pypi/django.")

NEVER = "1970-01-01T00:00:00.000Z"
_PURL_TYPES = (
    "alpm apk bazel bitbucket bitnami cargo cocoapods composer conan conda cpan cran deb docker gem generic "
    "github golang hackage hex huggingface julia luarocks maven mlflow npm nuget oci opam pub pypi qpkg rpm "
    "swid swift"
)
_ALIASES = {
    **{
        name: f"pypi/{name}"
        for name in ("django", "fastapi", "flask", "numpy", "pandas", "pytest", "sqlalchemy")
    },
    **{
        name: f"npm/{name}"
        for name in ("express", "next", "nuxt", "react", "svelte", "typescript", "vitest", "vue")
    },
    **dict.fromkeys(("airflow", "apache-airflow"), "pypi/apache-airflow"),
    **dict.fromkeys(("dbt", "dbt-core"), "pypi/dbt-core"),
    **dict.fromkeys(("next.js", "nextjs"), "npm/next"),
    **dict.fromkeys(("node.js", "nodejs"), "generic/node"),
    "angular": "npm/%40angular/core",
    "c#": "generic/csharp",
    "c++": "generic/cpp",
    "golang": "generic/go",
    "k8s": "generic/kubernetes",
    "postgres": "generic/postgresql",
    "pytorch": "pypi/torch",
    "rails": "gem/rails",
}
# The format demands a domain. Where the author gives none, it is the one that the task belongs to.
_DOMAINS = {
    **dict.fromkeys(("build-dag", "deploy", "harden-security", "incident-response"), "infrastructure"),
    **dict.fromkeys(("data-modeling", "design-api", "schema-design"), "architecture"),
    **dict.fromkeys(("review", "test-authoring"), "testing"),
    **dict.fromkeys(("prompt-engineering", "write-docs"), "product"),
}
# TrueSkill's prior: nothing has been measured.
_UNRATED = {"scale": "acx.proficiency/trueskill-1", "mu": 25, "sigma": 8.333, "score": 0, "confidence": 0}


def to_purl(name: str, at: JsonPath = ()) -> str:
    """Raises `RefusedError` for what is neither a plain name nor a Package URL of a registered type."""
    plain = name.strip().lower()
    if not plain.startswith("pkg:"):
        generic = PackageURL("generic", name=re.sub(r"[\s/]+", "-", plain) or "-").to_string()
        return f"pkg:{_ALIASES[plain]}" if plain in _ALIASES else generic
    try:
        purl = PackageURL.from_string("pkg:" + name.strip()[4:])
    except ValueError:
        raise RefusedError(BAD_PURL(f"{quote(name)} is not a Package URL.", at)) from None
    if purl.type not in _PURL_TYPES.split():
        raise RefusedError(BAD_PURL(f"{quote(purl.type)} is not a registered type of Package URL.", at))
    return purl.to_string()


def declared_capabilities(manifest: JsonObject, created_at: str) -> list[JsonObject]:
    """Each is a claim with no evidence. One that is declared twice is one record."""
    return list({record["id"]: record for record in _records(manifest, created_at)}.values())


def _records(manifest: JsonObject, created_at: str) -> Iterator[JsonObject]:
    for index, declared in enumerate(manifest.get("capabilities", ())):
        claim: JsonObject = {"taskType": declared} if isinstance(declared, str) else declared
        at: JsonPath = ("capabilities", index, "stack") if "stack" in claim else ("techStack",)
        names = claim["stack"] if "stack" in claim else manifest.get("techStack", ())
        stack = sorted({to_purl(name, (*at, position)) for position, name in enumerate(names)})
        usual = "frontend" if manifest.get("role") == "frontend_dev" else "backend"
        domain = claim.get("domain") or _DOMAINS.get(claim["taskType"], usual)
        yield {
            "schemaVersion": "acx.capability/1",
            "id": capability_id(claim["taskType"], stack, domain),
            "taskType": claim["taskType"],
            "stack": stack,
            "domain": domain,
            "proficiency": _UNRATED | {"verified": False},
            "evidenceRefs": [],
            "sampleCount": 0,
            "lastDemonstratedAt": NEVER,
            "createdAt": created_at,
            "updatedAt": created_at,
        } | ({"license": manifest["license"]} if "license" in manifest else {})
