# Densities stacked by batch, with thresholds or landmarks on them. The core lays them out.

#' @rdname GatePlot
#' @export
ThresholdPlot <- function(object, split = NULL, marker = NULL, key = NULL) {
  check_strings(split = split, marker = marker)
  found <- plot_tables("thresholds", object, key, split = split, marker = marker)
  first <- found$panels
  parents <- sub("^All cells$", "all cells", shortened(first$title))
  titles <- paste(shortened(first$marker, 24), "in", parents)
  scales <- unique(first$scale)
  titles <- wrapped(if (length(scales) > 1) paste0(titles, " (", first$scale, ")") else titles, 27)
  grid <- grid_of(nrow(first), 5)
  plot <- ridge_plot(found, titles, grid[["columns"]]) +
    geom_segment(
      aes(xend = .data$x, y = .data$base, yend = .data$top, colour = .data$mark), found$marks, linewidth = 0.4
    ) +
    scale_fill_manual(NULL, values = as_palette(found$fills), breaks = found$fills$subset) +
    scale_colour_manual(values = mark_colours, guide = "none") +
    labs(x = if (length(scales) == 1) scales)
  ridge_size(plot, found$batches, 1.9 * grid[["columns"]], grid[["rows"]])
}

#' @rdname GatePlot
#' @export
RegistrationPlot <- function(object, features = NULL, batch = NULL, key = NULL) {
  found <- registration_tables(object, as_features(features), batch, key)
  if (is.null(found$panels)) {
    return(registration_overview(found))
  }
  first <- found$panels
  titles <- paste0(ifelse(first$stage == "before", shortened(first$feature, 22), ""), "\n", first$stage)
  grid <- grid_of(nrow(first) / 2, 3)
  plot <- ridge_plot(found, titles, 2 * grid[["columns"]]) +
    geom_point(aes(y = .data$base, colour = .data$mark, shape = .data$seen), found$marks, fill = "white") +
    scale_fill_manual(values = as_palette(found$fills), guide = "none") +
    scale_colour_manual("Landmark", values = mark_colours) +
    scale_shape_manual(
      NULL, values = c("TRUE" = 19, "FALSE" = 21), labels = c("TRUE" = "peak", "FALSE" = "inferred")
    ) +
    labs(x = paste0("Before: ", first$scale[1], ". After: registered"))
  ridge_size(plot, found$batches, 3.2 * grid[["columns"]], grid[["rows"]])
}

registration_tables <- function(object, features, batch, key) {
  inputs <- pack_inputs(batch, NULL, NULL, NULL, NULL)
  if (!is_view(object)) {
    if (is.null(key) && length(describe_runs(object)) == 0) {
      return(unpack_tables(call_core(
        "plot_registration_alone",
        seurat = describe_object(object), inputs = inputs, features = features,
        progress = progress_callback(TRUE)
      )))
    }
    object <- new_inspection(object, key, inputs)
    on.exit(close_view(attr(object, "view")))
  }
  plot_tables("registration", object, key, features = features)
}

ridge_plot <- function(found, titles, columns) {
  batches <- found$batches
  names <- if (length(batches) > 1) shortened(batches) else ""
  ggplot(found$curves, aes(.data$x)) +
    geom_polygon(aes(y = .data$y, group = .data$shape, fill = .data$region), found$areas) +
    geom_path(aes(y = .data$y, group = .data$base), colour = ink, linewidth = 0.2) +
    scale_y_continuous(
      NULL, breaks = 1.3 - seq_along(batches), labels = names, expand = expansion(add = 0.12)
    ) +
    expand_limits(y = c(1 - length(batches), found$rise)) +
    titled_panels(titles, columns, "free_x") +
    plot_theme() +
    theme(axis.line.y = element_blank(), axis.ticks.y = element_blank(), legend.position = "bottom")
}

ridge_size <- function(plot, batches, width, rows) {
  height <- 0.6 + max(0.15 * length(batches), min(1.3, 0.9 * length(batches)))
  sized(plot, max(width + width_of(batches) + 0.2, 4.2), rows * height + 0.7)
}

registration_overview <- function(found) {
  batches <- found$batches
  across <- found$across
  found$curves$batch <- factor(found$curves$batch, batches)
  key_columns <- max(1, min(length(batches), floor(1.25 * across / (width_of(batches) + 0.5))))
  plot <- ggplot(found$curves, aes(.data$x, .data$y)) +
    geom_path(aes(group = .data$curve, colour = .data$batch), linewidth = 0.25) +
    geom_point(data = found$marks, shape = "|", size = 1.5, colour = mark_colours[found$marks$mark]) +
    geom_text(aes(label = shortened(.data$name, 18)), found$names, hjust = 0, size = 2.5, fontface = "bold") +
    scale_colour_viridis_d(NULL, option = "turbo", begin = 0.08, end = 0.92, labels = shortened) +
    guides(colour = guide_legend(ncol = key_columns, override.aes = list(linewidth = 1))) +
    coord_cartesian(c(0, across), c(-found$rows, 0), expand = FALSE) +
    labs(title = "Each antibody before (above) and after (below) registration; ticks are its peaks") +
    plot_theme() +
    without_axes() +
    theme(legend.position = "bottom")
  height <- 0.95 * found$rows + 0.6 + 0.2 * ceiling(length(batches) / key_columns)
  sized(plot, 1.25 * across, height)
}

without_axes <- function() {
  blank <- element_blank()
  theme(axis.line = blank, axis.ticks = blank, axis.text = blank, axis.text.x = blank, axis.title = blank)
}
