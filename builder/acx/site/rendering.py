"""The Jinja environment. Everything is escaped, and an undefined name is an error."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from acx.core.verify import TRUST_MEANINGS
from acx.site import urls


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("acx.site_src"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["href"] = urls.href
    environment.globals["trust_meanings"] = TRUST_MEANINGS
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
