# Writes classical.json: simulated samples, with the results of R's wilcox.test and oneway.test, and Bayes factors of
# R's BayesFactor for a repeated-measures design with random slopes. Run it in this folder.
suppressPackageStartupMessages(library(BayesFactor))
set.seed(7)

ranks <- function(x, y = NULL, exact = TRUE, alternative = "two.sided") {
  test <- wilcox.test(x, y, exact = exact, alternative = alternative)
  interval <- wilcox.test(x, y, exact = exact, conf.int = TRUE, tol.root = 1e-9)$conf.int
  list(x = x, y = I(as.numeric(y)), exact = exact, alternative = sub(".", "-", alternative, fixed = TRUE),
       statistic = unname(test$statistic), p = test$p.value, low = interval[1], high = interval[2])
}
draw <- function(n, mean, digits = 5) round(rnorm(n, mean), digits)
rank_tests <- list(
  ranks(draw(10, 1.5), draw(10, 0)), ranks(draw(4, 1), draw(6, 0)), ranks(draw(49, 0.5), draw(30, 0)),
  ranks(draw(12, 0), draw(9, 1), alternative = "less"), ranks(draw(50, 0.5), draw(20, 0), exact = FALSE),
  ranks(draw(14, 1, 1), draw(17, 0, 1), exact = FALSE),
  ranks(draw(6, 1)), ranks(draw(20, 0.6)), ranks(draw(49, 0.3), alternative = "greater"),
  ranks(draw(50, 0.3), exact = FALSE), ranks(round(draw(25, 0.5, 1) + 0.05, 2), exact = FALSE)
)

groups <- data.frame(group = rep(c("a", "b", "c"), c(8, 20, 14)))
groups$y <- round(rnorm(42, c(a = 0, b = 0, c = 1)[groups$group], c(a = 3, b = 1, c = 0.5)[groups$group]), 2)
welch <- oneway.test(y ~ group, groups)

d <- expand.grid(id = factor(1:12), w = factor(1:3), v = factor(1:2))
slopes <- matrix(rnorm(24), 12)
d$y <- round(rnorm(12)[d$id] + slopes[cbind(d$id, d$v)] + 0.3 * as.integer(d$w) + rnorm(72, sd = 0.5), 2)
fit <- function(terms) {
  bf <- lmBF(as.formula(paste("y ~", terms, "+ id + id:w + id:v")), d, whichRandom = "id", progress = FALSE,
             rscaleEffects = c("id:w" = 1, "id:v" = 1, "w:id" = 1, "v:id" = 1), method = "importance", iterations = 2e5)
  message(terms, ": error ", signif(bf@bayesFactor$error, 2))
  bf@bayesFactor$bf
}
both <- fit("w + v")
log_bf <- list(w = both - fit("v"), v = both - fit("w"), "w:v" = fit("w * v") - both)

jsonlite::write_json(
  list(ranks = rank_tests, slopes = list(data = d, log_bf = log_bf),
       welch = list(data = groups, test = unname(c(welch$statistic, welch$parameter, welch$p.value)))),
  "classical.json", dataframe = "columns", auto_unbox = TRUE, digits = 9
)
