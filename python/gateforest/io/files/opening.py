"""Any supported file as a container."""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from csv import Error as CsvError
from numbers import Real
from pathlib import Path
from tarfile import TarError

import anndata
import mudata

from ...errors import GateforestError
from ..rds.reading import read_rds
from ..scverse import Data
from ..scverse.creation import quiet_containers
from ..stored.opening import is_zarr, zarr_group
from . import cellranger, xenium
from .table import read_table

PathLike = str | os.PathLike[str]
_TABLES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz")
_DAMAGE = (OSError, ValueError, KeyError, TypeError, IndexError, EOFError, zlib.error, TarError, CsvError)


def open_file(path: PathLike, metadata: Iterable[str] = ()) -> Data:
    """An .h5ad or .h5mu as it was saved, and anything else as a MuData."""
    with _reading(path) as found:
        return _open(found, metadata)


def open_xenium(
    folder: PathLike, outlines: bool = True, image: PathLike | bool = True, pixel_size: float | None = None
) -> mudata.MuData:
    if pixel_size is not None and not (isinstance(pixel_size, Real) and 0 < pixel_size < float("inf")):
        raise GateforestError(f"`pixel_size` must be a number of micrometres above 0, not {pixel_size!r}.")
    if not isinstance(image, bool | str | os.PathLike):
        raise GateforestError("`image` must be true, false or the path of a TIFF file.")
    with _reading(folder) as found:
        given = image if isinstance(image, bool) else Path(image).expanduser()
        return xenium.read_folder(found, outlines, given, pixel_size)


@contextmanager
def _reading(path: PathLike) -> Iterator[Path]:
    path = Path(path).expanduser()
    if not path.exists():
        raise GateforestError(f"There is no file or folder '{path}'.")
    try:
        with quiet_containers():
            yield path
    except GateforestError:
        raise
    except _DAMAGE as error:
        raise GateforestError(
            f"Cannot read '{path}': {error}. Check that it is complete, and of the kind that its name says."
        ) from error


def _open(path: Path, metadata: Iterable[str]) -> Data:
    name = path.name.casefold()
    if is_zarr(path):
        return anndata.read_zarr(zarr_group(path))
    if path.is_dir():
        return xenium.read_folder(path) if xenium.is_xenium(path) else cellranger.read_folder(path)
    if name.endswith((".mtx", ".mtx.gz")):
        return cellranger.read_mtx(path)
    if name.endswith((".tar", ".tar.gz", ".tgz")):
        return cellranger.read_archive(path)
    if name.endswith(".h5"):
        return cellranger.read_h5(path)
    if name.endswith(".h5ad"):
        return anndata.read_h5ad(path)
    if name.endswith(".h5mu"):
        return mudata.read_h5mu(path)
    if name.endswith(_TABLES):
        return read_table(path, metadata)
    if name.endswith(".rds"):
        return read_rds(path)
    if name.endswith((".rda", ".rdata")):
        raise GateforestError(f"'{path}' is an R workspace. Save the object by itself, with saveRDS().")
    raise GateforestError(
        f"Cannot tell what '{path}' is. gateforest reads a Cell Ranger folder, .tar.gz or .h5, an .h5ad, "
        "an .h5mu, an .rds, and a table of antibody counts saved as .csv or .tsv."
    )
