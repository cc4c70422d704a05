# Classifies the example with whichever gateforest is installed, and fails if the labels are poor.
library(gateforest)

managed <- !nzchar(Sys.getenv("RETICULATE_PYTHON"))
if (managed) {
  # Where uv cannot download a Python, reticulate needs to be shown one.
  starter <- function(...) data.frame(path = unname(Sys.which("python3")))
  utils::assignInNamespace("virtualenv_starter", starter, "reticulate")
}
print(DiagnoseSetup())
cells <- ClassifyCells(SimulateCells(), ExampleHierarchy(), verbose = FALSE)
right <- mean(as.character(cells$celltype) == cells$truth)
core <- reticulate::import("gateforest")$`__file__`
cat(sprintf("%.1f%% of the simulated cells are labelled right by %s\n", 100 * right, core))
stopifnot(
  right > 0.8,
  startsWith(normalizePath(core), normalizePath(Sys.getenv("R_LIBS"))),
  isTRUE(reticulate::py_config()$ephemeral) == managed
)
