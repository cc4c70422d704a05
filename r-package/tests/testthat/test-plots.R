delayedAssign("run", InspectCells(classified))
delayedAssign("check", CheckHierarchy(simulated, lineages(), verbose = FALSE))

# What the first layer of that kind draws.
drawn <- function(plot, geom) {
  withr::local_pdf(NULL)
  built <- ggplot2::ggplot_build(plot)
  ggplot2::ggplot_gtable(built)
  built$data[[Position(function(layer) inherits(layer$geom, geom), plot$layers)]]
}

test_that("a check counts what the top split of a run gates, and reports what it can't match", {
  expect_true(check$ok)
  expect_output(print(check), "costliest term")
  top <- function(counts) subset(counts, node == "root")$gated
  expect_identical(top(check$gate_counts), top(ModelTable(classified, "gate_counts")))
  wrong <- CheckHierarchy(simulated, SetGate(lineages(), "B", "CD190+"), verbose = FALSE)
  expect_false(wrong$ok)
  expect_match(toString(wrong$matches$problem), "CD190")
  expect_refusal(RankMarkers(check), "a check has none")
})

test_that("a check is read again once the core has let go of it", {
  copy <- unserialize(serialize(check, NULL))
  close_view(attr(copy, "view"))
  expect_equal(GateCountPlot(copy)$data$gated, check$gate_counts$gated)
})

test_that("a run is read as it was classified", {
  object <- with_protein(counts = antibodies, name = "stains")
  object$day <- paste("day", as.integer(factor(object$batch)))
  object$orig.ident <- "all"
  object <- classify(object, batch = "day", adt = "stains")
  expect_identical(GateCountPlot(object)$data$gated, GateCountPlot(run)$data$gated)
  counts <- SubsetComposition(object, level = 1)
  expect_equal(counts$cells, c(table(object$day, object$celltype_l1)[cbind(counts$sample, counts$subset)]))
  if (has_seurat5) {
    object <- simulated
    object[["ADT"]] <- split(object[["ADT"]], paste0("well", as.integer(factor(object$batch))))
    object <- classify(object)
    object[["ADT"]] <- SeuratObject::JoinLayers(object[["ADT"]])
    expect_setequal(SubsetComposition(object)$sample, c("well1", "well2"))
  }
})

test_that("plots of the gates draw the core's numbers in the subsets' colours", {
  colours <- SubsetColours(classified)
  expect_identical(SubsetColours(check), colours)
  expect_contains(names(colours), levels(classified$celltype))
  expect_identical(as.vector(drawn(HierarchyPlot(run), "GeomPoint")$colour[-1]), unname(head(colours, -1)))
  expect_identical(drawn(GateCountPlot(check), "GeomText")$label, as.character(check$gate_counts$gated))
  cuts <- subset(check$thresholds, node == "T")
  expect_setequal(drawn(ThresholdPlot(check, "T"), "GeomSegment")$x, c(cuts$negative, cuts$positive))
  points <- drawn(GatePlot(check, "T", x = "CD4", y = "CD8a"), "GeomPoint")
  expect_identical(
    sum(points$colour == colours[["CD8 T"]]), sum(subset(check$gate_counts, subset == "CD8 T")$gated)
  )
  expect_gt(mean(points$y[points$colour == colours[["CD8 T"]]]), 2.5)
  expect_length(unique(drawn(GatePlot(run, color = "density"), "GeomPoint")$PANEL), 3)
  dots <- ExpressionPlot(run, c("CD19", "CD3"))
  expect_identical(
    as.character(dots$data$subset[which.max(drawn(dots, "GeomPoint")$size[c(TRUE, FALSE)]) * 2]), "B"
  )
})

test_that("registration is drawn with or without a run, for one antibody or all", {
  landmarks <- drawn(suppressMessages(RegistrationPlot(simulated, "CD3")), "GeomPoint")
  expect_equal(landmarks$x[landmarks$PANEL == 2], c(1, 3, 1, 3))
  expect_length(drawn(RegistrationPlot(run, "all"), "GeomText")$label, nrow(antibodies))
})

test_that("plots of the labels agree with the object", {
  cross <- table(classified$truth, classified$celltype)
  expect_identical(
    sort(as.integer(drawn(ConfusionPlot(run, "truth"), "GeomText")$label)), sort(cross[cross > 0])
  )
  expect_length(unique(drawn(CalibrationPlot(run), "GeomPoint")$PANEL), 2)
  expect_equal(
    max(drawn(ImportancePlot(GetModel(classified)), "GeomCol")$x),
    max(FeatureImportance(classified)$importance)
  )
  bars <- drawn(CompositionPlot(run, level = 1), "GeomTile")
  expect_setequal(bars$fill, SubsetColours(run)[as.character(classified$celltype_l1)])
  best <- BestMarkers(RankMarkers(run, "T"), 3)
  expect_match(best$feature[best$subset == "CD8 T"], "CD8", all = FALSE)
  plot <- MarkerPlot(run, "T", top = 3)
  expect_identical(nrow(drawn(plot, "GeomPoint")), 2L * nrow(best))
  expect_gt(
    file.size(SavePlot(plot + ggplot2::labs(title = "Mine"), withr::local_tempfile(fileext = ".pdf"))), 0
  )
})

test_that("mistakes in a plot's arguments are named", {
  expect_refusal(GatePlot(run, x = "CD4"), "both")
  expect_refusal(GatePlot(run, "TT"), "TT")
  expect_refusal(ThresholdPlot(run, marker = "CD99"), "no thresholds for 'CD99'")
  expect_refusal(ConfusionPlot(run, "truht"), "truth")
  expect_refusal(HierarchyPlot(simulated), "no gateforest run")
  expect_refusal(ImportancePlot(run, top = 0), "at least 1")
})

test_that("the report is written for a model that the object has no labels from", {
  file <- WriteReport(simulated, withr::local_tempfile(fileext = ".html"), GetModel(classified))
  expect_match(readLines(file), "800 cells in 2 batches", all = FALSE)
  expect_refusal(WriteReport(classified, "cells.rds"), "must end in .html")
})
