# Values and cells that are hard in themselves, whatever the layout.

test_that("normalised antibodies are used as they are", {
  logged <- log1p(as.matrix(antibodies))
  clr <- sweep(logged, 2, colMeans(logged))
  for (values in list(logged, clr, replace(clr * 5, 1, -60))) {
    messages <- capture_messages(result <- quietly(classify(with_protein(data = values), verbose = TRUE)))
    expect_match(messages, "antibodies from 'ADT', layer 'data', as normalised", all = FALSE)
    expect_accurate(result)
  }
})

test_that("log-normalised genes are not logged twice", {
  object <- simulated
  object@assays$RNA <- new_assay(data = log1p(t(t(as.matrix(genes)) / Matrix::colSums(genes)) * 1e4))
  gate <- BuildHierarchy(list(High = "rna:LYZ > 4", Low = "rna:LYZ <= 4"), options = list(method = "gate"))
  high <- unname(log1p(genes["LYZ", ] / Matrix::colSums(genes) * 1e4) > 4)
  expect_identical(unname(classify(object, gate)$celltype == "High"), high)
  expect_true(any(high) && !all(high))
})

test_that("corrected counts without their negative peak are treated as counts", {
  counts <- as.matrix(antibodies)
  corrected <- pmax(counts - apply(counts, 1, stats::quantile, 0.2), 0) * 0.93
  expect_accurate(quietly(classify(with_protein(counts = corrected))))
  expect_refusal(classify(with_protein(data = corrected)), "`input`")
  expect_accurate(quietly(classify(with_protein(data = corrected), input = c(adt = "counts"))))
})

test_that("cells without counts are Unassigned, and doublets get no confident leaf", {
  monocytes <- which(lineage == "Monocyte")[1:20]
  doublets <- which(lineage == "CD4 T")[1:20]
  empty <- which(lineage == "B")[1:3]
  spoil <- function(counts) {
    counts[, doublets] <- counts[, doublets] + counts[, monocytes]
    counts[, empty] <- 0
    counts
  }
  result <- classify(with_counts(spoil(genes), spoil(antibodies)))
  expect_identical(as.character(result$celltype[empty]), rep("Unassigned", 3))
  expect_identical(unname(result$celltype_prob[empty]), rep(NA_real_, 3))
  expect_lte(mean(result$celltype_status[doublets] == "leaf"), 0.3)
})

test_that("sex, mitochondrial and V(D)J genes are left out unless a gate names them", {
  nuisance <- c("XIST", "MT-CO1", "TRBV7-2")
  telling <- genes[!rownames(genes) %in% nuisance, ]
  telling <- rbind(telling, matrix(20 * (lineage == "B"), 3, 800, byrow = TRUE, dimnames = list(nuisance)))
  hierarchy <- BuildHierarchy(list(B = "CD19+ rna:XIST+", T = "CD3+ CD19-"))
  features <- FeatureImportance(quietly(classify(with_counts(telling, antibodies), hierarchy)))$feature
  expect_identical(intersect(nuisance, features), "XIST")
})

test_that("a batch of one cell borrows from the others, and says so", {
  object <- simulated
  object$donor <- replace(as.character(object$batch), 1, "lonely")
  run <- evaluate_promise(classify(object, batch = "donor", verbose = TRUE))
  expect_match(c(run$messages, run$warnings), "lonely", all = FALSE)
  expect_accurate(run$result)
})

test_that("protein alone, RNA alone and two antibodies work", {
  expect_accurate(classify(simulated, rna = FALSE))
  by_genes <- BuildHierarchy(list(Monocyte = "LYZ+ MS4A1-", B = "MS4A1+ LYZ-"))
  expect_accurate(quietly(classify(simulated, by_genes, adt = FALSE)), lineage %in% c("Monocyte", "B"), 0.8)
  two <- with_protein(counts = antibodies[c("CD14", "CD19"), ])
  by_two <- BuildHierarchy(list(Monocyte = "CD14+ CD19-", B = "CD19+ CD14-"))
  expect_accurate(quietly(classify(two, by_two)), lineage %in% c("Monocyte", "B"))
})

test_that("30 cells get no wrong label, or are refused with the numbers", {
  few <- subset(simulated, cells = colnames(simulated)[1:30])
  result <- tryCatch(quietly(classify(few)), gateforest_error = conditionMessage)
  if (is.character(result)) {
    expect_match(result, "30 cells")
  } else {
    expect_lte(sum(result$celltype_status == "leaf" & result$celltype != lineage[1:30]), 2)
  }
})

test_that("cells in two sibling gates train neither, and the overlap is reported", {
  overlapping <- BuildHierarchy(list(T = "CD3+", CD8 = "CD8a+ | CD19+", Monocyte = "CD14+"))
  run <- evaluate_promise(classify(simulated, overlapping, verbose = TRUE))
  expect_match(c(run$messages, run$warnings), "overlap|more than one|both", all = FALSE)
  expect_lt(mean(startsWith(as.character(CellRoles(run$result)[[1]]), "train")[lineage == "CD8 T"]), 0.1)
})

test_that("metadata gates see NA as unknown, in every type of column", {
  object <- simulated
  flag <- rep(c(TRUE, FALSE, NA, TRUE), 200)
  object$number <- as.integer(flag)
  object$text <- ifelse(flag, "NA", "no")
  object@meta.data$nested <- as.list(flag)
  gates <- list(Yes = 'meta:number > 0 | meta:text == "NA"', No = 'meta:number < 1 | meta:text != "NA"')
  result <- quietly(classify(object, BuildHierarchy(gates, options = list(method = "gate"))))
  expect_identical(as.character(result$celltype), rep(c("Yes", "No", "Unassigned", "Yes"), 200))
})

test_that("tables of every type cross to Python and back", {
  tables <- reticulate::import("gateforest.io.seurat.tables", convert = FALSE)
  withr::local_seed(1)
  for (rows in c(0, 1, 2, 50)) {
    draw <- function(...) sample(c(..., NA), rows, replace = TRUE)
    table <- data.frame(
      number = draw(0.5, -Inf), flag = draw(TRUE, FALSE),
      kind = factor(draw("NA", "\u00e9"), c("\u00e9", "x", "NA"))
    )
    back <- tables$pack_table(tables$unpack_table(pack_table(table)))
    expect_identical(unpack_table(reticulate::py_to_r(back)), table)
  }
})
