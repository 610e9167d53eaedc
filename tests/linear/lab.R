# The regression lab of An Introduction to Statistical Learning, and sandwich's robust errors.
# Usage: Rscript lab.R FOLDER < formulas.json. It prints the figures as JSON.
suppressMessages({library(jsonlite); library(sandwich)})
folder <- commandArgs(TRUE)[1]
asked <- fromJSON(file("stdin"))
tables <- list(
  boston = read.table(file.path(folder, "housing.data"), col.names = asked$boston_names),
  carseats = read.csv(file.path(folder, "Carseats.csv"))
)

figures <- function(formula, table) {
  fit <- lm(as.formula(formula), table)
  s <- summary(fit)
  X <- model.matrix(fit)
  list(
    table = unname(s$coefficients),
    whole = c(s$sigma, s$r.squared, s$adj.r.squared, s$fstatistic[[1]], logLik(fit)),
    confint = unname(confint(fit)),
    confidence = unname(predict(fit, table[1:3, ], interval = "confidence")),
    prediction = unname(predict(fit, table[1:3, ], interval = "prediction")),
    anova = unname(as.matrix(head(anova(fit), -1))),
    influence = unname(cbind(residuals(fit), hatvalues(fit), rstudent(fit), cooks.distance(fit))),
    vif = I(unname(diag(solve(cor(X[, -1, drop = FALSE])))))
  )
}

boston <- tables$boston
weighted <- lm(medv ~ lstat + rm + chas, boston, weights = dis)
robust <- lapply(c(HC0 = "HC0", HC1 = "HC1", HC2 = "HC2", HC3 = "HC3"), \(k) vcovHC(weighted, k))
robust$cluster <- vcovCL(weighted, cluster = ~rad, type = "HC1")
robust$HAC <- NeweyWest(weighted, lag = 5, prewhite = FALSE)
nested <- anova(lm(medv ~ lstat, boston), lm(medv ~ lstat + I(lstat^2), boston))

cat(toJSON(digits = NA, list(
  boston = sapply(asked$boston, figures, tables$boston, simplify = FALSE),
  carseats = sapply(asked$carseats, figures, tables$carseats, simplify = FALSE),
  robust = lapply(robust, unname),
  nested = c(nested$F[2], nested$`Pr(>F)`[2])
)))
