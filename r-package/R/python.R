# Everything that crosses to Python goes through call_core().

session <- new.env(parent = emptyenv())

# The core's dependencies in pyproject.toml, which a test holds this list to.
python_version <- "3.14"
python_libraries <- c(
  anndata = "0.14", filelock = "4.7", flask = "3.1", h5py = "3.16", loky = "3.7", matplotlib = "3.11",
  mudata = "0.4", numba = "0.68", numpy = "2.5", pandas = "3.1", ruamel.yaml = "0.19",
  "scikit-learn" = "1.10", "scikit-network" = "0.33", scipy = "1.18", threadpoolctl = "3.8", tqdm = "4.70",
  waitress = "3.1"
)

requirements <- function(libraries = names(python_libraries)) {
  sprintf("%s>=%s", libraries, python_libraries[libraries])
}

.onLoad <- function(libname, pkgname) {
  if (!reticulate::py_available()) {
    # Exactly this version, since h5py has no build for a later one yet.
    return(reticulate::py_require(requirements(), python_version = python_version))
  }
  # Once its Python runs, reticulate refuses a bound on a library that it has. Those are checked on first use.
  declared <- sub("[^A-Za-z0-9._-].*", "", reticulate::py_require()$packages)
  reticulate::py_require(requirements(setdiff(names(python_libraries), declared)))
}

core <- function() {
  if (is.null(session$core)) {
    problem <- inspect_python()$problem
    if (!is.null(problem)) {
      stop_gateforest(problem)
    }
  }
  session$core
}

# remotes runs bootstrap.R only through pkgbuild, so it must install that first. This is the import's one use.
builds_with <- function() pkgbuild::build

import_core <- function() {
  reticulate::import_from_path("gateforest.bridge", system.file("python", package = "gateforest"))
}

# NULL arguments are left out, so that the core's defaults apply.
supplied <- function(...) {
  Filter(Negate(is.null), list(...))
}

call_core <- function(.name, ...) {
  arguments <- guard_functions(supplied(...)) # a bad argument is refused before Python starts
  reply <- core()$call(.name, arguments)
  if (isTRUE(reply$abandoned)) {
    resume_exit()
  }
  for (text in reply$warnings) {
    warning(warningCondition(text, class = "gateforest_warning"))
  }
  if (!is.null(reply$error)) {
    stop_gateforest(reply$error)
  }
  reply$value
}

guard_functions <- function(x) {
  if (is.function(x)) {
    return(function(...) guarded_call(x, ...))
  }
  if (is.list(x) && !is.null(names(x))) lapply(x, guard_functions) else x
}

# Python calls R functions through this one. R leaves a function by a long jump, as when
# tryCatch(message =) takes a progress message, and a jump over Python's frames crashes it later.
# So the jump is cancelled here, Python unwinds by itself, and resume_exit() signals the cause again.
guarded_call <- function(f, ...) {
  reply <- NULL
  on.exit(return(reply))
  reply <- tryCatch(
    withCallingHandlers(list(value = f(...)), condition = function(cause) session$cause <- cause),
    error = function(e) NULL,
    interrupt = function(e) NULL
  )
}

resume_exit <- function() {
  cause <- session$cause
  session$cause <- NULL
  if (inherits(cause, "error")) {
    stop(cause)
  }
  if (inherits(cause, "message")) message(cause) else signalCondition(cause)
  stop_gateforest("The run was stopped before it finished. Nothing was changed.")
}

# reticulate copies a plain vector on its way to NumPy, but shares the memory of a data frame's columns.
# The function that does so is internal, so the copy remains for a version that lacks it.
#' @exportS3Method reticulate::r_to_py
r_to_py.gateforest_vectors <- function(x, convert = FALSE) {
  share <- get0("r_convert_dataframe", asNamespace("reticulate"), inherits = FALSE)
  if (is.null(share)) reticulate::r_to_py(lapply(x, as.array), convert) else share(unclass(x), convert)
}

# A step says what `share` of the work is done. At a console it redraws a bar, and in a log it is a line.
progress_callback <- function(verbose) {
  check_flag(verbose)
  drawn <- 0
  function(text, share = NULL) {
    if (!verbose) {
      return(NULL)
    }
    shown <- if (drawn > 0) paste0("\r", strrep(" ", drawn), "\r") else ""
    drawn <<- 0
    if (nzchar(text) && !is.null(share) && is_watched()) {
      bar <- sprintf("%3.0f%% |%-24s| %s", 100 * share, strrep("=", round(24 * share)), text)
      bar <- strtrim(bar, getOption("width") - 1)
      drawn <<- nchar(bar, "width")
      shown <- paste0(shown, bar)
    } else if (nzchar(text)) {
      shown <- paste0(shown, text, "\n")
    }
    if (nzchar(shown)) {
      condition <- simpleMessage(shown)
      class(condition) <- c("gateforest_message", class(condition))
      message(condition)
    }
  }
}

is_watched <- function() {
  logged <- isTRUE(getOption("knitr.in.progress")) || sink.number("message") != 2
  (interactive() || isatty(stderr())) && !logged
}
