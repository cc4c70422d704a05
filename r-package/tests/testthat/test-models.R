test_that("a saved object predicts the same labels in a new R process that may not use the network", {
  files <- c(withr::local_tempfile(), withr::local_tempfile())
  saveRDS(classified, files[1])
  printed <- in_new_r(bquote({
    utils::assignInNamespace("uv_get_or_create_env", function(...) stop("a download"), "reticulate")
    library(gateforest)
    stopifnot(!reticulate::py_available())
    reticulate::py_run_string("import sys; sys.addaudithook(lambda e, _: e == 'socket.connect' and 1 / 0)")
    object <- readRDS(.(files[1]))
    saveRDS(PredictCells(object, GetModel(object), key = "again", verbose = FALSE)$again, .(files[2]))
  }), c(RETICULATE_PYTHON = DiagnoseSetup()$python))
  expect_no_match(printed, "Error")
  expect_identical(readRDS(files[2]), classified$celltype)
})

test_that("one model file serves R and Python", {
  files <- c(withr::local_tempfile(), withr::local_tempfile())
  SaveModel(GetModel(classified), files[1])
  reticulate::import("gateforest")$Model$load(files[1])$save(files[2])
  predicted <- PredictCells(simulated, files[2], verbose = FALSE)
  expect_identical(predicted$celltype, classified$celltype)
  expect_identical(FeatureImportance(LoadModel(files[2])), FeatureImportance(classified))
  writeBin(readBin(files[1], "raw", 500), files[2])
  expect_refusal(LoadModel(files[2]), basename(files[2]))
  expect_refusal(PredictCells(simulated, classified), "GetModel")
})

test_that("a model's tables, summary and hierarchy can be read", {
  for (table in unlist(reticulate::import("gateforest")$Model$TABLES)) {
    expect_gt(ncol(ModelTable(classified, table)), 1)
  }
  expect_identical(ModelTable(classified, "splits")$trained, c(TRUE, TRUE))
  expect_refusal(ModelTable(classified, "metric"), "Did you mean 'metrics'")
  expect_output(print(GetModel(classified)), "6 subsets")
  expect_identical(GetHierarchy(classified), lineages())
})

test_that("odd subset names stay text", {
  names <- c("<script>", "=SUM(A1)", "NK/ILC \u00e9", "NA")
  gates <- list("CD14+ CD3-", "CD19+ CD3-", "CD56+ CD3-", "CD3+")
  result <- classify(simulated, BuildHierarchy(setNames(gates, names)))
  model <- LoadModel(SaveModel(GetModel(result), withr::local_tempfile()))
  expect_identical(setdiff(levels(result$celltype), "Unassigned"), names)
  expect_named(SubsetProbabilities(result), names)
  expect_identical(PredictCells(simulated, model, verbose = FALSE)$celltype, result$celltype)
})

# Seurat 4 cannot open an object of Seurat 5, so its counts and results move to a new one.
for_seurat4 <- function(object) {
  counts <- lapply(object@assays, function(assay) {
    values <- attr(assay, "layers")$counts
    names_of <- function(axis) attr(attr(assay, axis), "dimnames")[[1]]
    dimnames(values) <- list(names_of("features"), names_of("cells"))
    values
  })
  moved <- SeuratObject::CreateSeuratObject(counts$RNA)
  moved[["ADT"]] <- SeuratObject::CreateAssayObject(counts$ADT)
  moved@meta.data <- object@meta.data
  moved@misc <- object@misc
  moved@tools <- object@tools
  moved
}

test_that("the models of earlier releases give their stored labels", {
  for (file in c("format1.rds", "format2.rds")) {
    saved <- readRDS(test_path(file))
    if (!has_seurat5) saved$cells <- for_seurat4(saved$cells)
    for (model in list(saved$model, GetModel(saved$cells))) {
      again <- PredictCells(saved$cells, model, key = "again", verbose = FALSE)
      expect_identical(again$again, saved$cells$celltype)
    }
  }
})

test_that("doublets and empty droplets get their status", {
  first <- simulated$batch == "batch1"
  with_droplets <- function(counts) {
    counts <- as.matrix(counts[, first])
    of <- function(type) counts[, which(simulated$truth[first] == type)[1:20]]
    extra <- cbind(of("CD4 naive") + of("Monocyte"), matrix(round(rowMeans(counts) / 200), nrow(counts), 20))
    colnames(extra) <- paste0("droplet", 1:40)
    methods::as(cbind(counts, extra), "CsparseMatrix")
  }
  result <- quietly(classify(with_counts(with_droplets(genes), with_droplets(antibodies), "one")))
  status <- as.character(result$celltype_status[paste0("droplet", 1:40)])
  expect_gt(mean(status[1:20] == "doublet"), 0.8)
  expect_setequal(status[21:40], "low quality")
})
