test_that("a run writes every result, and changes nothing else", {
  suffixes <- c("", "_prob", "_status", "_best", "_l1", "_l2", "_gated")
  expect_named(results_of(classified), paste0("celltype", suffixes))
  expect_identical(levels(classified$celltype_best)[1:5], c("Monocyte", "B", "NK", "CD4 T", "CD8 T"))
  expect_accurate(classified, least = 0.95)
  expect_identical(classified@meta.data[names(simulated@meta.data)], simulated@meta.data)
  expect_identical(counts_of(classified, "RNA"), genes)
  expect_identical(counts_of(classified, "ADT"), antibodies)
  expect_true(methods::validObject(classified, complete = TRUE))
})

test_that("importances are in a table and in the feature metadata", {
  importances <- FeatureImportance(classified)
  expect_named(importances, c("node", "modality", "feature", "importance"))
  cd4 <- with(importances, importance[node == "T" & modality == "prot" & feature == "CD4"])
  expect_gt(cd4, 0.02)
  expect_equal(classified[["ADT"]][[]]["CD4", "celltype_importance_T"], cd4)
})

test_that("R and Python give identical results, as do one thread and two", {
  gf <- reticulate::import("gateforest", convert = FALSE)
  data <- gf$datasets$simulate(800L)
  file <- WriteHierarchy(lineages(), withr::local_tempfile(fileext = ".yaml"))
  gf$tl$classify(data, file, seed = 3L, trees = 20L, threads = 1L, verbose = FALSE)
  from_python <- function(name) reticulate::py_to_r(data$obs[name]$tolist())
  result <- classify(simulated, file, seed = 3, threads = 2)
  for (name in setdiff(names(results_of(result)), "celltype_prob")) {
    expect_identical(as.character(result@meta.data[[name]]), from_python(name))
  }
  expect_equal(unname(result$celltype_prob), from_python("celltype_prob"), tolerance = 0)
  expect_false(identical(result$celltype_prob, classified$celltype_prob))
})

test_that("R's random state is left alone", {
  withr::local_seed(1)
  before <- .Random.seed
  classify(SimulateCells(800))
  expect_identical(.Random.seed, before)
})

test_that("probabilities and roles follow the cells through subset() and RenameCells()", {
  probabilities <- SubsetProbabilities(classified)
  b_cells <- classified$celltype == "B"
  expect_equal(probabilities$B[b_cells], unname(classified$celltype_prob[b_cells]), tolerance = 1e-6)
  kept <- colnames(classified)[seq(2, 800, by = 7)]
  part <- subset(classified, cells = kept, features = c(rownames(genes)[1:20], "CD4", "CD3"))
  part <- SeuratObject::RenameCells(part, new.names = rev(kept))
  expect_identical(rownames(CellRoles(part)), rev(kept))
  expect_identical(as.list(SubsetProbabilities(part)), as.list(probabilities[kept, ]))
  expect_identical(as.list(CellRoles(part)), as.list(CellRoles(classified)[kept, ]))
  part[["celltype.roles"]] <- NULL
  expect_refusal(CellRoles(part), "removed")
  expect_refusal(CellRoles(simulated), "no gateforest run")
})

test_that("a rerun with a smaller hierarchy leaves nothing stale, and spares other keys", {
  flat <- RemoveSubsets(lineages(), c("CD4 T", "CD8 T"))
  both <- classify(classified, flat, key = "coarse type")
  expect_same_labels(both)
  expect_named(SubsetProbabilities(both, "coarse type"), c("Monocyte", "B", "NK", "T"))
  again <- classify(both, flat)
  expect_false("celltype_l2" %in% names(again@meta.data))
  expect_false("celltype_importance_T" %in% names(again[["ADT"]][[]]))
  expect_setequal(names(again@reductions), names(both@reductions))
  expect_true(methods::validObject(again, complete = TRUE))
})

test_that("the user's own annotation is replaced only when asked", {
  annotated <- simulated
  annotated$celltype <- "mine"
  expect_refusal(classify(annotated), "`key`")
  expect_same_labels(classify(annotated, overwrite = TRUE))
  edited <- classified
  edited$celltype[edited$celltype == "NK"] <- "B"
  expect_refusal(classify(edited), "`key`")
})

test_that("given labels train in place of gates, and an external hold-out trains nothing", {
  object <- simulated
  object$held <- seq_len(800) %% 4 == 0
  swapped <- chartr("48", "84", lineage)
  object$given <- replace(swapped, 1:100, NA)
  expect_warning(result <- classify(object, labels = "given", external = "held"), "Check the labels")
  expect_gt(mean(result$celltype == swapped), 0.9)
  roles <- CellRoles(result)[[1]]
  expect_match(as.character(roles[object$held]), "external")
  scores <- ScoreLabels(result, "given")
  called_b <- result$celltype == "B" & !is.na(object$given)
  expect_equal(scores$precision[scores$subset == "B"], mean(object$given[called_b] == "B"))
})

test_that("a branch reruns alone, and options limit what is learned", {
  rerun <- classify(classified, branch = "T", options = list(modalities = "rna"))
  expect_identical(rerun$celltype_l1, classified$celltype_l1)
  importances <- FeatureImportance(rerun)
  expect_setequal(importances$modality[importances$node == "T"], "rna")
  expect_setequal(importances$modality[importances$node != "T"], c("rna", "prot"))
})

test_that("bad arguments are named", {
  expect_refusal(classify(genes), "must be a Seurat object")
  expect_refusal(classify(simulated, 1), "`hierarchy`")
  expect_refusal(classify(simulated, batch = "bacth"), "Did you mean 'batch'")
  expect_refusal(classify(simulated, batch = NA), "`batch`")
  expect_refusal(classify(simulated, seed = 0.5), "`seed`")
  expect_refusal(classify(simulated, key = NA_character_), "`key`")
  expect_refusal(classify(simulated, layer = c("counts", "data")), "`layer`")
  expect_refusal(classify(simulated, options = list(tres = 5)), "Did you mean 'trees'")
  expect_refusal(classify(simulated, options = list(trees = 5)), "twice")
  expect_refusal(classify(simulated, BuildHierarchy(list(B = "CD199+", T = "CD3+"))), "CD19")
})
