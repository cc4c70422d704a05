#' Which antibodies work
#'
#' Judges each antibody in each batch, by its contrast, its own gene, the rest of the panel, the controls and
#' the other batches. It needs no hierarchy.
#'
#' @inheritParams ClassifyCells
#' @param antibodies What `CheckAntibodies()` returned, or some of its rows. A Seurat object is checked first.
#' @param batch The metadata column that holds the unit of staining. If the object was classified, it is by
#'   default that run's, and else as in [ClassifyCells()].
#' @return `CheckAntibodies()` returns a data frame with a row for each `antibody` and each `batch` whose
#'   panel has it. The `verdict` is `works`, `faint`, `dead`, `no positives` or `suspect`, and `reason` says
#'   why. `contrast` is how many peak widths its positive cells lie above its negative ones. `instead` lists
#'   markers that could stand in for one that does not work. `AntibodyPlot()` returns a ggplot of the
#'   verdicts.
#' @examplesIf DiagnoseSetup()$ok
#' antibodies <- CheckAntibodies(SimulateCells(600))
#' subset(antibodies, verdict != "works")
#' AntibodyPlot(antibodies)
#' @export
CheckAntibodies <- function(object, batch = NULL, rna = NULL, adt = NULL, layer = NULL, input = NULL,
                            verbose = TRUE) {
  unpack_table(call_core(
    "check_antibodies",
    seurat = describe_object(object), inputs = pack_inputs(batch, rna, adt, layer, input),
    progress = progress_callback(verbose)
  ))
}

#' @rdname CheckAntibodies
#' @export
AntibodyPlot <- function(antibodies, batch = NULL) {
  if (!is.data.frame(antibodies)) {
    antibodies <- CheckAntibodies(antibodies, batch, verbose = FALSE)
  }
  found <- unpack_tables(call_core("plot_antibodies", table = pack_table(antibodies)))
  tiles <- found$table
  colours <- as_palette(found$palette)
  tiles$antibody <- top_down(tiles$antibody)
  tiles$batch <- factor(tiles$batch, found$batches$batch)
  tiles$verdict <- factor(tiles$verdict, names(colours))
  plot <- ggplot(tiles, aes(.data$batch, .data$antibody, fill = .data$verdict)) +
    geom_tile(colour = "white", linewidth = 0.4, show.legend = TRUE) +
    facet_wrap("panel", nrow = 1, scales = "free_y") +
    scale_fill_manual(NULL, values = colours, drop = FALSE) +
    scale_x_discrete(NULL, labels = shortened, drop = FALSE) +
    scale_y_discrete(NULL, labels = shortened) +
    plot_theme(slanted = TRUE) +
    theme(axis.line = element_blank(), axis.ticks = element_blank(), strip.text = element_blank())
  panel_width <- left_margin(tiles$antibody, tiles$batch) + 0.22 * nlevels(tiles$batch) + 0.3
  height <- line_height * max(found$rows, 5) + 0.8 * width_of(tiles$batch) + 0.4
  sized(plot, max(tiles$panel) * panel_width + 1.3, height)
}

#' Which labels to trust
#'
#' The verdicts on this object's labels, whether [ClassifyCells()] or [PredictCells()] wrote them.
#'
#' @inheritParams RankMarkers
#' @return A data frame with a row for each `subset` and `batch`: `cells`, `verdict`, `reason` and `advice`.
#'   The verdict is `sound`, `doubtful`, or `absent` where the data shows that the subset is not there.
#' @examplesIf DiagnoseSetup()$ok
#' SubsetTrust(ClassifyCells(SimulateCells(600), ExampleHierarchy(), options = list(trees = 20)))
#' @export
SubsetTrust <- function(object, key = NULL) {
  unpack_table(call_view("trust", object, key))
}

#' Suggest edits of the gates
#'
#' Proposes edits, tries each on the data, and keeps those that features outside the gate bear out. An edit
#' drops a term that the data contradicts, replaces a faint or dead antibody, parts two gates that overlap, or
#' adds a missing subset.
#'
#' @inheritParams RankMarkers
#' @inheritParams ClassifyCells
#' @param key The key of the run. By default the only one, else `"celltype"`.
#' @return A list that prints as lines to paste:
#'   * `edits`, the most important first: the `subset`, its new `gate`, about how many `cells` change their
#'     label, the `reason`, and for a new subset its `parent`.
#'   * `apply(n)`, a function that gives the run's hierarchy with the first `n` edits, or by default with all.
#' @examplesIf DiagnoseSetup()$ok
#' \dontrun{
#' suggestions <- SuggestGates(cells)
#' cells <- ClassifyCells(cells, suggestions$apply(1))
#' }
#' @export
SuggestGates <- function(object, key = NULL, threads = NULL, verbose = TRUE) {
  settings <- supplied(threads = as_whole_number(threads))
  found <- call_view("suggest", object, key, settings = settings, progress = progress_callback(verbose))
  edits <- list(edits = unpack_table(found$edits), apply = first_edits(found$hierarchies))
  with_summary(edits, found$text)
}

# Apart from SuggestGates(), so that the function does not hold on to the cells.
first_edits <- function(hierarchies) {
  force(hierarchies)
  function(n = NULL) {
    n <- as_whole_number(n)
    check_argument(is.null(n) || n >= 0, "n", "a whole number from 0")
    new_hierarchy(hierarchies[[min(n + 1, length(hierarchies))]])
  }
}
