# R CMD check of the built tarball, which runs the examples and testthat. A warning or a note fails it.
package <- normalizePath("r-package")
scratch <- tempfile()
dir.create(scratch)

# NAMESPACE and the help pages must be what the source generates.
invisible(file.copy(c(package, "python", "vignettes"), scratch, recursive = TRUE))
invisible(suppressMessages(roxygen2::roxygenise(file.path(scratch, "r-package"), load_code = "installed")))
generated <- function(folder) {
  files <- c("NAMESPACE", file.path("man", list.files(file.path(folder, "man"))))
  stats::setNames(tools::md5sum(file.path(folder, files)), files)
}
current <- identical(generated(package), generated(file.path(scratch, "r-package")))
if (!current) {
  cat("NAMESPACE or man/ is out of date. Run ./run document.\n")
}

setwd(scratch)
# An empty local repository keeps the check of dependencies off the network.
dir.create("repository/src/contrib", recursive = TRUE)
invisible(file.create("repository/src/contrib/PACKAGES"))
repository <- paste0("file://", scratch, "/repository")
writeLines(deparse(bquote(options(repos = c(CRAN = .(repository))))), "profile")
Sys.setenv(R_PROFILE_USER = file.path(scratch, "profile"), `_R_CHECK_TESTS_NLINES_` = 0)
# .ci/install-routes builds the vignettes.
invisible(pkgbuild::build("r-package", ".", vignettes = FALSE, quiet = TRUE))
tools::Rcmd(c("check", "--no-manual", "--ignore-vignettes", Sys.glob("gateforest_*.tar.gz")))

tests <- unlist(lapply(Sys.glob("gateforest.Rcheck/tests/testthat.Rout*"), readLines))
writeLines(unique(grep("^(\\[ FAIL|testthat: )", tests, value = TRUE)))
passed <- "Status: OK" %in% readLines("gateforest.Rcheck/00check.log")
quit(status = if (passed && current) 0 else 1)
