"""Cell Ranger's feature-barcode matrices."""

import re
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from mudata import MuData

from ...data import PROTEIN, RNA
from ...errors import GateforestError, listing
from ..assays import modality_of_features
from ..scverse.creation import as_anndata, as_mudata

_TYPES = {"Gene Expression": RNA, "Antibody Capture": PROTEIN}
_MATRICES = ("*matrix.mtx", "*matrix.mtx.gz")


def read_folder(folder: Path) -> MuData:
    """The folder of a matrix, or one above it such as `outs`, in which the filtered matrix is taken."""
    for above in ("", "outs/", "count/"):
        for patterns in (
            _MATRICES,
            [f"*filtered_feature_bc_matrix/{name}" for name in _MATRICES],
            ["*filtered_feature_bc_matrix.h5"],
        ):
            found = _files(folder, [above + pattern for pattern in patterns])
            if len(found) > 1:
                raise GateforestError(
                    f"'{folder}' holds several matrices: {listing(path.name for path in found)}. "
                    "Give the path of each one that you want."
                )
            if found:
                return read_h5(found[0]) if found[0].suffix == ".h5" else read_mtx(found[0])
    raise GateforestError(
        f"'{folder}' is not a Cell Ranger folder: it holds no matrix.mtx and no filtered_feature_bc_matrix."
    )


def read_archive(path: Path) -> MuData:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(path) as archive:
        archive.extractall(folder, filter="data")
        found = _files(Path(folder), [f"**/{name}" for name in _MATRICES])
        if len(found) != 1:
            raise GateforestError(
                f"'{path}' holds {len(found)} files called matrix.mtx. Unpack it, and give the paths to read."
            )
        try:
            return read_mtx(found[0])
        except GateforestError as error:
            raise GateforestError(str(error).replace(folder, str(path))) from None


def read_mtx(path: Path) -> MuData:
    """A matrix, with the features and barcodes that share its prefix, as GEO names them."""
    features, barcodes = _beside(path, "features", "genes"), _beside(path, "barcodes")
    matrix = sp.csr_matrix(scipy.io.mmread(path, spmatrix=False).T, dtype=np.float32)
    if matrix.shape != (len(barcodes), len(features)):
        raise GateforestError(
            f"'{path}' has {matrix.shape[1]:,} features and {matrix.shape[0]:,} cells, but the files "
            f"beside it list {len(features):,} and {len(barcodes):,}. All three must come from one run."
        )
    return _by_type(matrix, barcodes[0], features[0], features.get(1, features[0]), features.get(2))


def read_h5(path: Path) -> MuData:
    with h5py.File(path, "r") as file:
        # Before version 3, the group is named after the genome and holds genes only.
        groups = [group for group in file.values() if isinstance(group, h5py.Group) and "barcodes" in group]
        if len(groups) != 1:
            raise GateforestError(
                f"'{path}' is not a Cell Ranger matrix of one genome: it holds {listing(file)}. "
                "Give filtered_feature_bc_matrix.h5, or rename an AnnData file to .h5ad."
            )
        group = groups[0]
        arrays = group["data"][:].astype(np.float32), group["indices"][:], group["indptr"][:]
        matrix = sp.csr_matrix(arrays, shape=tuple(group["shape"][:][::-1]))
        matrix.check_format()
        fields = ["features/id", "features/name", "features/feature_type"]
        text = [
            group[name].asstr("utf-8")[:]
            for name in (fields if "features" in group else ["genes", "gene_names"])
        ]
        return _by_type(matrix, group["barcodes"].asstr("utf-8")[:], *text)


def _files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """Matches without hidden files, and without the packed copy of a file that was also unpacked."""
    found = {path for pattern in patterns for path in folder.glob(pattern) if not path.name.startswith(".")}
    return sorted(path for path in found if not (path.suffix == ".gz" and path.with_suffix("") in found))


def _beside(matrix: Path, *names: str) -> pd.DataFrame:
    prefix = re.sub(r"(matrix)?\.mtx(\.gz)?$", "", matrix.name)
    for path in (matrix.with_name(f"{prefix}{name}.tsv{packed}") for name in names for packed in ("", ".gz")):
        if path.exists():
            return pd.read_csv(path, sep="\t", header=None, dtype=object, na_filter=False)
    raise GateforestError(f"'{matrix}' needs {prefix}{names[0]}.tsv or {prefix}{names[0]}.tsv.gz beside it.")


def _by_type(
    matrix: sp.csr_matrix,
    barcodes: Sequence[str],
    ids: Sequence[str],
    names: Sequence[str],
    types: Sequence[str] | None = None,
) -> MuData:
    if types is None:
        types = [
            "Antibody Capture" if modality_of_features(list(names)) == PROTEIN else "Gene Expression"
        ] * len(ids)
    var = pd.DataFrame(
        {"gene_ids": list(ids), "feature_types": list(types)},
        index=pd.Index(list(names), dtype=object),
        dtype=object,
    )
    modalities = {}
    for kind in var["feature_types"].unique():
        columns = np.flatnonzero(var["feature_types"] == kind)
        name = _TYPES.get(kind) or re.sub(r"\W+", "_", kind.casefold()) or "untyped"
        modalities[name] = as_anndata(matrix[:, columns], list(barcodes), var.iloc[columns].copy())
    return as_mudata(modalities)
