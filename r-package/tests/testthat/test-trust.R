dead_cd3 <- function() {
  counts <- antibodies
  counts[grep("^CD3\\b", rownames(counts)), ] <- withr::with_seed(1, rpois(ncol(counts), 4))
  cells <- simulated
  suppressWarnings(cells[["ADT"]] <- SeuratObject::CreateAssayObject(counts))
  cells
}

test_that("a dead antibody is named, plotted and replaced by an edit that R can run", {
  cells <- dead_cd3()
  found <- CheckAntibodies(cells, verbose = FALSE)
  expect_named(found, c("antibody", "batch", "verdict", "contrast", "reason", "instead"))
  expect_match(found$antibody[found$verdict == "dead"], "^CD3\\b")
  expect_equal(nrow(ggplot2::layer_data(AntibodyPlot(found))), nrow(found))

  hierarchy <- BuildHierarchy(list(T = "CD3+ CD19-", B = "CD19+", Monocyte = "CD14+", NK = "CD56+"))
  cells <- quietly(classify(cells, hierarchy))
  trust <- SubsetTrust(cells)
  expect_setequal(trust$verdict[trust$subset == "T"], "doubtful")
  suggestions <- SuggestGates(cells, verbose = FALSE)
  expect_equal(as.character(suggestions$apply(0)), as.character(hierarchy))
  eval(str2lang(sub(".*instead: ", "", trust$advice[trust$subset == "T"][1])))
  expect_equal(as.character(suggestions$apply(1)), as.character(hierarchy))
  expect_match(as.character(hierarchy), suggestions$edits$gate[1], fixed = TRUE)
})
