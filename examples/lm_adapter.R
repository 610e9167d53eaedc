# exactfit check --preset rpart -- Rscript examples/lm_adapter.R
library(jsonlite)
library(sandwich)

answer <- function(r) {
  if (!r$model %in% c("linear", "robust_linear")) return(list(unsupported = "least squares only"))
  p <- r$params
  frame <- function(X) setNames(data.frame(X + 0), paste0("X", seq_len(ncol(X))))
  data <- cbind(frame(r$X), y = r$y + 0)
  fit <- lm(if (p$intercept) y ~ . else y ~ . + 0, data, weights = r$weights)
  b <- unname(coef(fit))
  b[is.na(b)] <- 0  # lm leaves out a dependent column
  reply <- list(coef = I(tail(b, ncol(r$X))), intercept = if (p$intercept) b[1] else 0)
  if (r$model == "robust_linear") {
    V <- switch(p$errors,
      cluster = vcovCL(fit, cluster = p$clusters, type = "HC1"),
      HAC = NeweyWest(fit, lag = p$lags, prewhite = FALSE),
      vcovHC(fit, type = p$errors))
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

exactly <- function(v) {  # jsonlite would write 15 digits, and a double needs 17
  listed <- function(items) paste0("[", toString(items), "]")
  text <- ifelse(is.finite(v), sprintf("%.17g", v), "null")
  if (is.matrix(v)) text <- listed(apply(text, 1, listed))
  structure(if (inherits(v, "AsIs")) listed(text) else unname(text), class = "json")
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  r <- fromJSON(line)
  reply <- tryCatch(suppressWarnings(answer(r)), error = function(e) list(error = conditionMessage(e)))
  reply <- lapply(Filter(length, c(id = r$id, reply)), function(v) if (is.numeric(v)) exactly(v) else v)
  writeLines(toJSON(reply, auto_unbox = TRUE, json_verbatim = TRUE))
  flush(stdout())
}
