barcodes <- function(suffix) {
  bases <- c("A", "C", "G", "T")
  letters <- withr::with_seed(1, replicate(800, paste(sample(bases, 16, TRUE), collapse = "")))
  paste0(letters, suffix)
}

renamed <- function(names, batch = "project") {
  with_counts(`colnames<-`(genes, names), `colnames<-`(antibodies, names), batch)
}

batches_of <- function(object) {
  unique(ModelTable(quietly(classify(object)), "gate_counts")$batch)
}

test_that("the libraries of cellranger aggr are batches, and so is a column in any spelling", {
  expect_same_labels(classify(renamed(barcodes(paste0("-", as.integer(factor(simulated$batch)))))))
  object <- with_counts(genes, antibodies, "project")
  object$BATCH <- simulated$batch
  expect_same_labels(classify(object))
})

test_that("wells that Seurat cut from split-pool names are pooled", {
  wells <- sprintf("%02d", seq_len(800) %% 96 + 1)
  expect_identical(batches_of(renamed(sprintf("%s_%02d_07__s1", wells, seq_len(800) %/% 96), wells)), "all")
})

test_that("antibodies after the genes are known by their names", {
  both <- rbind(genes, `rownames<-`(antibodies, paste0("Hu.", rownames(antibodies))))
  object <- SeuratObject::CreateSeuratObject(both)
  object$orig.ident <- simulated$batch
  expect_same_labels(classify(object))
})

test_that("a block of zeros is unmeasured, and a sample stained apart is pointed out", {
  second <- seq_len(800) > 400
  joined <- as.matrix(antibodies)
  joined["CD8a", second] <- 0
  quietly(expect_warning(object <- classify(with_protein(counts = joined), batch = FALSE), "'CD8a' is zero"))
  expect_false(any(object$celltype[403:800] == "CD8 T"))
  expect_true(any(object$celltype_status[403:800] == "unmeasured"))

  object <- with_counts(genes, sweep(as.matrix(antibodies), 2, 1 + 7 * second, "*"), "one")
  object$day <- ifelse(second, "late", "early")
  quietly(expect_warning(classify(object), "in the column 'day'"))
})

test_that("hardly any shared barcode is refused", {
  counts <- as.matrix(antibodies)
  counts[, seq_len(800) %% 100 != 0] <- NA
  expect_refusal(classify(with_protein(counts = counts)), "barcodes")
})

test_that("RunWNN() uses the batch of the run", {
  object <- with_counts(genes, antibodies, "project")
  object$donor <- simulated$batch
  object <- classify(object, batch = "donor")
  expect_identical(
    RunWNN(object, verbose = FALSE)$RNA.weight, RunWNN(object, batch = "donor", verbose = FALSE)$RNA.weight
  )
})
