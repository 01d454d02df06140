"""Warn about a flow whose gateways cannot work as they are drawn.

Tokens are moved as a run moves them, with every condition free to hold or not. Which token moves
first cannot cause or cure a deadlock, so one order is enough, and branches that meet again are
followed once. That takes linear time on a flow of nested blocks. A budget bounds the rest.
"""

from collections.abc import Iterator

from acx.core.findings import Finding, JsonObject, JsonPath, Rule, quote
from acx.core.runs.flow import Flow, Joins

DEADLOCK = Rule(
    "join-can-deadlock", "Merge alternatives at an exclusive gateway, or make the join inclusive.", "warning"
)
IGNORED_CONDITION = Rule("condition-ignored", "Remove it, or make the gateway inclusive.", "warning")

_EFFORT_PER_PART = 25
# Copying and comparing tokens is this much cheaper than moving them.
_BULK = 16

Part = tuple[JsonPath, JsonObject]


def check_gateways(nodes: dict[str, Part], edges: list[Part], start: str) -> Iterator[Finding]:
    if start not in nodes or not all(edge["from"] in nodes and edge["to"] in nodes for _, edge in edges):
        return
    flow = Flow({name: node for name, (_, node) in nodes.items()}, [edge for _, edge in edges], start)
    for path, edge in edges:
        if "when" in edge and flow.gateway(edge["from"]) == "parallel":
            message = f"{quote(edge['from'])} takes all of its edges, whatever their conditions."
            yield IGNORED_CONDITION(message, (*path, "when"))
    if any(map(flow.is_join, nodes)):
        for join, source in find_deadlocks(flow).items():
            message = f"The join {quote(join)} can wait forever for its edge from {quote(source)}."
            yield DEADLOCK(message, nodes[join][0])


def find_deadlocks(flow: Flow) -> dict[str, str]:
    """Each join at which a run can be stranded, with a node that it then waits for."""
    found: dict[str, str] = {}
    seen: set[object] = set()
    budget = _EFFORT_PER_PART * (len(flow.nodes) + len(flow.edges)) + 10_000
    # Each entry is a choice to try: the other tokens, and the edges that it takes.
    choices: list[tuple[list[str], Joins[None], list[int]]] = [([flow.start], Joins(flow), [])]
    while choices and flow.effort < budget:
        moving, joins, edges = choices.pop()
        moving, joins = [*moving], Joins(flow, joins.held)
        flow.effort += _bulk(moving, joins)
        while flow.effort < budget:
            flow.effort += 1 + len(edges)
            moving += [flow.edges[edge]["to"] for edge in edges if joins.arrive(edge, None)]
            if not moving and not _release(flow, moving, joins):
                if joins.held and (join := joins.first()) not in found:
                    found[join] = flow.edges[joins.empty_edges(join)[0]]["from"]
                break
            name = moving[-1]
            if flow.nodes[name].get("event") == "stop" or _is_seen(flow, moving, joins, seen):
                break
            edges, *others = _ways_out(flow, moving.pop())
            if others:
                choices += [(moving, joins, each) for each in (*others, edges)]
                break
    return found


def _release(flow: Flow, moving: list[str], joins: Joins[None]) -> bool:
    flow.effort += len(joins.held)
    if released := joins.release():
        moving.append(released[0])
    return bool(released)


def _is_seen(flow: Flow, moving: list[str], joins: Joins[None], seen: set[object]) -> bool:
    """Two ways can come to the same state only where edges meet."""
    if len(flow.incoming[moving[-1]]) + (moving[-1] == flow.start) < 2:
        return False
    flow.effort += _bulk(moving, joins)
    state = tuple(moving), frozenset().union(*(each.items() for each in joins.held.values()))
    size = len(seen)
    seen.add(state)
    return len(seen) == size


def _bulk(moving: list[str], joins: Joins[None]) -> int:
    return len(joins.held) + (len(moving) + sum(map(len, joins.held.values()))) // _BULK


def _ways_out(flow: Flow, name: str) -> list[list[int]]:
    """Of an inclusive gateway's subsets, each condition alone and all together are tried."""
    edges, kind = flow.outgoing[name], flow.gateway(name)
    if len(edges) < 2 or kind == "parallel":
        return [edges]
    flow.effort += len(edges)
    guarded = [edge for edge in edges if "when" in flow.edges[edge]]
    otherwise = flow.route(name, lambda _: False)
    if kind == "inclusive":
        return [edges, otherwise] if otherwise else [edges, *([edge] for edge in guarded)]
    return [[edge] for edge in (*guarded, *otherwise)]
