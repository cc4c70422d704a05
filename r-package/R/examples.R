#' Simulated CITE-seq, and a hierarchy for it
#'
#' Raw counts of eight blood cell types, with count noise, antibody background and shifts between batches.
#' They equal those of Python's `gf.datasets.simulate()`.
#'
#' @param cells The number of cells. By default 3,000.
#' @param seed The same seed gives the same data. By default 0.
#' @param batches The number of batches. By default 2.
#' @return `SimulateCells()` returns a Seurat object with the assays `RNA` and `ADT`, each cell's batch in
#'   `batch` and `orig.ident`, and its type in `truth`. `ExampleHierarchy()` returns a hierarchy whose leaves
#'   are those types. It also suits 10x Genomics' PBMC panels.
#' @examplesIf DiagnoseSetup()$ok
#' table(SimulateCells(500)$truth)
#' ExampleHierarchy()
#' @export
SimulateCells <- function(cells = NULL, seed = NULL, batches = NULL) {
  data <- call_core(
    "example_cells",
    cells = as_whole_number(cells), seed = as_whole_number(seed), batches = as_whole_number(batches)
  )
  counts <- lapply(data[c("rna", "prot")], function(modality) {
    structure(modality$counts, Dimnames = list(seurat_feature_names(modality$features), data$cells))
  })
  metadata <- unpack_table(data$metadata)
  rownames(metadata) <- data$cells
  object <- SeuratObject::CreateSeuratObject(counts$rna, project = "simulated", meta.data = metadata)
  object[["ADT"]] <- SeuratObject::CreateSeuratObject(counts$prot, assay = "ADT")[["ADT"]]
  object$orig.ident <- metadata$batch
  object
}

#' @rdname SimulateCells
#' @export
ExampleHierarchy <- function() {
  new_hierarchy(call_core("example_hierarchy"))
}
