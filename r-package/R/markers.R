#' Find what tells the subsets apart
#'
#' `RankMarkers()` compares each subset with its siblings, on the features that their forest relies on. The
#' labels were learnt from these same features, so the p-values rank them and are no independent evidence.
#' `BestMarkers()` keeps the features that mark a subset: highest in it, significantly, and twice as high or
#' detected in 10 percentage points more of its cells.
#'
#' @param object A classified Seurat object, or what [InspectCells()] made of it.
#' @param split The parent of the subsets, or `"root"` for the top ones. By default, every split.
#' @param top How many of the most important features to keep: of each split in `RankMarkers()`, where the
#'   default is all, and for each subset in `BestMarkers()`.
#' @param markers What `RankMarkers()` returned.
#' @inheritParams SubsetProbabilities
#' @return A data frame with a row for each subset and feature, the most important first: `node`, `subset`,
#'   `rank`, `modality`, `feature`, `importance`, `in_gate`, `direction`, `auroc`, `log2_fold_change`, `mean`,
#'   `mean_rest`, `detected`, `detected_rest`, `detection_change`, and Wilcoxon's `p_value` and `p_adjusted`.
#' @seealso [MarkerPlot()]
#' @examplesIf DiagnoseSetup()$ok
#' cells <- ClassifyCells(SimulateCells(600), ExampleHierarchy(), options = list(trees = 20))
#' BestMarkers(RankMarkers(cells, "T"), 2)
#' head(SubsetComposition(cells))
#' ConfusionPlot(cells, "truth")
#' @export
RankMarkers <- function(object, split = NULL, top = NULL, key = NULL) {
  check_strings(split = split)
  unpack_table(call_view("rank_markers", object, key, split = split, top = as_count(top)))
}

#' @rdname RankMarkers
#' @export
BestMarkers <- function(markers, top = 5) {
  needed <- c(
    "node", "subset", "modality", "feature", "mean", "auroc", "log2_fold_change", "detection_change",
    "p_adjusted"
  )
  check_argument(is.data.frame(markers) && all(needed %in% names(markers)), "markers", "from RankMarkers()")
  rows <- unpack_table(call_core("best_markers", ranked = pack_table(markers), top = as_count(top)))
  data.frame(markers[rows$position, ], row.names = NULL)
}

#' Each subset's share of its parent in each sample
#'
#' @inheritParams RankMarkers
#' @param sample A metadata column. By default, the run's batches.
#' @param level Go down to this depth of the hierarchy, from 1. By default, to the leaves.
#' @param condition A metadata column that groups the samples.
#' @inheritParams CompareConditions
#' @return A data frame of `sample`, `subset` and what it is a share `of`, its `cells` with those below it,
#'   the `total` of `of`, the `share` and a `colour`. A state has its name in `subset`. These are the shares
#'   of [CompareConditions()].
#' @seealso [CompositionPlot()]
#' @export
SubsetComposition <- function(object, sample = NULL, level = NULL, key = NULL, condition = NULL, of = NULL) {
  check_strings(sample = sample, condition = condition, of = of)
  level <- as_whole_number(level)
  unpack_table(call_view(
    "composition", object, key,
    sample = sample, level = level, condition = condition, of = of
  ))
}

as_count <- function(top) {
  top <- as_whole_number(top)
  check_argument(is.null(top) || top >= 1, "top", "at least 1")
  top
}
