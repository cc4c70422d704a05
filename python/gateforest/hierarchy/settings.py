"""Reading the values of `thresholds`, `landmarks`, `markers` and `options`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..errors import GateforestError, listing, suggestion
from .document import Mistake, Node
from .gates import Marker
from .options import checked_option
from .parser import number, parse_marker
from .tree import ByBatch


@contextmanager
def at(node: Node, subset: str | None = None) -> Iterator[None]:
    """Place an error at this node and subset, unless it already has a closer place."""
    try:
        yield
    except GateforestError as error:
        line, inner = (error.line, error.subset) if isinstance(error, Mistake) else (None, None)
        raise Mistake(str(error), line or node.line, inner or subset) from None


def mapping(node: Node | None, example: str) -> dict[str, Node]:
    if node is not None and not node.is_null and not isinstance(node.value, dict):
        dashes = " Leave out the dashes or brackets of a list." if isinstance(node.value, list) else ""
        raise Mistake(f"Expected names with values, as in '{example}'.{dashes}", node.line)
    return node.entries if node else {}


def text(node: Node | None, what: str) -> str | None:
    if node is None or node.is_null:
        return None
    if not isinstance(node.value, str):
        raise Mistake(f"{what} must be one piece of text, not a list or a mapping.", node.line)
    return node.value


def refuse_unknown(entries: dict[str, Node], known: Sequence[str], advice: str = "") -> None:
    for key, node in entries.items():
        if key not in known:
            hint = suggestion(key, known) or advice
            raise Mistake(f"'{key}' is not a key here.{hint} The keys are {listing(known)}.", node.line)


def by_marker[T](
    node: Node | None, read: Callable[[Node, Marker], T], example: str
) -> dict[Marker, ByBatch[T]]:
    """A section that gives each marker a value, or a default and values per batch."""
    found: dict[Marker, ByBatch[T]] = {}
    seen: set[Marker] = set()
    for key, entry in mapping(node, example).items():
        with at(entry):
            marker = parse_marker(key)
            if marker.explicit in seen:
                raise GateforestError(f"'{marker}' is given twice. Keep one.")
            seen.add(marker.explicit)
            found[marker] = _by_batch(entry, read, marker)
    return found


def _by_batch[T](node: Node, read: Callable[[Node, Marker], T], marker: Marker) -> ByBatch[T]:
    if not node.entries:
        return ByBatch(read(node, marker))
    refuse_unknown(node.entries, ("default", "batches"), " A batch goes under 'batches:'.")
    default = node.entries.get("default")
    batches = mapping(node.entries.get("batches"), "batches: {donor2: ...}")
    return ByBatch(
        None if default is None or default.is_null else read(default, marker),
        {batch: read(entry, marker) for batch, entry in batches.items()},
    )


def _number(node: Node, what: str, line: int | None) -> float:
    value = number(node.value) if isinstance(node.value, str) else None
    if value is None:
        written = f", not '{node.value}'" if isinstance(node.value, str) and node.value else ""
        raise Mistake(f"{what} must be numbers like [1.5, 2.4]{written}.", line)
    return value


def cuts(node: Node, marker: Marker) -> tuple[float, ...]:
    what = f"The thresholds of {marker}"
    items = node.value if isinstance(node.value, list) else [node]
    values = [_number(item, what, node.line) for item in items]
    if len(values) not in (1, 2, 3) or values != sorted(values):
        raise Mistake(
            f"{what} must be [negative up to, positive from] and optionally bright from, in rising order "
            f"and with decimal points. These read as {values[:8]}.",
            node.line,
        )
    return tuple(values * 2 if len(values) == 1 else values)


def peaks(node: Node, marker: Marker) -> tuple[float | None, float | None]:
    what = f"The landmarks of {marker}"
    items = node.value if isinstance(node.value, list) else []
    values = [None if item.is_null else _number(item, what, node.line) for item in items]
    given = [value for value in values if value is not None]
    if len(values) != 2 or not given or given != sorted(set(given)):
        raise Mistake(
            f"{what} must be [negative peak, positive peak] in rising order, with null for an absent one.",
            node.line,
        )
    return values[0], values[1]


def feature(node: Node, marker: Marker) -> str:
    name = text(node, f"The feature for {marker}")
    if not name:
        raise Mistake(f"{marker} needs the name of a feature, as in 'CD4: CD4-1'.", node.line)
    return name


def options(node: Node | None) -> dict[str, Any]:
    found = {}
    for name, entry in mapping(node, "options: {trees: 200}").items():
        with at(entry):
            found[name] = checked_option(name, _option_value(name, entry))
    return found


def _option_value(name: str, node: Node) -> Any:
    if node.is_null:
        return None
    if isinstance(node.value, list):
        return [text(item, f"Each of '{name}'") for item in node.value]
    written = text(node, f"The option '{name}'") or ""
    if name in ("modalities", "features"):
        return written
    if (value := number(written)) is not None:
        return int(value) if value.is_integer() and "." not in written else value
    return {"true": True, "yes": True, "false": False, "no": False}.get(written.lower(), written)
