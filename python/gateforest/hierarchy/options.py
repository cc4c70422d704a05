"""Settings of one split, with the only copy of their defaults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..errors import GateforestError, listing, suggestion


def _whole(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer()


def _share(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1


def _setting(default: Any, expected: str, valid: Callable[[Any], bool]) -> Any:
    return field(default=default, metadata={"expected": expected, "valid": valid})


def _count(default: int, least: int, most: int) -> Any:
    return _setting(
        default, f"a whole number from {least:,} to {most:,}", lambda v: _whole(v) and least <= v <= most
    )


def _switch(default: bool) -> Any:
    return _setting(default, "true or false", lambda v: isinstance(v, bool))


def _names() -> Any:
    return _setting(
        None,
        "a name or a list of names",
        lambda v: v is None or (isinstance(v, tuple) and len(v) > 0 and all(isinstance(n, str) for n in v)),
    )


@dataclass(frozen=True)
class SplitOptions:
    """What a hierarchy's `options:` may hold. The same names set a default for every split of a run."""

    method: str = _setting("forest", "forest or gate", lambda v: v in ("forest", "gate"))
    modalities: tuple[str, ...] | None = _names()
    features: tuple[str, ...] | None = _names()
    trees: int = _count(100, 1, 5_000)
    max_depth: int | None = _setting(
        25, "a whole number from 1, or null", lambda v: v is None or (_whole(v) and v >= 1)
    )
    max_features: str | float = _setting(
        "sqrt",
        "sqrt, log2 or a share above 0 and up to 1",
        lambda v: v in ("sqrt", "log2") or (_share(v) and v > 0),
    )
    genes: int = _count(400, 0, 5_000)
    antibodies: int = _count(30, 0, 5_000)
    max_cells: int = _count(20_000, 100, 1_000_000)
    min_cells: int = _count(5, 2, 1_000_000)
    hold_out: float = _setting(0.2, "a share from 0 to 0.5", lambda v: _share(v) and v <= 0.5)
    min_probability: float = _setting(0.5, "a share from 0 to 1", _share)
    grow: bool = _switch(True)
    clean: bool = _switch(False)
    per_batch: bool = _switch(False)
    tune: bool = _switch(False)

    def updated(self, settings: Mapping[str, Any]) -> SplitOptions:
        """A copy with `settings` applied. An unknown name or a bad value is an error."""
        return replace(self, **{name: checked_option(name, value) for name, value in settings.items()})


def checked_option(name: str, value: Any) -> Any:
    """The value in the form that `SplitOptions` holds."""
    known = {setting.name: setting for setting in fields(SplitOptions)}
    if name not in known:
        raise GateforestError(
            f"'{name}' is not an option.{suggestion(name, known)} The options are {listing(known, 30)}."
        )
    if name in ("modalities", "features") and isinstance(value, str | list):
        value = (value,) if isinstance(value, str) else tuple(value)
    rule = known[name].metadata
    if not rule["valid"](value):
        raise GateforestError(f"The option '{name}' must be {rule['expected']}, not {value!r}.")
    return int(value) if type(known[name].default) is int and value is not None else value
