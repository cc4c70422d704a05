#' Keep a trained model
#'
#' A model is plain R data, so `saveRDS()` keeps it too. The file that `SaveModel()` writes is the one that
#' Python's `gf.Model.load()` reads, and the other way round.
#'
#' @inheritParams SubsetProbabilities
#' @param model A model.
#' @param file The path of a model file.
#' @return `GetModel()` and `LoadModel()` return a model, which prints as a summary. `SaveModel()` returns
#'   `file`, invisibly.
#' @seealso [PredictCells()], [ModelTable()]
#' @examplesIf DiagnoseSetup()$ok
#' cells <- ClassifyCells(SimulateCells(600), ExampleHierarchy(), options = list(trees = 20))
#' file <- SaveModel(GetModel(cells), tempfile())
#' LoadModel(file)
#' @export
GetModel <- function(object, key = NULL) {
  check_strings(key = key)
  check_seurat(object)
  runs <- as.list(notes_of(object)[["gateforest"]])
  new_model(runs[[call_core("run_key", runs = runs, key = key)]]$model)
}

#' @rdname GetModel
#' @export
SaveModel <- function(model, file) {
  call_core("save_model", model = pack_model(model), file = as_path(file))
  invisible(file)
}

#' @rdname GetModel
#' @export
LoadModel <- function(file) {
  new_model(call_core("load_model", path = as_path(file)))
}

#' What a model learned
#'
#' @param object A classified Seurat object, or a model.
#' @param table `"trust"` says for each `subset` and `batch` that it trained on whether its labels are
#'   `sound`; [SubsetTrust()] gives that for an object's own cells. The others are `"importances"`,
#'   `"thresholds"`, `"metrics"`, `"splits"`, `"gate_counts"`, `"matches"`, `"landmarks"` and `"review"`.
#' @inheritParams SubsetProbabilities
#' @return A data frame. That of `FeatureImportance()` has `node` (the split), `modality`, `feature` and
#'   `importance`. `GetHierarchy()` returns the hierarchy that the model was trained with.
#' @examplesIf DiagnoseSetup()$ok
#' cells <- ClassifyCells(SimulateCells(600), ExampleHierarchy(), options = list(trees = 20))
#' head(FeatureImportance(cells))
#' ModelTable(cells, "trust")
#' GetHierarchy(cells)
#' @export
ModelTable <- function(object, table, key = NULL) {
  check_string(table)
  unpack_table(call_core("model_table", model = model_of(object, key), table = table))
}

#' @rdname ModelTable
#' @export
FeatureImportance <- function(object, key = NULL) {
  ModelTable(object, "importances", key)
}

#' @rdname ModelTable
#' @export
GetHierarchy <- function(object, key = NULL) {
  new_hierarchy(call_core("model_hierarchy", model = model_of(object, key)))
}

#' @export
print.gateforest_model <- function(x, ...) {
  writeLines(call_core("summary", model = pack_model(x)))
  invisible(x)
}

new_model <- function(form) {
  structure(form, class = "gateforest_model")
}

pack_model <- function(model) {
  check_argument(inherits(model, "gateforest_model"), "model", "a model from GetModel() or LoadModel()")
  unclass(model)
}

model_of <- function(object, key) {
  pack_model(if (inherits(object, "gateforest_model")) object else GetModel(object, key))
}
