"""Where tokens go and where they wait. A run and the deadlock lint both move them by these rules."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import Generic, TypeVar

from acx.core.findings import JsonObject

T = TypeVar("T")


class Flow:
    """A workflow's graph. An edge is known by its position in the document."""

    def __init__(self, nodes: Mapping[str, JsonObject], edges: Sequence[JsonObject], start: str) -> None:
        self.nodes, self.edges, self.start = nodes, edges, start
        self.outgoing: dict[str, list[int]] = {name: [] for name in nodes}
        self.incoming: dict[str, list[int]] = {name: [] for name in nodes}
        for index, edge in enumerate(edges):
            self.outgoing[edge["from"]].append(index)
            self.incoming[edge["to"]].append(index)
        self.effort = 0
        """How many edges the searches have looked at, for a caller that bounds its work."""
        self._regions: dict[str, set[str]] = {}

    def gateway(self, name: str) -> object:
        return self.nodes[name].get("gateway")

    def is_join(self, name: str) -> bool:
        return len(self.incoming[name]) > 1 and self.gateway(name) in ("parallel", "inclusive")

    def route(self, name: str, holds: Callable[[int], bool]) -> list[int]:
        """The edges that a token takes out of a node. `holds` is asked only about conditions that count."""
        edges, kind = self.outgoing[name], self.gateway(name)
        if kind == "parallel":
            return edges
        if kind == "inclusive":
            return [index for index in edges if "when" not in self.edges[index] or holds(index)]
        for index in edges:
            if "when" in self.edges[index] and holds(index):
                return [index]
        return [index for index in edges if "when" not in self.edges[index]][:1]

    def can_reach(self, tokens: Collection[str], join: str, edges: Iterable[int]) -> bool:
        """Whether a token inside the join's branches can come along one of its incoming `edges`."""
        region, seen, pending = self._region(join), set(), list(edges)
        for index in pending:
            self.effort += 1
            source = self.edges[index]["from"]
            if source in region and source not in seen:
                if source in tokens:
                    return True
                seen.add(source)
                pending += self.incoming[source]
        return False

    def _region(self, join: str) -> set[str]:
        """The nodes between a join and the last node that all ways to it pass.

        A token before that node belongs to a later round of a loop. Waiting for it would never end.
        """
        if join not in self._regions:
            inside: set[str] = set()
            frontier: list[tuple[int, str]] = []
            name, seen = join, {join}
            while True:
                self.effort += len(self.incoming[name])
                for index in self.incoming[name]:
                    if (source := self.edges[index]["from"]) not in seen and source in self.rank:
                        seen.add(source)
                        heappush(frontier, (self.rank[source], source))
                if not frontier or (len(frontier) == 1 and frontier[0][0] > self.rank[join]):
                    break
                inside.add(name := heappop(frontier)[1])
            self._regions[join] = inside
        return self._regions[join]

    @cached_property
    def rank(self) -> dict[str, int]:
        """Depth-first finishing order: a node ranks above all that follow it, loops aside."""
        rank: dict[str, int] = {}
        seen, path = {self.start}, [(self.start, iter(self.outgoing[self.start]))]
        while path:
            for index in path[-1][1]:
                if (target := self.edges[index]["to"]) not in seen:
                    seen.add(target)
                    path.append((target, iter(self.outgoing[target])))
                    break
            else:
                rank[path.pop()[0]] = len(rank)
        return rank


class Joins(Generic[T]):
    """The tokens that wait at parallel and inclusive joins, by join and by incoming edge."""

    def __init__(self, flow: Flow, held: Mapping[str, Mapping[int, tuple[T, ...]]] | None = None) -> None:
        self._flow = flow
        self.held = {name: dict(edges) for name, edges in (held or {}).items()}

    def arrive(self, edge: int, token: T) -> list[T]:
        """The tokens that go on into the edge's target. There are none while it waits."""
        name = self._flow.edges[edge]["to"]
        if not self._flow.is_join(name):
            return [token]
        held = self.held.setdefault(name, {})
        held[edge] = (*held.get(edge, ()), token)
        return self._take(name) if len(held) == len(self._flow.incoming[name]) else []

    def release(self, busy: Iterable[str] = ()) -> tuple[str, list[T]] | None:
        """An inclusive join that has nothing more to wait for, given the nodes that hold other tokens."""
        if inclusive := [name for name in self.held if self._flow.gateway(name) == "inclusive"]:
            tokens = {*busy, *self.held}
            for name in inclusive:
                if len(tokens) == 1 or not self._flow.can_reach(tokens, name, self.empty_edges(name)):
                    return name, self._take(name)
        return None

    def empty_edges(self, name: str) -> list[int]:
        return [edge for edge in self._flow.incoming[name] if edge not in self.held[name]]

    def first(self) -> str:
        """The waiting join that comes earliest in the flow."""
        return max(self.held, key=self._flow.rank.__getitem__)

    def _take(self, name: str) -> list[T]:
        held = self.held.pop(name)
        if rest := {edge: tokens[1:] for edge, tokens in held.items() if tokens[1:]}:
            self.held[name] = rest
        return [tokens[0] for tokens in held.values()]
