# A view is data that the core has read and keeps. R holds only its name and how to read it again, so a view
# that readRDS() brought into another session still works.

new_view <- function(.opener, .object, ..., progress = NULL) {
  view <- list2env(list(opener = .opener, object = .object, arguments = supplied(...)), parent = emptyenv())
  open_view(view, progress)
}

open_view <- function(view, progress = NULL) {
  released <- session$released
  session$released <- NULL
  if (!isTRUE(view$name %in% call_core("close_views", views = as.list(released)))) {
    arguments <- c(list(view$opener, seurat = describe_object(view$object)), view$arguments)
    view$name <- do.call(call_core, c(arguments, supplied(progress = progress)))
    reg.finalizer(view, release_view)
  }
  view
}

# A finalizer may run while Python's threads do, so it only leaves a note.
release_view <- function(view) {
  session$released <- c(session$released, view$name)
}

close_view <- function(view) {
  call_core("close_views", views = list(view$name))
}

is_view <- function(x) {
  inherits(x, "gateforest_view")
}

# Calls the core on a check, an inspection, or the run in a Seurat object.
call_view <- function(.name, .object, .key, ...) {
  arguments <- list(...)
  if (is_view(.object)) {
    view <- open_view(attr(.object, "view"))
  } else {
    view <- attr(InspectCells(.object, .key), "view")
    on.exit(close_view(view))
  }
  do.call(call_core, c(list(.name, view = view$name), arguments))
}
