"""The first plane of a TIFF or OME-TIFF, read tile by tile."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile

from ...data.derived.intensity import TiledImage
from ...errors import GateforestError

_MICROMETRES = {"nm": 1e-3, "µm": 1.0, "μm": 1.0, "um": 1.0, "mm": 1e3}


def stated_pixel_size(path: Path) -> float | None:
    """In micrometres, by the file's OME metadata."""
    with tifffile.TiffFile(path) as file:
        text = file.ome_metadata
    pixels = ElementTree.fromstring(text).find(".//{*}Pixels") if text else None
    if pixels is None or "PhysicalSizeX" not in pixels.attrib:
        return None
    scale = _MICROMETRES.get(pixels.get("PhysicalSizeXUnit", "µm"))
    return scale and scale * float(pixels.attrib["PhysicalSizeX"])


@contextmanager
def open_image(path: Path, pixel_size: float) -> Iterator[TiledImage]:
    """The first page is the full resolution. The other stains, each in a file of its own, stay unopened."""
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        if len(page.shape) != 2 or any(not other.is_reduced for other in _second_page(file)):
            raise GateforestError(f"'{path}' has several planes or colours. Give an image of DAPI alone.")

        def tile(row: int, column: int) -> np.ndarray:
            index = row * page.chunked[1] + column
            if not page.databytecounts[index]:
                return np.zeros(page.chunks)
            file.filehandle.seek(page.dataoffsets[index])
            data = file.filehandle.read(page.databytecounts[index])
            return np.asarray(page.decode(data, index, jpegtables=page.jpegtables)[0])[0, :, :, 0]

        rows, columns = page.chunks
        yield TiledImage((page.imagelength, page.imagewidth), (rows, columns), pixel_size, tile)


def _second_page(file: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    return [file.pages[1].aspage()] if len(file.pages) > 1 else []
