"""Give each slot its coordinates. Runs of slots share an x, so that chains are drawn straight."""

from graphlib import TopologicalSorter
from itertools import pairwise

from acx.diagram.layers import Slot

MARGIN = 12
_NODE_GAP, _GAP = 28, 16
_ROUNDS = 6

Band = tuple[float, float]
"""The top and bottom of a layer."""


class _Column:
    """Slots that stand one above another, and the distance that they keep from other columns."""

    __slots__ = ("left", "pulls", "right", "x")

    def __init__(self) -> None:
        self.left: dict[_Column, float] = {}
        self.right: dict[_Column, float] = {}
        self.pulls: list[_Column] = []
        self.x = 0.0


def place(layers: list[list[Slot]]) -> tuple[float, list[Band]]:
    """Return the width of the drawing and the band of each layer."""
    column_of = _align(layers)
    columns = _constrain(layers, column_of)
    _centre(columns)
    for round_number in range(_ROUNDS):
        for column in columns[::-1] if round_number % 2 else columns:
            _relax(column)
    shift = MARGIN - min(column.x - slot.width / 2 for slot, column in column_of.items())
    for slot, column in column_of.items():
        slot.x = round(column.x + shift)
    return max(slot.x + slot.width / 2 for slot in column_of) + MARGIN, _stack(layers)


def _forward(slot: Slot, neighbours: list[Slot]) -> list[Slot]:
    """Loops neither straighten nor pull the boxes of the main flow."""
    return (
        neighbours
        if len(neighbours) < 2 and not slot.is_node
        else [each for each in neighbours if not each.on_loop]
    )


def _align(layers: list[list[Slot]]) -> dict[Slot, _Column]:
    column_of: dict[Slot, _Column] = {}
    for layer in layers:
        last = -1
        for slot in layer:
            upper = _only_partner(slot)
            # Aligned pairs must not cross, or the columns would have no left-to-right order.
            if upper and upper.order > last:
                column_of[slot], last = column_of[upper], upper.order
            else:
                column_of[slot] = _Column()
    return column_of


def _only_partner(slot: Slot) -> Slot | None:
    above = _forward(slot, slot.above)
    if len(above) == 1 and _forward(above[0], above[0].below) == [slot]:
        return above[0]
    return None


def _constrain(layers: list[list[Slot]], column_of: dict[Slot, _Column]) -> list[_Column]:
    """Record distances and attractions, and return the columns from left to right."""
    for layer in layers:
        for first, second in pairwise(layer):
            left, right = column_of[first], column_of[second]
            distance = (first.width + second.width) / 2 + (
                _NODE_GAP if first.is_node or second.is_node else _GAP
            )
            left.right[right] = right.left[left] = max(distance, right.left.get(left, 0))
    for slot, column in column_of.items():
        for neighbour in _forward(slot, slot.above) + _forward(slot, slot.below):
            if column_of[neighbour] is not column:
                column.pulls.append(column_of[neighbour])
    return list(TopologicalSorter({column: column.left for column in column_of.values()}).static_order())


def _centre(columns: list[_Column]) -> None:
    """Halfway between packing left and packing right. Both keep every distance, so this does too."""
    from_left: dict[_Column, float] = {}
    from_right: dict[_Column, float] = {}
    for column in columns:
        from_left[column] = max([from_left[other] + gap for other, gap in column.left.items()], default=0)
    for column in reversed(columns):
        from_right[column] = max([from_right[other] + gap for other, gap in column.right.items()], default=0)
        column.x = (from_left[column] - from_right[column]) / 2


def _relax(column: _Column) -> None:
    """Move toward the median of the neighbours, as far as the distances allow."""
    if pulls := sorted([other.x for other in column.pulls]):
        x = (pulls[len(pulls) // 2] + pulls[(len(pulls) - 1) // 2]) / 2
        x = max([x, *[other.x + gap for other, gap in column.left.items()]])
        column.x = min([x, *[other.x - gap for other, gap in column.right.items()]])


def _stack(layers: list[list[Slot]]) -> list[Band]:
    bands, top = [], float(MARGIN)
    for layer in layers:
        height = max([slot.height for slot in layer], default=0)
        reach = 0.0
        for slot in layer:
            slot.y = top + height / 2
            for lower in slot.below:
                if not (slot.on_loop or lower.on_loop) or not (slot.is_node or lower.is_node):
                    reach = max(reach, abs(lower.x - slot.x))
        bands.append((top, top + height))
        # An edge that travels far sideways needs room to turn.
        top += height + round(min(14 + reach / 6, 64)) + (4 if height else 0)
    return bands
