"""The file that the editor saves to. It replaces only text that it has read or written itself."""

import os
from itertools import count
from pathlib import Path

from ..errors import GateforestError
from ..hierarchy import Hierarchy


class Target:
    def __init__(self, hierarchy: Hierarchy, file: str | None) -> None:
        """Without a `file`, it is a new one in the working directory."""
        self.path = _unused(Path("gates.yaml").absolute()) if file is None else Path(file).absolute()
        self._diverted = self.outcome = ""
        """Where the edits went, for the user."""
        self._contents = self._read()
        if self._contents is not None and not self._holds(hierarchy):
            raise GateforestError(
                f"'{file}' exists and is not this hierarchy, so saving would replace it. Name a new `file`."
            )

    def save(self, hierarchy: Hierarchy) -> None:
        wanted = self.path
        if self._read() not in (None, self._contents):
            path = _unused(wanted)
        elif wanted.exists() and not os.access(wanted, os.W_OK):
            raise GateforestError(f"Can't write '{wanted}': it is read-only.")
        else:
            path = wanted
        hierarchy.save(path)
        self.path, self._contents = path, hierarchy.to_text().encode()
        if path != wanted:
            self._diverted = f" {wanted.name} was changed meanwhile, and is left as it is."
        self.outcome = f"Saved {path}.{self._diverted}"

    def _holds(self, hierarchy: Hierarchy) -> bool:
        try:
            return Hierarchy.load(self.path).to_text() == hierarchy.to_text()
        except GateforestError:
            return False

    def _read(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise GateforestError(f"Can't use '{self.path}': {error.strerror}.") from error


def _unused(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{i}") if i > 1 else path for i in count(1))
    return next(name for name in names if not os.path.lexists(name))
