#' Edit a hierarchy's subsets
#'
#' Each returns a new hierarchy, so they chain with `|>`.
#'
#' @inheritParams ClassifyCells
#' @param name,names The name of a subset, or of several. Removing one removes all below it.
#' @param gate A gate as text, or as in MMoCHi: `list(pos = , neg = , any_of = , n = )`.
#' @param parent The subset to add below. By default the top.
#' @param ontology A Cell Ontology id.
#' @param other The hierarchy whose subsets are to go below `under`.
#' @param under The name of a subset.
#' @param replace Whether the subsets that `under` already has may be replaced.
#' @return A hierarchy. That of `BranchHierarchy()` has the subsets below `name` alone.
#' @examplesIf DiagnoseSetup()$ok
#' lineages <- BuildHierarchy() |>
#'   AddSubset("B", "CD19+ CD3-") |>
#'   AddSubset("T", list(pos = "CD3", neg = "CD19"))
#' GraftHierarchy(lineages, BranchHierarchy(ExampleHierarchy(), "T"), under = "T") |>
#'   SetGate("Treg", "CD25+ CD127- rna:FOXP3+") |>
#'   RemoveSubsets("CD8 T")
#' @export
AddSubset <- function(hierarchy, name, gate = NULL, parent = NULL, ontology = NULL) {
  check_string(name)
  check_strings(parent = parent, ontology = ontology)
  edit_hierarchy(
    hierarchy, "add_subset",
    name = name, gate = as_plain(gate), parent = parent, ontology = ontology
  )
}

#' @rdname AddSubset
#' @export
SetGate <- function(hierarchy, name, gate) {
  check_string(name)
  edit_hierarchy(hierarchy, "set_gate", name = name, gate = as_plain(gate))
}

#' @rdname AddSubset
#' @export
RemoveSubsets <- function(hierarchy, names) {
  check_argument(is.character(names) && !anyNA(names), "names", "the names of subsets")
  edit_hierarchy(hierarchy, "remove_subsets", names = as.list(unname(names)))
}

#' @rdname AddSubset
#' @export
GraftHierarchy <- function(hierarchy, other, under, replace = FALSE) {
  check_string(under)
  check_flag(replace)
  new_hierarchy(call_core(
    "graft_hierarchy",
    hierarchy = pack_hierarchy(hierarchy), other = pack_hierarchy(other), under = under, replace = replace
  ))
}

#' @rdname AddSubset
#' @export
BranchHierarchy <- function(hierarchy, name) {
  check_string(name)
  edit_hierarchy(hierarchy, "branch", name = name)
}
