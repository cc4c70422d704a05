#' Compare two conditions
#'
#' For each subset: its differential features, its perturbation score and its change in abundance. All tests
#' are between samples, never between cells. With a single sample of a condition nothing is tested. Batches
#' that hold several samples are adjusted for, and a condition that can't be told apart from them is an error.
#'
#' @inheritParams FindPanels
#' @inheritParams ClassifyCells
#' @param group.by A metadata column of labels, by default `"celltype"`. Cells with `NA` are left out.
#' @param condition The metadata column that holds the conditions.
#' @param sample The metadata column that holds the donor, animal or culture. Samples that are in both
#'   conditions are paired.
#' @param conditions The two to compare, the control first. By default the column's two, by level or else
#'   sorted.
#' @param covariates Further metadata columns to adjust for. A number is fitted as a slope, and anything else
#'   as groups.
#' @param of What a subset's abundance is a share of: `"parent"`, which is the default, `"all"` for all cells,
#'   or the name of a subset.
#' @return A list that prints as a summary, with the `conditions`, whether they were `paired`, what was
#'   `adjusted_for`, and:
#'   * `subsets`, with a row for each subset and for each state in each subset: what it is a share `of`, its
#'     `cells`, the mean shares `share_first` and `share_second`, their ratio in log2 as `abundance_change`,
#'     `abundance_p_value`, `abundance_p_adjusted`, and its `trust`, with the batches it is `doubtful_in`. A
#'     leaf also has the `samples` with enough cells, the number of features `tested` and `differential`, and
#'     `perturbation` from 0 to 1.
#'   * `features`: each tested feature's `change`, `p_value` and `p_adjusted`, and whether it is
#'     `explained_by` ambient RNA or a failed antibody.
#'   * `abundance`: each sample's `cells`, `total` and `share` of each subset.
#'   * `pseudobulk`: the summed counts, with a column for each subset and sample.
#'   * `pseudobulk_samples`: what each of those columns is.
#' @examplesIf DiagnoseSetup()$ok
#' cells <- SimulateCells(1800)
#' cells$donor <- rep(1:3, 600)
#' cells$day <- rep(c(0, 3), 900)
#' found <- CompareConditions(cells, "truth", condition = "day", sample = "donor")
#' found
#' AbundancePlot(found)
#' @export
CompareConditions <- function(object, group.by = NULL, condition, sample, conditions = NULL, batch = NULL,
                              rna = NULL, adt = NULL, layer = NULL, input = NULL, verbose = TRUE,
                              covariates = NULL, of = NULL) {
  reticulate::py_require("pylimma") # the core's extra `conditions`
  check_strings(group.by = group.by, of = of)
  check_argument(!missing(condition) && is_string(condition), "condition", "the name of a metadata column")
  check_argument(!missing(sample) && is_string(sample), "sample", "the name of the column of donors")
  found <- call_core(
    "compare_conditions",
    seurat = describe_object(object), groupby = group.by,
    inputs = pack_inputs(batch, rna, adt, layer, input),
    settings = supplied(
      condition = condition, sample = sample, conditions = as_plain(unname(conditions)),
      covariates = as_plain(unname(covariates)), of = of
    ),
    progress = progress_callback(verbose)
  )
  parts <- list(
    conditions = unlist(found$conditions), paired = found$paired,
    adjusted_for = as.character(unlist(found$adjusted_for))
  )
  with_summary(c(lapply(found$tables, unpack_table), parts), found$text)
}
