#' Look for what the hierarchy lacks
#'
#' Clusters the weighted nearest neighbours, and lists the clusters that the hierarchy explains badly, each
#' with its markers and a gate. It finds the neighbours itself, so `RunWNN()` need not have been run.
#'
#' @inheritParams RankMarkers
#' @inheritParams ClassifyCells
#' @param key The key of the run. By default the only one, else `"celltype"`.
#' @param resolution Of the clustering, by default 1. A higher one finds smaller clusters.
#' @param max.cells About how many cells to cluster, by default 12,000. Cells without a leaf are drawn first.
#' @return A list that prints as a summary:
#'   * `findings`, worst first: `finding`, `cells`, `problem`, `unexplained`, `labels`, the `antibodies` and
#'     `genes` that mark it, and a `gate` to add below `parent`, with its `precision`, `recall` and `overlap`
#'     with siblings.
#'   * `markers`: each finding's markers, with their AUROC and means.
#'   * `clusters`: each cell's finding in the object's order, 0 for none, and `NA` if it was not drawn.
#' @examplesIf DiagnoseSetup()$ok
#' hierarchy <- BuildHierarchy(list(Monocyte = "CD14+ CD3-", B = "CD19+ CD3-", T = "CD3+ CD14-"))
#' AuditLabels(ClassifyCells(SimulateCells(600), hierarchy, options = list(trees = 20)))
#' @export
AuditLabels <- function(object, resolution = NULL, max.cells = NULL, key = NULL, seed = NULL,
                        threads = NULL) {
  settings <- supplied(
    resolution = as_plain(resolution), max_cells = as_whole_number(max.cells),
    seed = as_whole_number(seed), threads = as_whole_number(threads)
  )
  found <- call_view("audit", object, key, settings = settings)
  with_summary(c(lapply(found$tables, unpack_table), list(clusters = as.integer(found$clusters))), found$text)
}

with_summary <- function(parts, text) {
  structure(parts, summary = text, class = "gateforest_tables")
}

#' @export
print.gateforest_tables <- function(x, ...) {
  writeLines(attr(x, "summary"))
  invisible(x)
}
