# Densities stacked by batch, with thresholds or landmarks on them.

region_fills <- c(negative = "#a9c6e3", gap = "#e2e2e2", positive = "#eeaaa3", bright = "#c590bb")
ridge_rise <- 0.9
most_as_ridges <- 12

#' @rdname GatePlot
#' @export
ThresholdPlot <- function(object, split = NULL, marker = NULL, key = NULL) {
  check_strings(split = split, marker = marker)
  found <- plot_tables("thresholds", object, key, split = split, marker = marker)
  need_rows(found$densities, "no marker has both thresholds and cells here")
  curves <- as_ridges(found$densities, c("node", "marker"), found$batches)
  cuts <- as_ridges(found$cuts, c("node", "marker"), found$batches, curves)
  marks <- do.call(rbind, lapply(names(mark_colours), function(name) {
    data.frame(cuts[c("panel", "base")], x = cuts[[name]], mark = rep(name, nrow(cuts)))
  }))
  first <- curves[!duplicated(curves$panel), ]
  parents <- sub("^All cells$", "all cells", shortened(first$title))
  titles <- paste(shortened(first$marker, 24), "in", parents)
  scales <- unique(first$scale)
  titles <- wrapped(if (length(scales) > 1) paste0(titles, " (", first$scale, ")") else titles, 27)
  grid <- grid_of(nrow(first), 5)
  plot <- ggplot(curves, aes(.data$x)) +
    geom_polygon(aes(y = .data$y, group = .data$shape, fill = .data$region), cut_ridges(curves, cuts)) +
    geom_segment(
      aes(xend = .data$x, y = .data$base, yend = .data$base + 0.8 * ridge_rise, colour = .data$mark),
      marks[!is.na(marks$x), ],
      linewidth = 0.4
    ) +
    scale_fill_manual(NULL, values = region_fills, breaks = names(region_fills)) +
    scale_colour_manual(values = mark_colours, guide = "none") +
    labs(x = if (length(scales) == 1) scales) +
    ridge_frame(found$batches, titles, grid[["columns"]])
  ridge_size(plot, found$batches, 1.9 * grid[["columns"]], grid[["rows"]])
}

#' @rdname GatePlot
#' @export
RegistrationPlot <- function(object, features = NULL, batch = NULL, key = NULL) {
  found <- registration_tables(object, as_features(features), batch, key)
  need_rows(found$densities, "none of these antibodies was measured")
  batches <- unique(found$densities$batch)
  if (length(unique(found$densities$feature)) > most_as_ridges) {
    return(registration_overview(found$densities, found$landmarks, batches))
  }
  curves <- as_ridges(found$densities, c("feature", "stage"), batches)
  marks <- as_ridges(found$landmarks, c("feature", "stage"), batches, curves)
  first <- curves[!duplicated(curves$panel), ]
  titles <- paste0(ifelse(first$stage == "before", shortened(first$feature, 22), ""), "\n", first$stage)
  grid <- grid_of(nrow(first) / 2, 3)
  plot <- ggplot(curves, aes(.data$x)) +
    geom_ribbon(aes(ymin = .data$base, ymax = .data$y, group = .data$base, fill = .data$stage)) +
    ridge_frame(batches, titles, 2 * grid[["columns"]]) +
    geom_point(aes(y = .data$base, colour = .data$landmark, shape = .data$seen), marks, fill = "white") +
    scale_fill_manual(values = c(before = "#dedede", after = "#b9d8cf"), guide = "none") +
    scale_colour_manual("Landmark", values = mark_colours) +
    scale_shape_manual(
      NULL, values = c("TRUE" = 19, "FALSE" = 21), labels = c("TRUE" = "peak", "FALSE" = "inferred")
    ) +
    labs(x = paste0("Before: ", found$scale, ". After: registered"))
  ridge_size(plot, batches, 3.2 * grid[["columns"]], grid[["rows"]])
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

# Adds each row's panel and the baseline of its batch. Rows without a panel in `among` go.
as_ridges <- function(table, columns, batches, among = table) {
  table$panel <- group_of(table, columns, among)
  table$base <- -match(table$batch, batches)
  table$y <- if (!is.null(table$density)) table$base + ridge_rise * table$density
  table[!is.na(table$panel) & !is.na(table$base), ]
}

# The area under each curve, as one polygon for each stretch between its thresholds.
cut_ridges <- function(curves, cuts) {
  ridges <- split(curves[c("panel", "base", "x", "y")], group_of(curves, c("panel", "base")))
  shapes <- lapply(ridges, function(own) {
    at <- which(cuts$panel == own$panel[1] & cuts$base == own$base[1])[1]
    marks <- c(cuts$negative[at], cuts$positive[at], cuts$bright[at])
    ends <- c(-Inf, ifelse(is.na(marks), c(-Inf, Inf, Inf), marks), Inf)
    ends <- pmin(pmax(ends, min(own$x)), max(own$x))
    lapply(which(diff(ends) > 0), function(i) {
      x <- c(ends[i], own$x[own$x > ends[i] & own$x < ends[i + 1]], ends[i + 1])
      y <- c(own$base[1], stats::approx(own$x, own$y, x)$y, own$base[1])
      cbind(panel = own$panel[1], region = i, x = c(ends[i], x, ends[i + 1]), y = y)
    })
  })
  shapes <- unname(unlist(shapes, recursive = FALSE))
  polygons <- data.frame(do.call(rbind, shapes), shape = rep(seq_along(shapes), vapply(shapes, nrow, 1L)))
  polygons$region <- names(region_fills)[polygons$region]
  polygons
}

ridge_frame <- function(batches, titles, columns) {
  names <- if (length(batches) > 1) shortened(batches) else ""
  list(
    geom_path(aes(y = .data$y, group = .data$base), colour = ink, linewidth = 0.2),
    scale_y_continuous(
      NULL, breaks = 0.3 - seq_along(batches), labels = names, expand = expansion(add = 0.12)
    ),
    expand_limits(y = c(-length(batches), ridge_rise - 1)),
    titled_panels(titles, columns, "free_x"),
    plot_theme(),
    theme(axis.line.y = element_blank(), axis.ticks.y = element_blank(), legend.position = "bottom")
  )
}

ridge_size <- function(plot, batches, width, rows) {
  height <- 0.6 + max(0.15 * length(batches), min(1.3, 0.9 * length(batches)))
  sized(plot, max(width + width_of(batches) + 0.2, 4.2), rows * height + 0.7)
}

# A whole panel at a glance: batches overlaid, before above after. Hundreds of facets would be slow.
registration_overview <- function(curves, landmarks, batches) {
  features <- unique(curves$feature)
  across <- min(10, ceiling(sqrt(1.5 * length(features))))
  first <- curves[c(TRUE, diff(curves$x) < 0), ]
  last <- curves[c(diff(curves$x) < 0, TRUE), ]
  placed <- function(table) {
    cell <- function(rows) 2 * match(rows$feature, features) + (rows$stage == "after")
    own <- match(cell(table), cell(first))
    at <- match(table$feature, features) - 1
    share <- (table$x - first$x[own]) / (last$x[own] - first$x[own])
    table$x <- at %% across + 0.05 + 0.9 * pmin(pmax(share, 0), 1)
    table$base <- -(at %/% across) - ifelse(table$stage == "before", 0.55, 0.93)
    table
  }
  curves$curve <- cumsum(c(TRUE, diff(curves$x) < 0))
  curves$batch <- factor(curves$batch, batches)
  peaks <- placed(landmarks[landmarks$seen & landmarks$feature %in% features, ])
  at <- seq_along(features) - 1
  names <- data.frame(x = at %% across + 0.05, y = -(at %/% across) - 0.12, name = shortened(features, 18))
  key_columns <- max(1, min(length(batches), floor(1.25 * across / (width_of(batches) + 0.5))))
  plot <- ggplot(placed(curves), aes(.data$x)) +
    geom_path(
      aes(y = .data$base + 0.32 * .data$density, group = .data$curve, colour = .data$batch), linewidth = 0.25
    ) +
    geom_point(aes(y = .data$base), peaks, shape = "|", size = 1.5, colour = mark_colours[peaks$landmark]) +
    geom_text(aes(y = .data$y, label = .data$name), names, hjust = 0, size = 2.5, fontface = "bold") +
    scale_colour_viridis_d(NULL, option = "turbo", begin = 0.08, end = 0.92, labels = shortened) +
    guides(colour = guide_legend(ncol = key_columns, override.aes = list(linewidth = 1))) +
    coord_cartesian(c(0, across), c(-ceiling(length(features) / across), 0), expand = FALSE) +
    labs(title = "Each antibody before (above) and after (below) registration; ticks are its peaks") +
    plot_theme() +
    without_axes() +
    theme(legend.position = "bottom")
  height <- 0.95 * ceiling(length(features) / across) + 0.6 + 0.2 * ceiling(length(batches) / key_columns)
  sized(plot, 1.25 * across, height)
}

without_axes <- function() {
  blank <- element_blank()
  theme(axis.line = blank, axis.ticks = blank, axis.text = blank, axis.text.x = blank, axis.title = blank)
}
