# exactfit check --preset rpart -- Rscript examples/r_adapter.R
library(jsonlite)
library(rpart)

nodes <- function(fit, values) {
  frame <- fit$frame
  ids <- as.numeric(rownames(frame))  # the children of node k are 2k and 2k + 1
  rows <- cumsum(frame$var != "<leaf>")
  lapply(seq_along(ids), function(i) {
    if (frame$var[i] == "<leaf>") return(list(value = values[i]))
    split <- fit$splits[rows[i], ]
    children <- match(2 * ids[i] + if (split[["ncat"]] < 0) 0:1 else 1:0, ids) - 1  # x < t first
    list(feature = as.integer(sub("X", "", frame$var[i])) - 1, threshold = split[["index"]],
         left = children[1], right = children[2])
  })
}

answer <- function(r) {
  p <- r$params
  classes <- r$model == "classification_tree"
  if (!(classes || r$model %in% c("linear", "regression_tree")) || identical(p$criterion, "twoing"))
    return(list(unsupported = "not in this adapter"))
  frame <- function(X) setNames(data.frame(X + 0), paste0("X", seq_len(ncol(X))))
  data <- cbind(frame(r$X), y = if (classes) factor(r$y) else r$y + 0)
  if (r$model == "linear") {
    b <- coef(lm(if (p$intercept) y ~ . else y ~ . + 0, data, weights = r$weights))
    b[is.na(b)] <- 0  # lm leaves out a dependent column
    return(list(coef = I(unname(tail(b, ncol(r$X)))), intercept = if (p$intercept) b[[1]] else 0))
  }
  # A negative cp keeps the splits that lower the impurity but not the error rate.
  fit <- rpart(y ~ ., data, weights = r$weights, method = if (classes) "class" else "anova",
               parms = if (classes) list(split = if (p$criterion == "gini") "gini" else "information"),
               cp = -1, minsplit = p$min_samples_split, minbucket = p$min_samples_leaf,
               maxdepth = min(p$max_depth, 30), maxcompete = 0, maxsurrogate = 0, xval = 0)
  value <- function(v) unname(if (classes) as.numeric(levels(data$y))[v] else v)
  list(nodes = nodes(fit, value(fit$frame$yval)),
       predictions = I(value(predict(fit, frame(r$predict), type = "vector"))))
}

exactly <- function(v) {  # jsonlite would write 15 digits, and a double needs 17
  text <- toString(sub("Inf", "Infinity", sprintf("%.17g", v)))
  structure(if (inherits(v, "AsIs")) paste0("[", text, "]") else text, class = "json")
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  r <- fromJSON(line)
  reply <- tryCatch(answer(r), error = function(e) list(error = conditionMessage(e)))
  reply <- rapply(c(id = r$id, reply), exactly, c("numeric", "AsIs"), how = "replace")
  writeLines(toJSON(reply, auto_unbox = TRUE, json_verbatim = TRUE))
  flush(stdout())
}
