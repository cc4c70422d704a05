# Plots of cell counts: down the hierarchy, by gate and batch, and by sample.

#' @rdname GatePlot
#' @export
HierarchyPlot <- function(object, key = NULL) {
  found <- if (is_hierarchy(object)) {
    unpack_tables(call_core("plot_tree", hierarchy = pack_hierarchy(object)))
  } else {
    plot_tables("tree", object, key)
  }
  # An outline, laid out in inches so that nothing collides however many subsets there are.
  tree <- found$table
  tree$name <- c("All cells", shortened(tree$subset[-1]))
  tree$gate <- wrapped(tree$gate, 60)
  heights <- 0.1 + 0.14 * pmax(1, lengths(strsplit(tree$gate, "\n")))
  tree$x <- 0.15 + 0.2 * tree$x
  tree$y <- heights / 2 - cumsum(heights)
  tree[c("parent_x", "parent_y")] <- tree[tree$parent_y + 1, c("x", "y")]
  gate_x <- max(tree$x + 1.15 * vapply(tree$name, width_of, 1)) + 0.35
  end <- gate_x + 0.072 * max(4, nchar(unlist(strsplit(tree$gate, "\n"))))
  counts <- tree_counts(tree, end, found$labelled)
  branch <- function(mapping) geom_segment(mapping, tree[-1, ], colour = "#aaaaaa", linewidth = 0.3)
  plot <- ggplot(tree, aes(y = .data$y)) +
    branch(aes(.data$parent_x, xend = .data$parent_x, yend = .data$parent_y)) +
    branch(aes(.data$parent_x, xend = .data$x, yend = .data$y)) +
    geom_point(aes(.data$x, colour = I(.data$colour)), size = 2.6) +
    geom_text(
      aes(.data$x + 0.11, label = .data$name, fontface = ifelse(.data$leaf, "plain", "bold")),
      hjust = 0, size = 2.8, colour = ink
    ) +
    text_column(gate_x, tree$y, "Gate", tree$gate, 0, muted) +
    counts$layers +
    coord_cartesian(c(0, counts$end), c(-sum(heights), 0.25), expand = FALSE) +
    plot_theme() +
    without_axes()
  sized(plot, counts$end + 0.15, sum(heights) + 0.4)
}

text_column <- function(x, y, title, text, hjust, colour) {
  colours <- c(muted, rep(colour, length(y)))
  annotate(
    "text", x, c(0.12, y), label = c(title, text), hjust = hjust, size = 2.8, colour = colours, lineheight = 1
  )
}

tree_counts <- function(tree, x, labelled) {
  if (all(is.na(tree$cells))) {
    return(list(layers = NULL, end = x))
  }
  columns <- if (labelled) c("In gate" = "gated", Labelled = "cells") else c("In gate" = "cells")
  layers <- lapply(seq_along(columns), function(i) {
    text_column(x + 0.7 * i, tree$y, names(columns)[i], with_commas(tree[[columns[i]]]), 1, ink)
  })
  x <- x + 0.7 * length(columns) + 0.15
  shares <- tree$cells[-1] / max(tree$cells[1], 1)
  ends <- x + 1.5 * shares / max(shares, 1e-9)
  y <- tree$y[-1]
  bars <- list(
    annotate("rect", xmin = x, xmax = ends, ymin = y - 0.07, ymax = y + 0.07, fill = tree$colour[-1]),
    text_column(c(x, ends + 0.05), y, "Share of all cells", percent(shares, 1), 0, muted)
  )
  list(layers = c(layers, bars), end = x + 2)
}

#' @rdname GatePlot
#' @export
GateCountPlot <- function(object, split = NULL, key = NULL) {
  check_strings(split = split)
  counts <- plot_tables("gate_counts", object, key, split = split)$table
  need_rows(counts, "no split has usable gates")
  counts$text <- ifelse(is.na(counts$share), "", with_commas(counts$gated))
  count_heatmap(counts, "batch", "subset", "Share of the parent's cells in the gate")
}

# Colours `share` and prints `text`.
count_heatmap <- function(table, row, column, legend, x = NULL, y = NULL) {
  rows <- top_down(table[[row]])
  columns <- in_order(table[[column]])
  table[c(row, column)] <- list(rows, columns)
  plot <- ggplot(table, aes(.data[[column]], .data[[row]])) +
    geom_tile(aes(fill = .data$share), colour = "white", linewidth = 0.3) +
    geom_text(
      aes(label = .data$text, colour = I(ifelse(!is.na(.data$share) & .data$share > 0.55, "white", ink))),
      size = 2.3
    ) +
    scale_fill_gradientn(
      legend,
      colours = c("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b"), limits = c(0, 1), labels = percent,
      na.value = "white", guide = guide_colourbar(title.position = "top", barwidth = unit(2.2, "in"))
    ) +
    scale_x_discrete(x, labels = shortened) +
    scale_y_discrete(y, labels = shortened) +
    plot_theme(slanted = TRUE) +
    theme(axis.line = element_blank(), axis.ticks = element_blank(), legend.position = "top") +
    room_for_slant(rows, columns)
  width <- max((0.12 + 0.052 * max(3, nchar(table$text))) * nlevels(columns), 2.4)
  sized(plot, left_margin(rows, columns) + width + 0.6, 0.24 * nlevels(rows) + 0.8 * width_of(columns) + 1.3)
}

# The slanted names of the columns may reach further left than the names of the rows.
left_margin <- function(rows, columns) {
  max(width_of(rows), 0.65 * width_of(columns))
}

room_for_slant <- function(rows, columns) {
  theme(plot.margin = margin(0.07, 0.07, 0.07, 0.07 + left_margin(rows, columns) - width_of(rows), "in"))
}

#' @rdname ConfusionPlot
#' @export
CompositionPlot <- function(object, sample = NULL, level = NULL, key = NULL) {
  counts <- SubsetComposition(object, sample, level, key)
  colours <- as_palette(counts[!duplicated(counts$subset), ])
  counts$sample <- top_down(counts$sample)
  counts$subset <- in_order(counts$subset)
  totals <- stats::aggregate(counts["cells"], counts["sample"], sum)
  rows <- max(nrow(totals), min(length(colours), 16))
  plot <- ggplot(counts, aes(.data$share, .data$sample)) +
    geom_col(
      aes(fill = .data$subset),
      position = position_stack(reverse = TRUE), width = 0.82, colour = "white", linewidth = 0.1
    ) +
    geom_text(
      aes(1.01, label = paste(with_commas(.data$cells), "cells")),
      totals, hjust = 0, size = 2.5, colour = muted
    ) +
    scale_fill_manual(NULL, values = colours, labels = shortened) +
    guides(fill = guide_legend(ncol = ceiling(length(colours) / rows))) +
    scale_x_continuous(breaks = 0:4 / 4, labels = percent, expand = expansion(add = c(0, 0.18))) +
    scale_y_discrete(labels = shortened) +
    labs(x = "Share of the sample's cells", y = NULL) +
    plot_theme()
  sized(plot, width_of(totals$sample) + 5 + key_width(names(colours), rows), line_height * rows + 0.7)
}
