"""Models and references as plain, versioned data: the same in memory, in R and in a file.

A form is a JSON manifest, flat arrays of 32-bit numbers and a checksum. Its file is a zip archive with one
member for each entry. Nothing in it is code.
"""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .atomic import atomic_path
from .errors import GateforestError

MANIFEST, CHECKSUM = "manifest", "checksum"


class Kind(NamedTuple):
    name: str
    format: int
    """The newest that this version writes and reads."""
    whole: tuple[str, ...]
    """How the names of its integer arrays end."""
    remake: str
    shrink: str
    """This and `remake` are advice for messages."""


def sealed(kind: Kind, manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    text = json.dumps({"kind": kind.name, "format": kind.format, **manifest}, separators=(",", ":"))
    typed = _typed(kind, arrays)
    return {MANIFEST: text, **typed, CHECKSUM: _checksum(text, typed)}


@contextmanager
def opened(kind: Kind, form: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The manifest and the arrays. Whatever goes wrong while the block reads them is a `GateforestError`."""
    try:
        manifest = json.loads(str(form[MANIFEST]))
        if manifest["kind"] != kind.name:
            raise GateforestError(
                f"This is a gateforest {manifest['kind']}, and a {kind.name} is needed here."
            )
        if manifest["format"] > kind.format:
            raise GateforestError(
                f"This {kind.name} has format {manifest['format']}, from a newer gateforest than this one, "
                f"which reads up to format {kind.format}. Upgrade gateforest."
            )
        arrays = _typed(kind, {name: form[name] for name in form if name not in (MANIFEST, CHECKSUM)})
        if _checksum(str(form[MANIFEST]), arrays) != str(form[CHECKSUM]):
            raise ValueError("its checksum is wrong")
        yield manifest, arrays
    except GateforestError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise GateforestError(
            f"This is not a gateforest {kind.name}, or it is damaged ({error}). "
            f"Use another copy, or {kind.remake}."
        ) from error


def require(sound: bool, part: str) -> None:
    """For use inside `opened`."""
    if not sound:
        raise ValueError(f"there is a fault in {part}")


def _typed(kind: Kind, arrays: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """R holds float32 as doubles, and gives a vector of length one back as a scalar."""
    with np.errstate(all="raise", under="ignore"):
        return {
            name: np.array(value, dtype="<i4" if name.endswith(kind.whole) else "<f4").ravel()
            for name, value in arrays.items()
        }


def _checksum(manifest: str, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(manifest.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


MAX_BYTES = 2**30
MAX_TEXT_BYTES = 2**27
MAX_MEMBERS = 20_000
_ARRAYS = {".i32": "<i4", ".f32": "<f4"}
_TEXT = ".txt"


def write_form(kind: Kind, form: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    members = {}
    for name, value in form.items():
        if isinstance(value, str):
            members[name + _TEXT] = value.encode()
        else:
            suffix = ".i32" if value.dtype.kind == "i" else ".f32"
            members[name + suffix] = value.astype(_ARRAYS[suffix]).tobytes()
    _check_size(kind, {name: len(content) for name, content in members.items()}, path)
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            # A fixed date gives one form one file, byte for byte.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_form(kind: Kind, path: str | os.PathLike[str]) -> dict[str, Any]:
    file = Path(path).expanduser()
    if not file.is_file():
        raise GateforestError(f"There is no {kind.name} file at '{path}'.")
    _check_size(kind, {"": file.stat().st_size // 2}, path)
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(kind, {member.filename: member.file_size for member in archive.infolist()}, path)
            return {Path(member.filename).stem: _read(archive, member) for member in archive.infolist()}
    except GateforestError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError) as error:
        raise GateforestError(
            f"'{path}' is not a gateforest {kind.name}, or it is truncated or damaged ({error}). "
            f"Use another copy, or {kind.remake}."
        ) from error


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("unknown compression")
    with archive.open(member) as stream:
        content = stream.read(member.file_size)  # a bounded read, whatever the stream would inflate to
    suffix = Path(member.filename).suffix
    return content.decode() if suffix == _TEXT else np.frombuffer(content, dtype=_ARRAYS[suffix])


def _check_size(kind: Kind, sizes: Mapping[str, int], path: str | os.PathLike[str]) -> None:
    text = sum(size for name, size in sizes.items() if name.endswith(_TEXT))
    if sum(sizes.values()) > MAX_BYTES or text > MAX_TEXT_BYTES or len(sizes) > MAX_MEMBERS:
        raise GateforestError(
            f"The {kind.name} in '{path}' is past the limit of {MAX_BYTES >> 20:,} MiB unpacked, "
            f"{MAX_TEXT_BYTES >> 20} MiB of it text, in {MAX_MEMBERS:,} parts. {kind.shrink}"
        )
