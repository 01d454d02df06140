import pytest

from support.sites import OUT, serving


@pytest.fixture
def site(acx, registry):
    assert acx("build").code == 0
    with serving(OUT) as address:
        yield address


@pytest.fixture
def studio(page, site):
    page.goto(f"{site}studio/")
    return page
