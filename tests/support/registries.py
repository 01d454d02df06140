"""Registries on disk."""

from pathlib import Path

from support.cartridges import cartridge
from support.documents import PUBLISHER, as_bytes, graph, kind_of, reference, signed, workflow

PROJECT = Path(__file__).parents[2]
WORKFLOW_PATH = f"cals/{PUBLISHER}/bake-bread/1.0.0.cal.json"
GRAPH_PATH = f"graphs/{PUBLISHER}/bakery-team/1.0.0.agent-graph.json"
CARTRIDGE_PATH = f"cartridges/{PUBLISHER}/baker/1.0.0/cartridge.acx"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else as_bytes(content))
    return path


def publish(root, document, **signing):
    """Sign a document into its place, and return its reference."""
    document, kind = signed(document, **signing), kind_of(document)
    folder = root / kind.folder / document["integrity"]["publisherId"] / document["id"]
    write(folder / f"{document['version']}{kind.suffix}", document)
    return reference(document)


def fill(root):
    """One of each kind."""
    publish(root, workflow())
    publish(root, graph())
    write(root / CARTRIDGE_PATH, cartridge())
    write(root / "templates/starter/manifest.json", {"name": "TODO name", "packageVersion": "2.0"})
    write(root / "templates/starter/README.md", "# Start here\r\n")
    return root


def ledger(*entries):
    common = {"status": "deprecated", "reason": "A better one exists.", "recordedAt": "2026-06-01T00:00:00Z"}
    entries = [common | entry for entry in entries]
    return {"schemaVersion": "acx.registry-status/1", "updatedAt": common["recordedAt"], "entries": entries}


def tree(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }
