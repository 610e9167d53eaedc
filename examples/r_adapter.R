# exactfit check --preset rpart -- Rscript examples/r_adapter.R
library(jsonlite)
library(rpart)

frame <- function(X) setNames(data.frame(X + 0), paste0("X", seq_len(ncol(X))))

linear <- function(r, p) {
  data <- cbind(frame(r$X), y = r$y + 0)
  if (r$model == "robust_linear" && any(r$weights == 0)) {  # sandwich would count such rows
    kept <- r$weights > 0
    data <- data[kept, ]
    p$clusters <- p$clusters[kept]
    r$weights <- r$weights[kept]
  }
  fit <- lm(if (p$intercept) y ~ . else y ~ . + 0, data, weights = r$weights)
  b <- unname(coef(fit))
  b[is.na(b)] <- 0  # lm leaves out a dependent column
  reply <- list(coef = I(tail(b, ncol(r$X))), intercept = if (p$intercept) b[1] else 0)
  if (r$model == "robust_linear") {
    V <- switch(p$errors,
      cluster = sandwich::vcovCL(fit, cluster = p$clusters, type = "HC1"),
      HAC = sandwich::NeweyWest(fit, lag = p$lags, prewhite = FALSE),
      sandwich::vcovHC(fit, type = p$errors))
    return(c(reply, list(covariance = V, standard_errors = I(sqrt(diag(V))))))
  }
  s <- summary(fit)
  ends <- function(kind) predict(fit, frame(r$predict), interval = kind, weights = 1)[, 2:3, drop = FALSE]
  c(reply, list(
    rss = deviance(fit), residual_sd = s$sigma, standard_errors = I(coef(s)[, 2]),
    covariance = vcov(fit), t_values = I(coef(s)[, 3]), p_values = I(coef(s)[, 4]),
    intervals = confint(fit), confidence_intervals = ends("confidence"),
    prediction_intervals = ends("prediction"), r_squared = s$r.squared,
    adjusted_r_squared = s$adj.r.squared, f = s$fstatistic[[1]],
    log_likelihood = logLik(fit)[1], aic = AIC(fit), bic = BIC(fit)))
}

nodes <- function(fit, values, X) {
  tree <- fit$frame
  ids <- as.numeric(rownames(tree))  # the children of node k are 2k and 2k + 1
  inner <- tree$var != "<leaf>"
  first <- cumsum(c(1, inner + tree$nsurrogate))  # a node's split, and then its surrogates
  feature <- function(k) as.integer(sub("X", "", rownames(fit$splits)[k])) - 1
  ends <- ids[fit$where]
  reaches <- function(i) ends %/% 2^pmax(0, floor(log2(ends)) - floor(log2(ids[i]))) == ids[i]
  lapply(seq_along(ids), function(i) {
    if (!inner[i]) return(list(value = values[i]))
    way <- fit$splits[, "ncat"]  # −1 if x < t goes left, 1 if right, or else the number of levels
    at <- unname(fit$splits[, "index"])
    k <- first[i]
    children <- match(2 * ids[i] + if (way[k] == 1) 1:0 else 0:1, ids)
    split <- list(feature = feature(k), left = children[1] - 1, right = children[2] - 1)
    if (way[k] > 1) return(c(split, list(left_levels = I(which(fit$csplit[at[k], ] == 1) - 1))))
    surrogates <- lapply(k + seq_len(tree$nsurrogate[i]), function(s)
      list(feature = feature(s), threshold = at[s], reversed = way[[s]] != way[[k]]))
    asked <- X[, feature(k + 0:tree$nsurrogate[i]) + 1, drop = FALSE]
    unplaced <- rowSums(!is.na(asked)) == 0  # Between equal sides, such rows stay behind.
    went <- vapply(children, function(child) any(unplaced & reaches(child)), TRUE)
    c(split, list(threshold = at[k], surrogates = surrogates, missing_left = if (any(went)) went[1]))
  })
}

tree <- function(r, p) {
  classes <- grepl("classification", r$model)
  typed <- function(X) {
    data <- frame(X)
    for (j in unlist(p$nominal) + 1) data[[j]] <- factor(data[[j]], 0:max(r$X[, j]))
    data
  }
  data <- cbind(typed(r$X), y = if (classes) factor(r$y) else r$y + 0)
  parms <- list(split = if (p$criterion == "gini") "gini" else "information")
  parms$prior <- p$priors
  parms$loss <- p$costs
  # rpart's probabilities are wrong for a class that weighs less than 1 in all.
  light <- classes && !is.null(r$weights) && min(rowsum(r$weights, r$y)) < 1
  if (light) r$weights <- r$weights * 1024
  # A negative cp keeps the splits that lower the impurity but not the error rate.
  fit <- rpart(y ~ ., data, weights = r$weights, method = if (classes) "class" else "anova",
               parms = if (classes) parms, na.action = na.pass, cp = -1, xval = 0, maxcompete = 0,
               minsplit = p$min_samples_split, minbucket = p$min_samples_leaf,
               maxdepth = min(p$max_depth, 30), maxsurrogate = 5 * anyNA(r$X))
  value <- function(v) unname(if (classes) as.numeric(levels(data$y))[v] else v)
  reply <- list(nodes = nodes(fit, value(fit$frame$yval), r$X))
  if (anyNA(r$X)) return(reply)  # predict() may send an unplaced row another way than the fit did
  c(reply, list(predictions = I(value(predict(fit, typed(r$predict), type = "vector"))),
                probabilities = if (classes) predict(fit, typed(r$predict), type = "prob")))
}

answer <- function(r) {
  if (r$model %in% c("linear", "robust_linear")) return(linear(r, r$params))
  known <- grepl("^(nominal_|cost_|surrogate_)?(regression|classification)_tree$", r$model)
  if (!known || r$params$criterion == "twoing") return(list(unsupported = "not in this adapter"))
  tree(r, r$params)
}

exactly <- function(v) {  # jsonlite would write 15 digits, and a double needs 17
  if (is.list(v)) return(lapply(Filter(Negate(is.null), v), exactly))
  if (!is.numeric(v)) return(v)
  listed <- function(items) paste0("[", toString(items), "]")
  text <- ifelse(is.finite(v), sprintf("%.17g", v), "null")
  if (is.matrix(v)) text <- listed(apply(text, 1, listed))
  structure(if (inherits(v, "AsIs")) listed(text) else unname(text), class = "json")
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  r <- fromJSON(line)
  reply <- tryCatch(suppressWarnings(answer(r)), error = function(e) list(error = conditionMessage(e)))
  writeLines(toJSON(exactly(c(id = r$id, reply)), auto_unbox = TRUE, json_verbatim = TRUE))
  flush(stdout())
}
