"""One path or several as a MuData."""

import os
from collections.abc import Iterable, Mapping, Sequence

from mudata import MuData

from ...errors import GateforestError
from ...workflows.container import Selection
from .joining import batch_names, join
from .opening import PathLike, open_file
from .standard import standardise

Paths = PathLike | Iterable[PathLike] | Mapping[str, PathLike]


def read_paths(paths: Paths, selection: Selection, metadata: Sequence[str] = ()) -> MuData:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    listed = list(
        paths.values() if isinstance(paths, Mapping) else paths if isinstance(paths, Iterable) else ()
    )
    if not listed or not all(isinstance(path, str | os.PathLike) for path in listed):
        raise GateforestError("Give a path, a list of paths, or a dict from batch names to paths.")
    metadata = [metadata] if isinstance(metadata, str) else metadata
    if len(listed) == 1 and not isinstance(paths, Mapping):
        return standardise(open_file(listed[0], metadata), selection)
    names = map(str, paths) if isinstance(paths, Mapping) else batch_names(listed)
    samples = {
        name: standardise(open_file(path, metadata), selection)
        for name, path in zip(names, listed, strict=True)
    }
    return join(samples, selection)
