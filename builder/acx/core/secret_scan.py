"""The secret scan (SPEC 7.5, 16.1). A finding gives the place and never the value."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from acx.core import limits
from acx.core.credentials import PRIVATE_KEY, find_credentials, is_secret_member, may_hold_credentials
from acx.core.findings import Finding, JsonObject, JsonPath, Rule, quote
from acx.core.positions import Positions

SECRET = Rule("secret", "Remove it and revoke it. If it is no real credential, waive it by its rule name.")
WAIVED = Rule("secret-waived", "Check that the waived text is no real credential.", "warning")
OWN_HOME = Rule("own-home-path", "Use a path relative to the project.")
HOME_PATH = Rule("home-path", "Use a path relative to the project.", "warning")

_PATH_START = r"(?<![\w.~-])"
_ANY_HOME = rf"{_PATH_START}(?:/home/|/Users/|[A-Za-z]:\\Users\\)[\w.-]+[/\\]"


class SecretScan:
    """Scans texts and JSON values, honouring an author's waivers.

    `home` is the home folder of the person who is about to sign, if anyone is.
    """

    def __init__(self, waivers: Iterable[JsonObject] = (), home: str = "") -> None:
        self._reasons = {(waiver["rule"], waiver["at"]): waiver["reason"] for waiver in waivers}
        self._home = home.rstrip("/\\")

    def text(self, text: str, part: str = "") -> list[Finding]:
        """Scan a file, giving lines and columns."""
        found = find_credentials(text)[: limits.FINDINGS_PER_CHECK]
        if not found:
            return []
        positions = Positions(text)
        return [positions.place(self._finding(each.rule, (), part), each.start) for each in found]

    def value(self, value: Any, serialised: str, part: str = "") -> list[Finding]:
        """Scan each string and member name of `value`. Its canonical text rules most values out at once."""
        has_path = any(word in serialised for word in ("/home/", "Users"))
        if not self._home and not has_path and not may_hold_credentials(serialised):
            return []
        return list(islice(self._walk(value, (), part), limits.FINDINGS_PER_CHECK))

    def _walk(self, value: Any, path: JsonPath, part: str) -> Iterator[Finding]:
        if isinstance(value, str):
            rules = [credential.rule for credential in find_credentials(value)]
            name = next((step for step in reversed(path) if isinstance(step, str)), "")
            if not rules and is_secret_member(name, value):
                rules = ["secret-assignment"]
            yield from (self._finding(rule, path, part) for rule in dict.fromkeys(rules))
            yield from self._home_paths(value, path, part)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._walk(item, (*path, index), part)
        elif isinstance(value, dict):
            for name, item in value.items():
                for credential in find_credentials(name):
                    yield self._finding(credential.rule, (*path, name), part)
                yield from self._walk(item, (*path, name), part)

    def _finding(self, rule: str, path: JsonPath, part: str) -> Finding:
        finding = SECRET(f'A credential stands here (rule "{rule}").', path, part=part)
        if rule == PRIVATE_KEY:
            return finding._replace(remedy="Remove the key, and treat it as leaked.")
        if reason := self._reasons.get((rule, part or finding.pointer)):
            return WAIVED(f'The author waived rule "{rule}" here: {quote(reason)}.', path, part=part)
        return finding

    def _home_paths(self, text: str, path: JsonPath, part: str) -> Iterator[Finding]:
        if self._home and re.search(rf"{_PATH_START}{re.escape(self._home)}(?![\w-]|\.\w)", text):
            yield OWN_HOME("This text names your home folder.", path, part=part)
        elif re.search(_ANY_HOME, text):
            yield HOME_PATH("This text seems to name someone's home folder.", path, part=part)
