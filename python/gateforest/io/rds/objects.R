# What Python needs beside seurat-*.R. A SingleCellExperiment is described as a Seurat object is.
# nolint start: object_usage_linter. This folder's files are sourced together.

# An error crosses to Python as a value, so that R prints nothing.
attempt <- function(name, arguments) {
  run <- function() do.call(name, as.list(arguments), envir = environment(attempt))
  tryCatch(
    list(value = suppressPackageStartupMessages(run())),
    error = function(e) list(error = conditionMessage(e))
  )
}

read_object <- function(path) {
  unreadable <- function(e) stop("It is not a complete file from saveRDS(): ", conditionMessage(e), ".")
  object <- tryCatch(readRDS(path), error = unreadable, warning = unreadable)
  kind <- as.character(class(object))[1]
  if (kind != "seurat") {
    if (!isS4(object)) {
      stop("It holds a ", kind, ", and not a Seurat object or a SingleCellExperiment.")
    }
    require_package(if (kind == "Seurat") "SeuratObject" else attr(class(object), "package"))
  }
  object
}

require_package <- function(name) {
  if (!requireNamespace(name, quietly = TRUE)) {
    stop("It needs the R package ", name, ". Install that in the R at ", R.home(), ".")
  }
}

is_sce <- function(object) {
  !as.character(class(object))[1] %in% c("seurat", "Seurat") && methods::is(object, "SingleCellExperiment")
}

describe <- function(object) {
  if (is_sce(object)) {
    return(describe_sce(object))
  }
  described <- describe_object(object)
  described$metadata <- pack_typed(object@meta.data)
  for (name in names(object@assays)) {
    assay <- object@assays[[name]]
    described$assays[[name]]$feature_metadata <- pack_typed(methods::slot(assay, feature_slot(assay)))
  }
  described$reductions <- lapply(object@reductions, function(reduction) {
    values <- reduction@cell.embeddings
    values[match(rownames(object@meta.data), rownames(values)), , drop = FALSE] + 0
  })
  described
}

# The core has no use for these distinctions, but a user's table keeps them.
pack_typed <- function(table) {
  having <- function(test) as.list(names(table)[vapply(table, test, logical(1))])
  c(pack_table(table), list(integer = having(is.integer), ordered = having(is.ordered)))
}

unpack_typed <- function(packed) {
  table <- unpack_table(packed)
  for (name in unlist(packed$ordered)) {
    table[[name]] <- factor(table[[name]], levels(table[[name]]), ordered = TRUE)
  }
  table
}

add_columns <- function(object, packed) {
  columns <- unpack_typed(packed)
  for (name in names(columns)) {
    if (is_sce(object)) object[[name]] <- columns[[name]] else object@meta.data[[name]] <- columns[[name]]
  }
  object
}

add_run <- function(object, changes) {
  if (is_sce(object)) write_sce_run(object, changes) else write_run(object, changes)
}
# nolint end
