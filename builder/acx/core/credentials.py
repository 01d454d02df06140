"""Recognise credentials in text, without flagging prose, code or placeholders.

Each pattern has needles: lowercase words without which it cannot match. Looking for those first
keeps clean text, which is nearly all text, away from the regular expressions.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Credential(NamedTuple):
    """Where a credential stands in a text. It never holds the value."""

    rule: str
    start: int
    end: int


PRIVATE_KEY = "private-key"
_EDGE = r"(?<![A-Za-z0-9])"
_SHAPES: dict[str, tuple[tuple[str, ...], str]] = {
    PRIVATE_KEY: (("private key",), r"(?i)-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"),
    "aws-access-key": (("akia", "asia"), rf"{_EDGE}(?:(?i:AKIA[0-9A-Z]{{16}})|ASIA[0-9A-Z]{{16}})\b"),
    "github-token": (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        rf"(?i){_EDGE}(?:gh[pousr]_[a-z0-9]{{36,}}|github_pat_\w{{60,}})",
    ),
    "gitlab-token": (("glpat-",), rf"{_EDGE}glpat-[\w-]{{20,}}"),
    "slack-token": (("xox",), rf"(?i){_EDGE}xox[baprs]-[a-z0-9-]{{10,}}"),
    "google-api-key": (("aiza",), rf"(?i){_EDGE}AIza[\w-]{{35}}(?![\w-])"),
    "stripe-key": (("k_live_",), rf"{_EDGE}[sr]k_live_[A-Za-z0-9]{{20,}}"),
    "model-api-key": (("sk-",), r"(?<![\w-])sk-(?:(?:ant|proj|svcacct)-[\w-]{40,}|[A-Za-z0-9]{40,})"),
    "package-token": (
        ("npm_", "pypi-agei", "hf_"),
        rf"{_EDGE}(?:npm_[A-Za-z0-9]{{36}}|hf_[A-Za-z0-9]{{34}}|pypi-AgEI[\w-]{{50,}})\b",
    ),
    "jwt": (("eyj",), r"(?<![\w-])eyJ[\w-]{10,}+\.[\w-]{10,}+\.[\w-]{10,}"),
}

_NAME_NEEDLES = ("secret", "token", "pass", "pwd", "credential", "api", "access", "private")
_SECRET_NAME = (
    r"(?i:(?P<name>secret|token|passw(?:or)?d|passphrase|pwd|credentials?"
    r"|(?:api|access|secret|private)[_-]?key)(?:_(?:prod|production|live|base|value|[0-9]{1,3}))?)"
)
_ASSIGNMENT = (
    rf"""{_SECRET_NAME}["']?(?P<sign>[ \t]{{0,8}}[:=][ \t]{{0,8}})"""
    r"""(?:(?P<quote>["'])(?P<quoted>[^\s"']{6,512})(?P=quote)|(?P<bare>[^\s"'`,;&=]{6,512}))"""
)
_URL_PASSWORD = r"""://[^/\s:@"']{0,256}:(?P<password>[^/?#\s@"']{1,256})@"""

_FILLER = r"(?i)x{5}|\*{3}|\.\.\.|…|0{10}|(?<![a-z])(?:your|here|placeholder|redacted|xxx)(?![a-z])"
_PLACEHOLDER = (
    r"\$[A-Za-z_{(]|%[\w(]\w*[%)]|%s$|.*<[^>]*>|<|\[|.*\{.*\}|\{\{|[A-Z]+(?:_[A-Z0-9]+)+$|[~.]{0,2}/[\w.-]+/"
    r"|(?i:(?:env|op|vault|file|https?):"
    r"|(?:my|some|test|fake|dummy|mock|sample|insert|replace|todo)(?:token|key)?(?![a-z])"
    r"|(?:my|your|the|new|old|db)?[_-]?(?:pass(?:w(?:or)?d)?|secret|token|(?:api[_-]?)?key)$"
    r"|(?:change[_-]?me|example|(?:abc|secret)123|string|required|optional|none|null|true|false)$)"
)
_CODE = r"[A-Za-z_][\w-]*(?:[(\[]|(?:(?:\??\.|::|->)[A-Za-z_]\w*)+(?:[(\[)!.]|$))"
_SHAPE_NEEDLES = tuple(needle for needles, _ in _SHAPES.values() for needle in needles)


def may_hold_credentials(text: str) -> bool:
    """False only if no string in the JSON `text` can hold a credential."""
    folded = _fold(text)
    return (
        any(map(folded.__contains__, _SHAPE_NEEDLES))
        or ("@" in text and "://" in text)
        or any(_at_secret_names(_SECRET_NAME + "(?![A-Za-z])", text, folded))
    )


def find_credentials(text: str) -> list[Credential]:
    """Return the credentials in `text`, in order and without overlaps."""
    found: list[Credential] = []
    folded = _fold(text)
    candidates = [*_known_shapes(text, folded), *_literal_secrets(text, folded)]
    for credential in sorted(candidates, key=lambda candidate: candidate.start):
        if not found or credential.start >= found[-1].end:
            found.append(credential)
    return found


def is_secret_member(name: str, value: str) -> bool:
    """Whether a JSON member is named like a secret and holds a literal value."""
    is_sentence = value.endswith(".") or len(value.split()) > 4
    return bool(value.strip() and re.search(_SECRET_NAME + "$", name)) and not (
        is_sentence or _is_placeholder(value)
    )


def redact(text: str) -> str:
    """Return `text` with each credential hidden, so that a report can quote it."""
    for credential in reversed(find_credentials(text)):
        end = len(text) if credential.rule == PRIVATE_KEY else credential.end
        text = f"{text[: credential.start]}[hidden]{text[end:]}"
    return text


def _fold(text: str) -> str:
    """Lowercase ASCII, with every offset kept."""
    return text.encode("ascii", "replace").decode().lower()


def _known_shapes(text: str, folded: str) -> Iterator[Credential]:
    for rule, (needles, pattern) in _SHAPES.items():
        if any(map(folded.__contains__, needles)):
            for match in re.finditer(pattern, text, re.ASCII):
                if not re.search(_FILLER, match[0]) or _looks_random(match[0]):
                    yield Credential(rule, *match.span())


def _literal_secrets(text: str, folded: str) -> Iterator[Credential]:
    if "@" in text:
        for match in re.finditer(_URL_PASSWORD, text):
            if not _is_placeholder(match["password"]):
                yield Credential("url-password", *match.span("password"))
    for match in _at_secret_names(_ASSIGNMENT, text, folded):
        if _assigns_literal(match):
            yield Credential("secret-assignment", *match.span("quoted" if match["quote"] else "bare"))


def _at_secret_names(pattern: str, text: str, folded: str) -> Iterator[re.Match[str]]:
    for needle in _NAME_NEEDLES:
        start = -1
        while (start := folded.find(needle, start + 1)) >= 0:
            if match := re.compile(pattern).match(text, start):
                yield match


def _looks_random(value: str) -> bool:
    """A real token may hold a filler word by chance; a placeholder has few distinct characters."""
    return len(set(value)) >= 26


def _is_placeholder(value: str) -> bool:
    value = value[:512]
    has_filler = re.search(_FILLER, value) and not _looks_random(value)
    return bool(has_filler or len(set(value)) <= 2 or re.match(_PLACEHOLDER, value))


def _assigns_literal(match: re.Match[str]) -> bool:
    value = match["quoted"] or match["bare"].rstrip(")")
    if _is_placeholder(value) or not value.isascii():
        return False
    if match["quoted"]:
        # Lexers and HTTP clients give these two names plain words: token="keyword".
        is_everyday_name = match["name"].lower() in {"token", "credential", "credentials"}
        return not (is_everyday_name and re.fullmatch(r"[a-z_.-]{1,19}", value))
    if re.match(_CODE, value):
        return False
    is_dotenv_line = match["sign"] == "=" and match["name"].isupper()
    return is_dotenv_line or bool(re.search("[0-9]", value) and re.search("[A-Za-z]", value))
