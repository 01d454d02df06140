"""What an Agent Graph's diagram shows: seats and their routes, then the loops and where they meet."""

from collections.abc import Iterator

from acx.core.findings import JsonObject
from acx.diagram.model import Diagram, Edge, Line, Node, wrap

_VERBS = {"custom": "send"}


def names_of(graph: JsonObject, member: str) -> dict[str, str]:
    return {item["id"]: item.get("name", item["id"]) for item in graph[member]}


def graph_diagram(graph: JsonObject) -> Diagram:
    seats, knowledge = names_of(graph, "actors"), names_of(graph, "knowledge")
    # Direction is drawn downward, so reports are the edges that come back up.
    routes = sorted(graph["routes"], key=lambda route: route["intent"] != "direct")
    directed = {target for route in routes if route["intent"] == "direct" for target in route["to"]}
    directors = {route["from"] for route in routes if route["intent"] == "direct"} - directed
    nodes = [
        Node(
            f"seat:{actor['id']}",
            "seat",
            [*wrap(seats[actor["id"]], "title", width=22), Line(actor["kind"], "note")],
        )
        for actor in sorted(graph["actors"], key=lambda actor: actor["id"] not in directors)
    ]
    edges = []
    for route in routes:
        verb = Line(f"{route['obligation']} {_VERBS.get(route['intent'], route['intent'])}", "title")
        label = [verb, *wrap(", ".join(knowledge[name] for name in route["carries"]), width=15)]
        edges += [Edge(f"seat:{route['from']}", f"seat:{target}", "route", label) for target in route["to"]]
    for loop in graph.get("loops", ()):
        nodes.append(Node(f"loop:{loop['id']}", "loop", wrap(loop["id"], "title", width=22) + _runs(loop)))
        bound = dict.fromkeys(binding["actor"] for binding in loop.get("actorBindings", ()))
        edges += [Edge(f"seat:{actor}", f"loop:{loop['id']}", "binding", []) for actor in bound]
    for point in graph.get("convergence", ()):
        lines = wrap(point["id"], "title") + wrap(f"stewarded by {seats[point['steward']]}", "note", width=32)
        lines += wrap("yields " + ", ".join(knowledge[name] for name in point["outputs"]), width=32)
        nodes.append(Node(f"convergence:{point['id']}", "convergence", lines))
        edges += _inputs(point, knowledge)
    return Diagram(nodes, edges)


def _runs(loop: JsonObject) -> list[Line]:
    reference = loop.get("workflowRef")
    return wrap(f"loop: runs {reference['id']}" if reference else f"{loop['kind']} loop", "note", width=24)


def _inputs(point: JsonObject, knowledge: dict[str, str]) -> Iterator[Edge]:
    for source in point["inputs"]:
        label = wrap(", ".join(knowledge[name] for name in source["knowledge"]), width=18)
        yield Edge(f"loop:{source['loop']}", f"convergence:{point['id']}", "flow", label)
