import json

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
import tifffile

PIXEL, SIDE, CELLS = 0.5, 20, 36
TYPES = ["Gene Expression"] * 3 + ["Negative Control Probe", "Unassigned Codeword", "Genomic Control"]


def square(cell, x, y, side, label):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * side + [x, y]
    return pd.DataFrame(
        {"cell_id": cell, "vertex_x": corners[:, 0], "vertex_y": corners[:, 1], "label_id": label}
    )


@pytest.fixture
def folder(tmp_path):
    """Square cells in the files of version 2. Cell i has a nucleus of side 4 and brightness 100 + i.

    The first cell has a second nucleus, of side 2 and brightness 200, and the last has none.
    """
    names = [f"cell{i}-1" for i in range(CELLS)]
    y, x = np.array(np.divmod(np.arange(CELLS), 9)) * SIDE
    image = np.full((4 * 40, 9 * 40), 7, dtype=np.uint16)
    nuclei = [square(names[0], 1, 1, 2, 99)]
    image[2:6, 2:6] = 200
    for i in range(CELLS - 1):
        nuclei.append(square(names[i], x[i] + 6, y[i] + 7, 4, i))
        image[2 * y[i] + 14 : 2 * y[i] + 22, 2 * x[i] + 12 : 2 * x[i] + 20] = 100 + i
    pd.concat(nuclei).to_parquet(tmp_path / "nucleus_boundaries.parquet")
    outlines = pd.concat(square(names[i], x[i], y[i], 18, i) for i in range(CELLS))
    outlines.to_csv(tmp_path / "cell_boundaries.csv.gz", index=False)
    table = pd.DataFrame({"cell_id": names, "x_centroid": x + 9, "y_centroid": y + 9, "cell_area": 330.0})
    table["nucleus_area"] = [21, *[17] * (CELLS - 2), np.nan]
    table[::-1].to_csv(tmp_path / "cells.csv.gz", index=False)
    (matrix := tmp_path / "cell_feature_matrix").mkdir()
    scipy.io.mmwrite(matrix / "matrix.mtx", sp.coo_matrix(np.arange(6 * CELLS).reshape(6, CELLS)))
    (matrix / "barcodes.tsv").write_text("\n".join(names))
    (matrix / "features.tsv").write_text("\n".join(f"id{i}\tG{i}\t{kind}" for i, kind in enumerate(TYPES)))
    (tmp_path / "morphology_focus").mkdir()
    with tifffile.TiffWriter(tmp_path / "morphology_focus" / "morphology_focus_0000.ome.tif") as file:
        tiled = {"tile": (16, 16), "compression": "jpeg2000", "compressionargs": {"reversible": True}}
        file.write(image, subifds=1, metadata={"axes": "YX", "PhysicalSizeX": PIXEL}, **tiled)
        file.write(image[::2, ::2], subfiletype=1, **tiled)
    (tmp_path / "experiment.xenium").write_text(json.dumps({"pixel_size": PIXEL}))
    return tmp_path
