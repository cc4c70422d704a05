#' Plot a comparison of conditions
#'
#' `AbundancePlot()` shows each sample's shares by condition, with a shape for each batch. `VolcanoPlot()`
#' shows each feature's change and p-value. A doubtful subset says so in its title.
#'
#' @param found What [CompareConditions()] returned.
#' @param subsets The subsets to show. By default all.
#' @param top How many differential features to name in each subset. By default 5.
#' @return A ggplot.
#' @export
AbundancePlot <- function(found, subsets = NULL) {
  parts <- comparison_tables("abundance", found, "abundance", subsets)
  titles <- parts$table$title[match(seq_len(max(parts$table$panel)), parts$table$panel)]
  grid <- grid_of(length(titles), 5)
  batches <- as.character(parts$batches$batch)
  plot <- ggplot(parts$table, aes(.data$x, .data$share)) +
    geom_point(aes(shape = factor(.data$shape), colour = I(.data$colour)), size = 1.4) +
    geom_segment(aes(.data$side - 0.35, xend = .data$side + 0.35, yend = .data$share), parts$means) +
    scale_shape_manual(
      "Batch",
      values = c(16, 17, 15, 18, 1, 2, 0, 5), labels = if (length(batches) > 0) batches else waiver(),
      guide = if (length(batches) > 0) "legend" else "none"
    ) +
    titled_panels(titles, grid[["columns"]]) +
    scale_x_continuous(NULL, 0:1, labels = shortened(found$conditions, 14), limits = c(-0.6, 1.6)) +
    scale_y_continuous("Share of the cells", labels = \(y) sprintf("%g%%", 100 * y), limits = c(0, NA)) +
    plot_theme()
  key <- (length(batches) > 0) * key_width(batches, 8)
  sized(plot, 1.7 * grid[["columns"]] + 0.3 + key, 2 * grid[["rows"]])
}

#' @rdname AbundancePlot
#' @export
VolcanoPlot <- function(found, subsets = NULL, top = NULL) {
  parts <- comparison_tables("volcano", found, "features", subsets, top = as_whole_number(top))
  titles <- parts$table$title[match(seq_len(max(parts$table$panel)), parts$table$panel)]
  grid <- grid_of(length(titles), 4)
  key <- parts$palette
  plot <- ggplot(parts$table, aes(.data$change, .data$height)) +
    geom_point(aes(colour = .data$colour), size = 0.6) +
    geom_segment(aes(xend = .data$change, yend = .data$y), parts$named, colour = muted, linewidth = 0.15) +
    geom_text(
      aes(y = .data$y, label = sprintf(" %s ", .data$text), hjust = as.numeric(.data$change > 0)),
      parts$named,
      size = 2.3
    ) +
    titled_panels(titles, grid[["columns"]]) +
    scale_colour_identity(NULL, guide = "legend", breaks = key$colour, labels = shortened(key$subset)) +
    labs(x = "Change (log2 for counts)", y = "-log10 p") +
    plot_theme()
  sized(plot, 2.5 * grid[["columns"]] + key_width(key$subset, 3) + 0.3, 2.4 * grid[["rows"]] + 0.3)
}

comparison_tables <- function(name, found, table, subsets, ...) {
  is_comparison <- is.list(found) && is.data.frame(found[[table]])
  check_argument(is_comparison, "found", "what CompareConditions() returned")
  unpack_tables(call_core(
    "plot_comparison",
    name = name, table = pack_table(found[[table]]), summary = pack_table(found$subsets),
    conditions = as.list(found$conditions), subsets = as_plain(unname(subsets)), ...
  ))
}
