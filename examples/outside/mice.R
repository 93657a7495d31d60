# Answers a table's cases with R's mice: by its default methods, or by the one that is named first.
#
#     harness cases --task dropout-25 --dataset credit --out cases
#     Rscript mice.R cart cases answers
#     harness score cases answers --name r-mice-cart
#
# The defaults are predictive mean matching for numbers, and logistic, multinomial or proportional
# odds regression for categories. `cart` is a classification or regression tree for every column.

library(mice, warn.conflicts = FALSE)

read_rows <- function(path, columns) {
  rows <- read.csv(path, colClasses = "character", na.strings = "", encoding = "UTF-8",
                   blank.lines.skip = FALSE)
  rows[] <- Map(function(cells, kind, categories, ordered) {
    if (kind == "category") factor(cells, categories, ordered = ordered) else as.numeric(cells)
  }, rows, columns$kind, columns$categories, columns$ordered)
  setNames(rows, paste0("column", seq_along(rows)))  # mice puts the names into formulas
}

# Returns a list of completions of the rows. Nothing is fitted to those that are `ignored`.
impute <- function(rows, ignored, count, method) {
  # mice judges a column by its variance and by the condition of a matrix, so units matter to it.
  given <- droplevels(rows)
  given[] <- lapply(given, function(cells) if (is.factor(cells)) cells else c(scale(cells)))
  varies <- vapply(rows, function(cells) length(unique(na.omit(cells))) > 1, logical(1))
  imputed <- mice(
    given[varies], m = count, method = method, ignore = ignored, printFlag = FALSE,
    # By default it leaves a collinear column unfilled, and drops the best predictors of others.
    # A tree can take them all, and a regression all that do not make it singular.
    remove.collinear = FALSE, maxcor = Inf, eps = if (identical(method, "cart")) 0 else 1e-8,
    nnet.MaxNWts = 1e5,  # room for a category with many levels
    xval = 0  # rpart would cross-validate each tree, which mice never reads
  )
  lapply(seq_len(count), function(draw) {
    drawn <- complete(imputed, draw)
    for (name in names(rows)) {
      # Every filling is one of the column's known values, which is taken in its own units.
      gaps <- is.na(rows[[name]])
      donors <- if (varies[[name]]) match(drawn[gaps, name], given[[name]]) else which(!gaps)[1]
      rows[gaps, name] <- rows[donors, name]
    }
    rows
  })
}

answer_round <- function(folder, out, cases, method) {
  train <- read_rows(file.path(folder, "train.csv"), cases$columns)
  test <- read_rows(file.path(folder, "test.csv"), cases$columns)
  # In sample, both files start with the same rows, which enter once.
  first <- seq_len(min(nrow(train), nrow(test)))
  in_sample <- identical(as.list(train[first, ]), as.list(test[first, ]))
  rows <- rbind(train, if (in_sample) test[-first, ] else test)
  tested <- seq_len(nrow(test)) + if (in_sample) 0 else nrow(train)
  draws <- impute(rows, seq_len(nrow(rows)) > nrow(train), cases$draws, method)
  dir.create(out, showWarnings = FALSE, recursive = TRUE)
  for (draw in seq_along(draws)) {
    write.csv(setNames(draws[[draw]][tested, ], cases$columns$name),
              file.path(out, sprintf("draw-%d.csv", draw)), row.names = FALSE, fileEncoding = "UTF-8")
  }
}

words <- commandArgs(trailingOnly = TRUE)
method <- if (length(words) > 2) words[1] else NULL
folders <- tail(words, 2)
cases <- jsonlite::fromJSON(file.path(folders[1], "cases.json"))
set.seed(as.integer(c(cases$request$seed, 0)[1]))
for (round in if (isTRUE(cases$rounds > 1)) paste0("round-", seq_len(cases$rounds)) else ".") {
  answer_round(file.path(folders[1], round), file.path(folders[2], round), cases, method)
}
