#' Fit a preset to a panel
#'
#' Cuts a preset, or any other hierarchy, down to the markers that work in the object. Each `first()` takes
#' its first term that works, the clearer of two clones is chosen, and subsets that can't be told apart or
#' have no cells are left out. [ClassifyCells()] does this to a preset by itself.
#'
#' @inheritParams ClassifyCells
#' @param hierarchy `"pbmc"`, `"t-cells"` or `"bone-marrow"`, a hierarchy, or the path of its YAML file.
#' @return An ordinary hierarchy, to print, edit and save. Comments at the top of its text say what changed.
#' @examplesIf DiagnoseSetup()$ok
#' AdaptHierarchy(SimulateCells(600), "pbmc")
#' @export
AdaptHierarchy <- function(object, hierarchy, batch = NULL,
                           rna = NULL, adt = NULL, layer = NULL, input = NULL, verbose = TRUE) {
  new_hierarchy(call_core(
    "adapt_hierarchy",
    seurat = describe_object(object),
    hierarchy = pack_hierarchy(hierarchy),
    inputs = pack_inputs(batch, rna, adt, layer, input),
    progress = progress_callback(verbose)
  ))
}
