"""What the site offers to other people's clients."""

import hashlib
import json
import zipfile
from pathlib import Path

from support.documents import PUBLISHER
from support.registries import ledger, tree, write
from support.sites import OUT, page_paths, source_of, words_of
from support.skills import contents, export, publish_skills, unusual_skill

INDEX = ".well-known/agent-skills/index.json"
SITE = "https://example.org/team/"
KEY = f"agent:{PUBLISHER}/knead@1.0.0+a"


def build(acx, *options):
    result = acx("build", "--no-studio", "--json", *options)
    assert result.code == 0
    assert acx("audit", OUT, "--json").codes == []
    return result


def publish_unusual(acx):
    source = unusual_skill()
    export(
        acx,
        source,
        "--version",
        "1.0.0+a",
        out=f"registry/cartridges/{PUBLISHER}/knead/1.0.0+a/cartridge.acx",
    )
    return contents(source)


def unzipped(path, digest):
    assert hashlib.sha256(path.read_bytes()).hexdigest() == digest.removeprefix("sha256:")
    with zipfile.ZipFile(path) as archive:
        return {
            each.filename: (archive.read(each), bool(each.external_attr >> 16 & 0o100))
            for each in archive.infolist()
        }


def offered(base=""):
    index = OUT / base / INDEX
    return {
        each["name"]: unzipped(index.parent / each["url"], each["digest"])
        for each in json.loads(index.read_bytes())["skills"]
    }


def bodies():
    return {name: files["SKILL.md"][0].split(b"---\n")[-1].decode() for name, files in offered().items()}


def test_the_zips_and_the_page_show_what_an_install_writes(acx):
    files = publish_unusual(acx)
    build(acx)
    assert offered() == offered(page_paths(OUT)[KEY]) == {"knead": files}
    words = words_of(source_of(KEY))
    for text in ("disable-model-invocation true", "knead/scripts/__init__.py", "run.sh executable"):
        assert text in words
    assert f"checking the signature acx install {PUBLISHER}/knead@1.0.0+a --from" in words
    assert "no signature check npx skills add" in words


def test_a_marketplace_needs_https_and_says_so(acx):
    files = publish_unusual(acx)
    for options in ((), ("--site-url", "http://example.org/")):
        assert [each["code"] for each in build(acx, *options).json["findings"]] == ["marketplace-left-out"]
        assert not (OUT / ".claude-plugin").exists()
    build(acx, "--site-url", SITE)
    marketplace = json.loads((OUT / ".claude-plugin/marketplace.json").read_bytes())
    [plugin] = marketplace["plugins"]
    source = plugin["source"]
    assert (source["source"], source["url"].startswith(SITE), len(source["sha256"])) == ("archive", True, 64)
    archive = unzipped(OUT / source["url"].removeprefix(SITE), source["sha256"])
    assert json.loads(archive.pop(".claude-plugin/plugin.json")[0])["name"] == plugin["name"]
    assert archive == {f"skills/knead/{name}": file for name, file in files.items()}
    assert f"/plugin install {plugin['name']}@{marketplace['name']}" in words_of(source_of(KEY))


def test_a_withdrawn_version_is_offered_nowhere(acx):
    first, second = publish_skills(acx, a="old"), publish_skills(acx, "2.0.0", a="new")
    build(acx, "--site-url", SITE)
    assert bodies() == {"a": "new"}
    for withdrawn, expected in (([second], {"a": "old"}), ([first, second], {})):
        write(
            Path("registry/status.json"),
            ledger(*({"artifact": each, "status": "withdrawn"} for each in withdrawn)),
        )
        build(acx, "--site-url", SITE)
        assert bodies() == expected
        assert list(tree(OUT / page_paths(OUT)[f"agent:{PUBLISHER}/kit@2.0.0"])) == ["index.html"]
        plugins = json.loads((OUT / ".claude-plugin/marketplace.json").read_bytes())["plugins"]
        assert [each["version"] for each in plugins] == ["1.0.0"] * len(expected)
    assert "acx install" not in source_of(f"agent:{PUBLISHER}/kit@2.0.0")


def test_a_shared_name_is_left_out_until_the_operator_assigns_it(acx):
    publish_skills(acx, review="ours", other="x")
    publish_skills(acx, publisher="org.example.rival", review="theirs")
    assert (build(acx).codes, bodies()) == (["skill-name-contested"], {"other": "x"})
    write(Path("acx.toml"), f'[skills]\nreview = "{PUBLISHER}/kit"\n')
    assert (build(acx).codes, bodies()["review"]) == ([], "ours")
    write(Path("acx.toml"), '[skills]\nreview = "org.example.typo/kit"\n')
    assert (build(acx).codes, bodies()) == (["skill-assignment-unmatched"], {"other": "x"})


def test_two_series_cannot_be_one_plugin(acx):
    publish_skills(acx, "1.0.0", "b-c", publisher="org.a", one="1")
    publish_skills(acx, "1.0.0", "c", publisher="org.a.b", two="2")
    assert build(acx, "--site-url", SITE).codes == ["plugin-name-contested"]
