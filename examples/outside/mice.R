# Answers a table's cases with R's mice, using classification and regression trees.
#
#     harness cases --task dropout-25 --dataset credit --out cases
#     Rscript mice.R cases answers
#     harness score cases answers --name r-mice

library(mice, warn.conflicts = FALSE)

folders <- commandArgs(trailingOnly = TRUE)
cases <- jsonlite::fromJSON(file.path(folders[1], "cases.json"))
classes <- ifelse(cases$columns$kind == "category", "factor", "numeric")
read <- function(name) {
  read.csv(file.path(folders[1], name), colClasses = classes, na.strings = "", encoding = "UTF-8")
}
train <- read("train.csv")
test <- read("test.csv")

# The test rows are completed, and no tree is fitted to them.
tested <- rep(c(FALSE, TRUE), c(nrow(train), nrow(test)))
imputed <- mice(
  rbind(train, test), m = cases$draws, method = "cart", ignore = tested, seed = 0,
  remove.collinear = FALSE, printFlag = FALSE
)
dir.create(folders[2], showWarnings = FALSE)
for (draw in seq_len(cases$draws)) {
  path <- file.path(folders[2], sprintf("draw-%d.csv", draw))
  write.csv(complete(imputed, draw)[tested, ], path, row.names = FALSE, fileEncoding = "UTF-8")
}
