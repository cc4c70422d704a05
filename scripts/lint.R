# Lints all R code in the project. The installed package tells lintr about its own functions.
folders <- c("r-package/R", "r-package/tests", "scripts", "vignettes", "benchmarks", ".ci")
files <- list.files(folders, pattern = "\\.(R|Rmd)$", recursive = TRUE, full.names = TRUE)
files <- c(files, "r-package/bootstrap.R")
# So does the search path, about what the tests' helpers define.
helpers <- attach(NULL, name = "helpers")
invisible(lapply(Sys.glob("r-package/tests/testthat/helper-*.R"), sys.source, helpers))
lints <- Filter(length, lapply(files, lintr::lint))
invisible(lapply(lints, print))
cat("lintr:", sum(lengths(lints)), "lints in", length(files), "files\n")
quit(status = min(length(lints), 1))
