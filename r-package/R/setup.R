#' Diagnose the set-up
#'
#' Starts Python, and reports which interpreter is in use, why that one, and whether it has the libraries
#' that gateforest needs. If something is wrong, the report ends with the command that fixes it.
#'
#' @return A list that prints as a report: `ok`, `python` (the interpreter's path), `version`, `chosen_by`,
#'   `libraries` (a data frame of `library`, `needed` and `found`) and `problem` (`NULL` if there is none).
#' @examples
#' DiagnoseSetup()
#' @export
DiagnoseSetup <- function() {
  setup <- inspect_python()
  structure(c(list(ok = is.null(setup$problem)), setup), class = "gateforest_setup")
}

#' @export
print.gateforest_setup <- function(x, ...) {
  packages <- c("gateforest", "reticulate", "SeuratObject")
  versions <- vapply(packages, function(name) format(utils::packageVersion(name)), character(1))
  writeLines(paste(c("R", packages), c(format(getRversion()), versions), collapse = ", "))
  if (!is.null(x$python)) {
    writeLines(sprintf("Python %s at %s, chosen by %s", x$version, x$python, x$chosen_by))
  }
  if (!is.null(x$libraries)) {
    print(x$libraries, row.names = FALSE)
  }
  writeLines(if (x$ok) "Everything is in place." else x$problem)
  invisible(x)
}

# Imports the core if it can, and says why not otherwise.
inspect_python <- function() {
  if (!nzchar(system.file("python", "gateforest", package = "gateforest"))) {
    return(list(problem = paste(
      "This copy of gateforest was built without its Python core, as R CMD build alone does.",
      "Install it with remotes::install_git(), or build it with pkgbuild::build()."
    )))
  }
  config <- tryCatch(reticulate::py_config(), error = identity)
  if (inherits(config, "error")) {
    return(list(problem = paste0(
      "Python could not be started: ", conditionMessage(config), "\n", new_environment_advice()
    )))
  }
  setup <- list(
    python = config$python,
    version = as.character(config$version),
    chosen_by = if (is.null(config$forced)) "reticulate" else config$forced
  )
  if (numeric_version(setup$version) < python_version) {
    setup$problem <- sprintf(
      "The Python at %s is version %s, and gateforest needs %s or newer.\n%s",
      setup$python, setup$version, python_version, new_environment_advice()
    )
    return(setup)
  }
  setup$libraries <- installed_libraries()
  setup$problem <- library_problem(setup$python, setup$libraries)
  setup
}

installed_libraries <- function() {
  metadata <- reticulate::import("importlib.metadata")
  version_of <- function(name) tryCatch(metadata$version(name), error = function(e) NA_character_)
  data.frame(
    library = names(python_libraries),
    needed = unname(python_libraries),
    found = vapply(names(python_libraries), version_of, character(1), USE.NAMES = FALSE)
  )
}

library_problem <- function(python, libraries) {
  found <- numeric_version(sub("^([0-9]+(\\.[0-9]+)*).*", "\\1", libraries$found), strict = FALSE)
  lacking <- libraries$library[is.na(found) | found < numeric_version(libraries$needed)]
  if (length(lacking) > 0) {
    return(sprintf(
      "The Python at %s lacks %s. Run this in a terminal, then restart R:\n  %s",
      python, toString(requirements(lacking)), pip_command(python, requirements(lacking))
    ))
  }
  tryCatch(
    {
      session$core <- import_core()
      NULL
    },
    error = function(e) {
      sprintf(
        "The Python at %s has a broken library: %s\nRun this in a terminal, then restart R:\n  %s",
        python, conditionMessage(e), pip_command(python, c("--force-reinstall", requirements()))
      )
    }
  )
}

pip_command <- function(python, arguments) {
  paste(shQuote(python), "-m pip install", paste(shQuote(arguments), collapse = " "))
}

new_environment_advice <- function() {
  paste0(
    "Restart R and run this before anything else uses Python, so that reticulate sets one up:\n",
    "  Sys.setenv(RETICULATE_PYTHON = \"managed\")\n",
    "Without a network, set RETICULATE_PYTHON to a Python ", python_version, " or newer, prepared with:\n  ",
    pip_command("python3", requirements())
  )
}
