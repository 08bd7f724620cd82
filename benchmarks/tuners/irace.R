# irace with its default settings and the solver's default as a first configuration.
# Rscript irace.R INSTANCES BUDGET SEED, in a folder with parameters.txt and default.txt.
# It asks for each step's runs on stdout, and reads their costs from stdin.
library(irace)
given <- as.integer(commandArgs(trailingOnly = TRUE))
answers <- file("stdin", "r")
parameters <- readParameters("parameters.txt")

words <- function(configuration) {
  values <- unlist(configuration[parameters$names])
  paste0(names(values), "=", values)[!is.na(values)]
}

ask <- function(experiments, ...) {
  for (each in experiments) {
    cat("\nRUN", each$instance, each$seed, words(each$configuration), "\n")
  }
  cat("GO\n")
  flush(stdout())
  costs <- as.numeric(readLines(answers, length(experiments)))
  lapply(costs, function(cost) list(cost = cost, time = NA))
}

elites <- irace(list(
  targetRunner = function(experiment, scenario) ask(list(experiment))[[1]],
  targetRunnerParallel = ask,
  instances = as.character(seq_len(given[1]) - 1),
  configurationsFile = "default.txt",
  maxExperiments = given[2],
  seed = given[3]
), parameters)
cat("\nBEST", words(elites[1, ]), "\n")
