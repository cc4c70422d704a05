# A SingleCellExperiment: its main experiment and each altExp is an assay, and `logcounts` is Seurat's `data`.
# nolint start: object_usage_linter. This folder's files are sourced together.

main_name <- function(sce) {
  c(SingleCellExperiment::mainExpName(sce), "RNA")[1]
}

experiments <- function(sce) {
  c(stats::setNames(list(sce), main_name(sce)), as.list(SingleCellExperiment::altExps(sce)))
}

plain_table <- function(table) {
  list2DF(Filter(function(column) is.atomic(column) && is.null(dim(column)), as.list(table)), nrow(table))
}

describe_sce <- function(sce) {
  cells <- if (is.null(colnames(sce))) as.character(seq_len(ncol(sce))) else make.unique(colnames(sce))
  reductions <- lapply(SingleCellExperiment::reducedDims(sce), function(values) as.matrix(values) + 0)
  list(
    cells = as.list(cells),
    assays = lapply(experiments(sce), describe_experiment, cells),
    metadata = pack_typed(plain_table(SummarizedExperiment::colData(sce))),
    reductions = reductions,
    runs = lapply(S4Vectors::metadata(sce)[["gateforest"]], function(record) {
      c(record, list(cell_arrays = unname(reductions[record$reductions])))
    })
  )
}

describe_experiment <- function(experiment, cells) {
  features <- rownames(experiment)
  rows <- plain_table(SummarizedExperiment::rowData(experiment))
  if (is.null(features)) {
    stop("An experiment in it has no feature names. Set its rownames().")
  }
  if (all(c("Gene Expression", "Antibody Capture") %in% rows[["Type"]])) {
    stop("Its genes and antibodies share a matrix. Run splitAltExps(sce, rowData(sce)$Type) first.")
  }
  matrices <- as.list(SummarizedExperiment::assays(experiment, withDimnames = FALSE))
  names(matrices) <- if (is.null(names(matrices))) "data" else sub("^(logcounts|X)$", "data", names(matrices))
  list(
    features = as.list(features),
    n_cells = length(cells),
    feature_metadata = pack_typed(rows),
    layers = lapply(matrices, function(matrix) {
      list(
        features = as.array(seq_along(features) - 1L), cells = as.list(cells),
        read = block_reader(matrix), lend = function() lend_matrix(matrix)
      )
    })
  )
}

new_sce <- function(assays, cells, reductions) {
  require_package("SingleCellExperiment")
  parts <- lapply(assays, function(assay) {
    part <- SingleCellExperiment::SingleCellExperiment(assay$layers)
    dimnames(part) <- list(unlist(assay$features), unlist(cells))
    set_row_columns(part, unpack_typed(assay$feature_metadata))
  })
  sce <- parts[[1]]
  SingleCellExperiment::mainExpName(sce) <- names(parts)[1]
  SingleCellExperiment::altExps(sce) <- parts[-1]
  SingleCellExperiment::reducedDims(sce) <- reductions
  sce
}

set_row_columns <- function(experiment, columns, stale = NULL) {
  rows <- SummarizedExperiment::rowData(experiment)
  rows <- rows[, !names(rows) %in% unlist(stale), drop = FALSE]
  for (name in names(columns)) {
    rows[[name]] <- columns[[name]]
  }
  SummarizedExperiment::`rowData<-`(experiment, value = rows)
}

write_sce_run <- function(sce, changes) {
  for (name in unlist(changes$stale_columns)) {
    sce[[name]] <- NULL
  }
  sce <- write_sce_importances(add_columns(sce, changes$columns), changes)
  runs <- as.list(S4Vectors::metadata(sce)[["gateforest"]])
  taken <- setdiff(SingleCellExperiment::reducedDimNames(sce), runs[[changes$key]]$reductions)
  reductions <- unused_names(make.names(paste0(changes$key, c(".probabilities", ".roles"))), taken)
  for (i in seq_along(reductions)) {
    SingleCellExperiment::reducedDim(sce, reductions[i]) <- changes$cell_arrays[[i]]
  }
  runs[[changes$key]] <- c(changes$record, list(reductions = reductions))
  S4Vectors::metadata(sce)[["gateforest"]] <- runs
  sce
}

write_sce_importances <- function(sce, changes) {
  updated <- function(experiment, name) {
    packed <- changes$feature_columns[[name]]
    set_row_columns(experiment, if (!is.null(packed)) unpack_table(packed), changes$stale_feature_columns)
  }
  for (name in SingleCellExperiment::altExpNames(sce)) {
    SingleCellExperiment::altExp(sce, name) <- updated(SingleCellExperiment::altExp(sce, name), name)
  }
  updated(sce, main_name(sce))
}
# nolint end
