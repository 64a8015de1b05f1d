# Writes resources/self_check/expected.json: what R gives for resources/self_check/study.toml.
# Run from the repository's root: Rscript tests/reference/self_check.R
suppressMessages({
  library(survival); library(cmprsk); library(riskRegression); library(relsurv); library(numDeriv); library(jsonlite)
})
YEAR <- 365.25
checks <- list()

made_with <- function(...) {
  paste(c(paste("R", getRversion()), sapply(c(...), function(p) paste(p, packageDescription(p)$Version))), collapse = ", ")
}
# `where` picks a row of one of the product's tables, and `values` are the numbers it must hold.
rows <- function(subject, table, where, values, absolute = 1e-8, relative = 1e-6) {
  lapply(seq_len(nrow(values)), function(i) list(
    subject = subject, table = table, where = as.list(where[i, , drop = FALSE]),
    values = as.list(values[i, , drop = FALSE]), absolute = absolute, relative = relative))
}
analysis <- function(name) list(kind = "analysis", name = name)
check <- function(method, data, reference, ...) {
  checks[[length(checks) + 1]] <<- list(method = method, data = data, reference = reference, rows = c(...))
}
only_row <- setNames(data.frame(row.names = 1), character())
coefficient_rows <- function(name, cause, terms, estimate, variance, ...) {
  rows(analysis(name), "coefficients", data.frame(cause, term = terms), data.frame(estimate, se = sqrt(diag(variance))), ...)
}
loglik_row <- function(name, cause, loglik) rows(analysis(name), "fit", data.frame(cause), data.frame(loglik), 1e-5, 0)
maximised <- function(loglik, starts) {
  fits <- lapply(starts, function(start) suppressWarnings(nlminb(start, function(b) -loglik(b))))
  b <- fits[[which.min(sapply(fits, `[[`, "objective"))]]$par
  curvature <- function(b) hessian(loglik, b, method.args = list(d = 0.01))
  for (step in 1:3) b <- b - solve(curvature(b), grad(loglik, b))
  list(estimate = b, variance = solve(-curvature(b)), loglik = loglik(b))
}

breast <- function(name) {
  d <- read.csv(sprintf("resources/examples/%s.csv", name))
  transform(d, years = rfs_days / YEAR, size = factor(size, c("<=20", "20-50", ">50")), hormonal = factor(hormonal))
}
rotterdam <- breast("rotterdam")
gbsg <- breast("gbsg")
registry <- within(read.csv("resources/examples/simulated_registry.csv"), {
  start <- as.Date(diagnosis_date)
  days <- pmax(as.numeric(as.Date(last_contact) - start), 0.5)
  years <- days / YEAR
  age_days <- as.numeric(start - as.Date(birth_date))
  cause <- match(status, c("Alive", "Cancer death", "Other death")) - 1
  dead <- as.integer(cause > 0)
  sex <- factor(sex, c("Male", "Female"))
  stage <- factor(stage, c("Localized", "Regional", "Distant", "Unknown"))
})
CAUSES <- c("cancer", "other")
REGISTRY <- "Simulated registry"
REGISTRY_TERMS <- c("age", "sex=Female", "stage=Regional", "stage=Distant", "stage=Unknown")

curve <- summary(survfit(Surv(years, rfs) ~ hormonal, gbsg, conf.type = "log-log"), times = c(1, 3, 5))
check("Kaplan-Meier and log-rank", "GBSG trial", made_with("survival"),
  rows(analysis("kaplan_meier"), "survival", data.frame(group = sub(".*=", "", curve$strata), time = curve$time),
       with(curve, data.frame(at_risk = n.risk, estimate = surv, se = std.err, lower, upper))),
  rows(analysis("kaplan_meier"), "tests", data.frame(test = "log_rank"),
       data.frame(chisq = survdiff(Surv(years, rfs) ~ hormonal, gbsg)$chisq)))

curve <- summary(survfit(Surv(years, factor(cause)) ~ sex, registry), times = c(1, 5, 10))
check("Aalen-Johansen and Gray", REGISTRY, made_with("survival", "cmprsk"),
  rows(analysis("aalen_johansen"), "incidence",
       data.frame(group = sub(".*=", "", curve$strata), time = curve$time, cause = rep(CAUSES, each = 6)),
       data.frame(estimate = c(curve$pstate[, 2:3]), se = c(curve$std.err[, 2:3]))),
  rows(analysis("aalen_johansen"), "tests", data.frame(test = "gray", cause = CAUSES),
       data.frame(chisq = with(registry, cuminc(years, cause, sex))$Tests[, "stat"])))

cox <- coxph(Surv(years, rfs) ~ age + size + nodes + hormonal, rotterdam, x = TRUE, eps = 1e-11)
check("Cox", "Rotterdam tumour bank", made_with("survival"),
  coefficient_rows("cox", "all", c("age", "size=20-50", "size=>50", "nodes", "hormonal=yes"), coef(cox), vcov(cox)),
  loglik_row("cox", "all", cox$loglik[2]))

each <- CSC(prodlim::Hist(years, cause) ~ age + sex + stage, subset(registry, select = -status))
woman <- data.frame(age = 70, sex = factor("Female", levels(registry$sex)), stage = factor("Regional", levels(registry$stage)))
risks <- sapply(1:2, function(k) predict(each, woman, times = c(1, 5), cause = k, product.limit = TRUE)$absRisk)
check("Cause-specific Cox", REGISTRY, made_with("survival", "riskRegression"),
  coefficient_rows("each_cause", "cancer", REGISTRY_TERMS, coef(each$models[[1]]), vcov(each$models[[1]])),
  coefficient_rows("each_cause", "other", REGISTRY_TERMS, coef(each$models[[2]]), vcov(each$models[[2]])),
  rows(analysis("each_cause_risk"), "risk", expand.grid(time = c(1, 5), cause = CAUSES), data.frame(estimate = c(risks))))

fit <- crr(registry$years, registry$cause, model.matrix(~ age + sex + stage, registry)[, -1], gtol = 1e-11, maxiter = 50)
check("Fine-Gray", REGISTRY, made_with("cmprsk"),
  coefficient_rows("fine_gray", "cancer", REGISTRY_TERMS, fit$coef, fit$var), loglik_row("fine_gray", "cancer", fit$loglik))

fit <- with(gbsg, {
  x <- log(years)
  knots <- quantile(x[rfs == 1], 0:3 / 3)
  inner <- function(f) sapply(knots[2:3], function(k) {
    w <- (knots[4] - k) / (knots[4] - knots[1])
    f(x - k) - w * f(x - knots[1]) - (1 - w) * f(x - knots[4])
  })
  design <- cbind(1, x, inner(function(v) pmax(v, 0)^3), age, nodes, hormonal == "yes")
  slope <- cbind(0, 1, inner(function(v) 3 * pmax(v, 0)^2), 0, 0, 0)
  maximised(function(b) {
    eta <- design %*% b
    sum(log((slope %*% b)[rfs == 1]) + (eta - x)[rfs == 1]) - sum(exp(eta))
  }, list(c(-2, 1, 0, 0, 0, 0, 0)))
})
check("Royston-Parmar", "GBSG trial", paste(made_with("numDeriv"), "on the written-out likelihood"),
  coefficient_rows("royston_parmar", "all", c("intercept", paste0("time:s", 1:3), "age", "nodes", "hormonal=yes"),
                   fit$estimate, fit$variance, 1e-6, 1e-4),
  loglik_row("royston_parmar", "all", fit$loglik))

fit <- with(subset(registry, years > 1), {
  u <- pmin(years, 10) - 1
  cause <- ifelse(years > 10, 0, cause)
  maximised(function(b) {
    chance <- plogis(b[1] + b[2] * (sex == "Female") + b[3] * (chemotherapy == "Yes"))
    eta <- b[4] + b[5] * (sex == "Female")
    cancer <- function(u) chance * plogis(eta + b[6] + (b[7] + b[8]) * log(u))
    other <- function(u) (1 - chance) * plogis(eta + b[7] * log(u))
    next_day <- u + 1 / YEAR
    sum(log(cbind(cancer(u) + other(u), cancer(u) - cancer(next_day), other(u) - other(next_day))[cbind(seq_along(u), cause + 1)]))
  }, lapply(-2:2, function(alpha) c(alpha, 0, 0, 3, 0, -1, -1, 0)))
})
check("Mixture of competing risks", REGISTRY, paste(made_with("numDeriv"), "on the written-out likelihood"),
  coefficient_rows("mixture", "all", c(paste0("alpha:", c("(Intercept)", "sex=Female", "chemotherapy=Yes")),
                   paste0("eta:", c("(Intercept)", "sex=Female")), "gamma", "phi", "rho"), fit$estimate, fit$variance, 1e-6, 1e-4),
  loglik_row("mixture", "all", fit$loglik))

risks <- predictRisk(cox, gbsg, c(3, 5))
scores <- Score(list(risks), Surv(years, rfs) ~ 1, gbsg, times = c(3, 5), null.model = FALSE)
check("Validation", "Rotterdam on GBSG", made_with("riskRegression"),
  rows(analysis("validation"), "metrics", data.frame(time = c(3, 5)),
       data.frame(auc = scores$AUC$score$AUC, brier = scores$Brier$score$Brier, expected = colMeans(risks),
                  observed = 1 - summary(survfit(Surv(years, rfs) ~ 1, gbsg), times = c(3, 5))$surv)))

known <- within(subset(registry, start <= "2009-12-31"), {
  exit <- pmin(days, pmax(as.numeric(as.Date("2009-12-31") - start), 0.5), 5 * YEAR)
  dead <- dead * (days <= 5 * YEAR & as.Date(last_contact) <= "2009-12-31")
  entry <- pmax(as.numeric(as.Date("2008-01-01") - start), 0)
})
original <- coxph(Surv(exit, dead) ~ age + sex + stage, known, eps = 1e-11)
window <- subset(known, exit > entry)
period <- coxph(Surv(entry, exit, dead) ~ age + sex + stage, window, eps = 1e-11)
recalibrated <- coxph(Surv(entry, exit, dead) ~ age + sex + stage, window, init = coef(original), iter.max = 0)
target <- subset(registry, format(start, "%Y") == "2010")
average <- function(fit) rowMeans(summary(survfit(fit, target, se.fit = FALSE), times = c(1, 3) * YEAR)$surv)
check("Temporal recalibration", REGISTRY, made_with("survival"),
  rows(analysis("recalibration"), "marginal", expand.grid(time = c(1, 3), model = c("cohort", "period", "recalibrated", "observed")),
       data.frame(estimate = c(average(original), average(period), average(recalibrated),
                               summary(survfit(Surv(years, dead) ~ 1, target), times = c(1, 3))$surv))))

series <- read_json("resources/life_tables/us.json", simplifyVector = TRUE, simplifyDataFrame = FALSE)$life_table$series
ages <- series[[1]]$ages
calendar <- series[[1]]$years
rates <- structure(
  array(unlist(lapply(series, function(s) t(s$hazard))) / YEAR, c(length(ages), length(calendar), 2),
        list(age = ages, year = calendar, sex = sapply(series, `[[`, "sex"))),
  dimid = c("age", "year", "sex"), type = c(2, 3, 1), class = "ratetable",
  cutpoints = list(ages * YEAR, as.Date(paste0(calendar, "-01-01")), NULL))
matched <- with(registry, data.frame(days, dead, age = age_days, year = start, sex = tolower(sex)))
times <- c(1, 5, 10)
ederer1 <- survexp(~ 1, matched, times = times * YEAR, ratetable = rates)$surv
expected <- sum(survexp(days ~ 1, matched, method = "individual.h", ratetable = rates))
check("Expected survival", paste(REGISTRY, "and the US life table"), made_with("survival"),
  rows(analysis("population"), "survival", data.frame(time = times), data.frame(ederer1)),
  rows(analysis("population"), "smr", only_row, data.frame(expected, estimate = sum(matched$dead) / expected)))

# relsurv approximates the integral of the rates, which is why the tolerance is wider.
net <- summary(rs.surv(Surv(days, dead) ~ 1, matched, ratetable = rates, method = "pohar-perme", add.times = times * YEAR),
               times = times * YEAR)
check("Relative survival", paste(REGISTRY, "and the US life table"), made_with("relsurv"),
  rows(analysis("population"), "survival", data.frame(time = times),
       data.frame(pohar_perme = net$surv, pohar_perme_se = net$std.err), 3e-4, 0))

counts <- transform(subset(read.csv("resources/examples/simulated_trends.csv"), cancer == "Simulated A"), size = alive - lost / 2)
excess_link <- with(counts, structure(class = "link-glm", list(
  linkfun = function(p) log(-log(pmin(p / expected, 0.999))), linkinv = function(eta) expected * exp(-exp(eta)),
  mu.eta = function(eta) -expected * exp(eta - exp(eta)), valideta = function(eta) TRUE, name = "log excess hazard")))
trend <- function(at) suppressWarnings(glm(  # half a patient is not a whole number
  cbind(size - died, died) ~ 0 + I(year - min(year)) + pmax(year - at, 0) + factor(interval), binomial(excess_link), counts,
  control = list(epsilon = 1e-13, maxit = 100)))
candidates <- (min(counts$year) + 3):(max(counts$year) - 5)
at <- candidates[which.min(sapply(candidates, function(at) deviance(trend(at))))]
fit <- trend(at)
dispersion <- sum(residuals(fit, "pearson")^2) / fit$df.residual
check("Joinpoint trend", "Simulated grouped counts", paste(made_with(), "glm at every allowed year", sep = ", "),
  rows(analysis("joinpoint"), "models", data.frame(n_joinpoints = 1), data.frame(loglik = -deviance(fit) / 2, dispersion)),
  rows(analysis("joinpoint"), "coefficients", data.frame(term = c("slope", paste("slope change at", at), paste("interval", 1:10))),
       data.frame(estimate = coef(fit), se = sqrt(dispersion * diag(vcov(fit)))), 1e-6, 1e-4))

patient <- function(calculator, answers, survived) list(kind = "patient", calculator = calculator, answers = answers, survived = survived)
# The man of 72 with stage III adenocarcinoma and chemotherapy, from the coefficients of Xie and colleagues (2023).
chance <- plogis(-1.26 + 0.28 * 0.7 + 0.45 + 2.25)
eta <- 2.67 - 0.15 * 0.7 - 0.56
dead <- function(u) 1 - chance * plogis(eta - 2.20 - (0.76 + 0.42) * log(u)) - (1 - chance) * plogis(eta - 0.76 * log(u))
man <- list(age = "72", sex = "male", education_over_12 = "no", histology = "adenocarcinoma", chemotherapy = "yes",
            stage = "III", margin = "R0", reoperation = "no")
check("Oesophageal calculator", "An invented patient", paste(made_with(), "on the published coefficients"),
  rows(patient("oesophageal", man, 1), "risk", data.frame(time = c(3, 5)), data.frame(dead = dead(c(2, 4)))),
  rows(patient("oesophageal", man, 3.5), "risk", data.frame(time = 4.5), data.frame(dead = 1 - (1 - dead(3.5)) / (1 - dead(2.5)))))

profiles <- read.csv("tests/reference/predict-breast/cases.csv", colClasses = "character")
for (version in c("3.1", "2.2")) {
  inputs <- setdiff(names(profiles)[4:21], if (version == "2.2") c("pr", "smoker", "radiotherapy", "heart_dose_gy"))
  chosen <- subset(profiles, model == version & years_survived == "0" & case_id %in% c("P001", "P002", "P003"))
  check(paste("PREDICT Breast", version), "Three invented patients", "The authors' R package, predictv30r 0.3.2",
    unlist(recursive = FALSE, lapply(seq_len(nrow(chosen)), function(i) rows(
      patient(paste0("predict-breast-", version), as.list(chosen[i, inputs]), 0), "risk", data.frame(time = c(5, 10, 15)),
      data.frame(alive = as.numeric(chosen[i, c("os_5", "os_10", "os_15")]) / 100), 1e-7, 0))))
}

# The workbook holds the same patients as this text file.
check("Reading a workbook", "60 invented patients", made_with(),
  rows(list(kind = "cohort", name = "workbook"), "summary", only_row, with(read.csv("tests/reference/samples/clean.csv"), data.frame(
    n = length(status), deaths = sum(status != "Alive"),
    person_years = sum(as.numeric(as.Date(last_contact_date) - as.Date(surgery_date))) / YEAR,
    mean_age = mean(as.numeric(as.Date(surgery_date) - as.Date(birth_date))) / YEAR))))

lines <- sapply(checks, toJSON, auto_unbox = TRUE, digits = NA)
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "resources/self_check/expected.json")
