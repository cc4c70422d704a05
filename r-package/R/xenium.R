# The core's extra `xenium` in pyproject.toml.
xenium_libraries <- c("imagecodecs", "pyarrow", "shapely", "tifffile")

#' Read a Xenium output folder
#'
#' Drops the control probes, and measures the outlines of cells and nuclei and the DAPI within the nuclei.
#'
#' @param folder The folder with `cell_feature_matrix.h5` and the cell table.
#' @param outlines Whether to measure the outlines, which needs the Python libraries imagecodecs, pyarrow,
#'   shapely and tifffile. Without outlines, the areas are those of the cell table.
#' @param image Whether to measure DAPI in the folder's image, or the path of a TIFF with the same origin.
#' @param pixel.size Of the image, in micrometres. By default as the image or `experiment.xenium` states it.
#' @param fov The name of the field of view. Give each section its own if they are to be merged.
#' @return A Seurat object with the genes in the assay `Xenium`, the cell table in its metadata, and the
#'   centroids in a field of view, for `Seurat::ImageDimPlot()`. The assay `morphology` has
#'   `cell-area`, `nucleus-area`, `cell-circularity`, `nucleus-circularity` and `nucleus-dapi`, with `NA`
#'   where the folder lacks the file or the cell a nucleus.
#' @examplesIf DiagnoseSetup()$ok
#' \dontrun{
#' section <- ClassifyCells(ImportXenium("output-XETG00001"), "brain.yaml")
#' Seurat::ImageDimPlot(section, group.by = "celltype", cols = SubsetColours(section))
#' }
#' @export
ImportXenium <- function(folder, outlines = TRUE, image = TRUE, pixel.size = NULL, fov = "fov") {
  check_flag(outlines)
  check_string(fov)
  if (outlines) {
    reticulate::py_require(xenium_libraries)
  }
  data <- call_core(
    "import_xenium",
    folder = as_path(folder), outlines = outlines, pixel_size = pixel.size,
    image = if (isTRUE(image) || isFALSE(image)) image else as_path(image)
  )
  cells <- unlist(data$cells)
  counts <- lapply(data$counts, function(modality) {
    structure(modality$counts, Dimnames = list(seurat_feature_names(unlist(modality$features)), cells))
  })
  metadata <- unpack_table(data$metadata)
  rownames(metadata) <- cells
  object <- SeuratObject::CreateSeuratObject(
    counts$rna,
    project = fov, assay = "Xenium", meta.data = metadata
  )
  if (!is.null(counts$prot)) {
    object[["Protein"]] <- SeuratObject::CreateSeuratObject(counts$prot, assay = "Protein")[["Protein"]]
  }
  centroids <- data.frame(x = metadata$x_centroid, y = metadata$y_centroid, cell = cells)
  object[[fov]] <- SeuratObject::CreateFOV(
    list(centroids = SeuratObject::CreateCentroids(centroids)),
    assay = "Xenium", key = unused_key(object, fov)
  )
  with_modality(object, data$morphology, "morphology", "ImportXenium")
}
