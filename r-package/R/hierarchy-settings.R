#' Edit a hierarchy's settings
#'
#' Each returns a new hierarchy, so they chain with `|>`. `NULL` for `cuts`, `peaks` or `feature` removes the
#' setting.
#'
#' @inheritParams ClassifyCells
#' @param marker A marker as in a gate, such as `"CD4"` or `"rna:CD3D"`.
#' @param cuts Negative up to, positive from, and optionally bright from, on the hierarchy's scale.
#' @param peaks The negative and the positive peak in log(1 + counts), with `NA` for one that is absent.
#' @param feature The name of the feature that `marker` means.
#' @param options A named list of a split's options.
#' @param scale The scale of the protein thresholds: `"registered"`, `"log1p"`, `"cp1k"` or `"asis"`.
#'   No number is converted.
#' @param split The subset whose split this is for. By default thresholds are for every split, and options
#'   for the top one.
#' @param batch The name of the batch that this is for. By default all.
#' @return A hierarchy.
#' @examplesIf DiagnoseSetup()$ok
#' ExampleHierarchy() |>
#'   SetThresholds("CD4", c(1.5, 2.4), split = "T") |>
#'   SetLandmarks("CD25", c(0.8, NA), batch = "batch2") |>
#'   SetMarker("CD3", "CD3-1") |>
#'   SetSplitOptions(list(trees = 300), split = "CD4 T")
#' @export
SetThresholds <- function(hierarchy, marker, cuts, split = NULL, batch = NULL) {
  check_string(marker)
  check_strings(split = split)
  edit_hierarchy(
    hierarchy, "set_thresholds",
    marker = marker, cuts = as_plain(unname(cuts)), split = split, batch = as_batch_name(batch)
  )
}

#' @rdname SetThresholds
#' @export
SetLandmarks <- function(hierarchy, marker, peaks, batch = NULL) {
  check_string(marker)
  edit_hierarchy(
    hierarchy, "set_landmarks",
    marker = marker, peaks = as_plain(unname(peaks)), batch = as_batch_name(batch)
  )
}

#' @rdname SetThresholds
#' @export
SetMarker <- function(hierarchy, marker, feature, batch = NULL) {
  check_string(marker)
  check_strings(feature = feature)
  edit_hierarchy(hierarchy, "set_marker", marker = marker, feature = feature, batch = as_batch_name(batch))
}

#' @rdname SetThresholds
#' @export
SetSplitOptions <- function(hierarchy, options, split = NULL) {
  check_argument(length(options) > 0, "options", "a named list")
  check_strings(split = split)
  edit_hierarchy(hierarchy, "set_options", options = as_named(options), split = split)
}

#' @rdname SetThresholds
#' @export
SetThresholdScale <- function(hierarchy, scale) {
  check_string(scale)
  edit_hierarchy(hierarchy, "set_scale", scale = scale)
}

#' Take thresholds from MMoCHi
#'
#' @inheritParams ClassifyCells
#' @param file The path of MMoCHi's thresholds CSV file.
#' @param scale The scale on which its protein thresholds were set: `"registered"`, `"cp1k"`, `"log1p"` or
#'   `"asis"`.
#' @param splits For each of its classification names, the subset that it divides, or `"All"`, as a named
#'   vector.
#' @param genes The markers without `_gex` that were genes, or `character()` if none was.
#' @return The hierarchy, with those thresholds.
#' @examplesIf DiagnoseSetup()$ok
#' file <- tempfile(fileext = ".csv")
#' writeLines(c("marker,name,batch,minimum,maximum,interactive", "CD3,,,1.5,2.5,True"), file)
#' ImportThresholds(ExampleHierarchy(), file, scale = "registered")
#' @export
ImportThresholds <- function(hierarchy, file, scale = NULL, splits = NULL, genes = NULL) {
  check_strings(scale = scale)
  edit_hierarchy(
    hierarchy, "import_thresholds",
    table = as_path(file), scale = scale, splits = as_named(splits),
    genes = if (!is.null(genes)) as.list(as.character(genes))
  )
}

as_batch_name <- function(batch) {
  check_argument(is.null(batch) || (length(batch) == 1 && !is.na(batch)), "batch", "the name of one batch")
  as_plain(unname(batch))
}
