"""A mixture model's own tables and figures: effects by parameter, the distributions compared, and the selection."""

from dataclasses import replace

from engine.analyses import model_effects
from engine.errors import Refusal
from engine.fitting.fit import Estimates, Fit
from engine.fitting.mixture import fit_mixture
from engine.fitting.mixture_checks import PARAMETER_MEANINGS
from engine.fitting.mixture_problem import ALPHA, ETA
from engine.fitting.selection import Selection
from engine.numerics.distributions import DISTRIBUTION_NAMES
from engine.prediction.mixture import PARAMETERS, MixtureModel, Structure
from engine.prediction.terms import Interaction
from engine.progress import Progress, portion
from engine.results.figures import Figure
from engine.results.phrases import capitalised, counted, listed
from engine.results.tables import Field, Row, Style, Table


def effects(fit: Fit, model: MixtureModel, progress: Progress) -> tuple[list[Figure], list[Table], list[str]]:
    """Ratios with their figures for alpha and eta, a test of each term in every parameter, and notes."""
    alone, notes = _univariable(fit, model, progress)
    main, noun = model.outcomes[0], fit.cohort.wording.event
    timing_ratio = "odds ratio" if model.distribution == "log_logistic" else "hazard ratio"
    described = {
        ALPHA: ("chance", "odds ratio", f'that the {noun} is from "{main}"', "Each is exp(alpha's coefficient)."),
        ETA: (
            "timing",
            timing_ratio,
            f"for an earlier {noun}, given its cause",
            "Each is exp(-eta's coefficient), so that above 1 means sooner."
            + (f' For "{main}", gamma\'s coefficients add to these.' if model.gamma.terms else "")
            + (" Predictors of the shape make them change with time." if model.phi.terms or model.rho.terms else ""),
        ),
    }
    figures: list[Figure] = []
    tables: list[Table] = []
    tests: list[Row] = []
    for place, parameter in enumerate(model.parameters):
        if not parameter.terms:
            continue
        name, ratio, meaning, note = described.get(place, ("", "", "", ""))
        view = _view(fit, model, place)
        own = {table.name: table for table in model_effects.tables(view, [_within(e, place) for e in alone], ratio)}
        tests += [{"parameter": PARAMETERS[place], **row} for row in own["term_tests"].rows]
        if place not in described:
            continue
        title = f"{capitalised(name)}: {ratio}s {meaning}"
        if (ratios := own.get("ratios")) is not None:
            tables.append(replace(ratios, name=f"{name}_ratios", title=title, note=f"{note} {ratios.note}"))
        figures += [replace(f, name=f"{name}_{f.name}", title=title) for f in model_effects.figures(view, ratio)]
    if tests:
        fields = (Field("parameter", "Parameter"), Field("term", "Term"), *model_effects.CHI_SQUARED_FIELDS)
        tables.append(Table("term_tests", "Test of each term, given the others", fields, tests, _legend()))
    return figures, tables, notes


def clearest(fit: Fit, model: MixtureModel) -> str:
    """Which terms matter, for the headline."""
    sentences = []
    for place, question in ((ALPHA, "For which cause comes first"), (ETA, "For how soon")):
        if ranking := model_effects.strongest(_view(fit, model, place)):
            sentences.append(f"{question}, {ranking[0].lower()}{ranking[1:]}")
    return " ".join(sentences)


def distributions(fit: Fit, model: MixtureModel, progress: Progress) -> tuple[Table, str]:
    """The same terms under each distribution, and a sentence on which fits best."""
    fitted, failures = {model.distribution: fit.estimates[0]}, []
    for place, other in enumerate(name for name in DISTRIBUTION_NAMES if name != model.distribution):
        try:
            step = portion(progress, place / 2, (place + 1) / 2)
            fitted[other] = fit_mixture(fit.cohort, model.structure, other, model.outcomes[0], step).estimates[0]
        except Refusal as refusal:
            failures.append(f"{capitalised(DISTRIBUTION_NAMES[other])}: {refusal.cause}")
    best = min(fitted, key=lambda name: fitted[name].aic)
    rows: list[Row] = [
        {
            "distribution": name,
            "label": capitalised(label) + (" (used)" if name == model.distribution else ""),
            "loglik": fitted[name].loglik if name in fitted else None,
            "aic": fitted[name].aic if name in fitted else None,
            "above_best": fitted[name].aic - fitted[best].aic if name in fitted else None,
        }
        for name, label in DISTRIBUTION_NAMES.items()
    ]
    fields = (
        Field("label", "Distribution"),
        Field("loglik", "Log likelihood", Style.NUMBER),
        Field("aic", "AIC", Style.NUMBER),
        Field("above_best", "Above the lowest", Style.NUMBER),
    )
    table = Table(
        "distributions", "The distributions compared", fields, rows, " ".join(["Lower is better.", *failures])
    )
    used = DISTRIBUTION_NAMES[model.distribution]
    if best == model.distribution:
        return table, f"The {used} distribution has the lowest AIC." if len(fitted) > 1 else ""
    lead = fitted[model.distribution].aic - fitted[best].aic
    return table, f"The {DISTRIBUTION_NAMES[best]} distribution has a lower AIC than the {used}, by {lead:.1f}."


def frequencies(selection: Selection) -> Table:
    rows: list[Row] = []
    for term in selection.terms:
        counts = {name: selection.chosen[place, term] / selection.samples for place, name in enumerate(PARAMETERS)}
        kept = [
            name + (" (forced)" if term in selection.forced[place] else "")
            for place, name in enumerate(PARAMETERS)
            if selection.keeps(place, term)
        ]
        rows.append({"term": term.label, **counts, "kept": ", ".join(kept)})
    shares = (Field(name, capitalised(name), Style.PERCENT, 1) for name in PARAMETERS)
    note = (
        f"{_legend()} In {selection.unsound:,} of the samples a term ran away or could not be estimated; "
        "they are counted like the others. Interactions that no sample chose are not listed."
    )
    title = f"How often each term was chosen in {counted(selection.samples, 'bootstrap sample')}"
    return Table("selection", title, (Field("term", "Term"), *shares, Field("kept", "Kept in")), rows, note)


def kept_in_words(forced: Structure, selected: Structure) -> str:
    pairs = zip(selected, forced, strict=True)
    kept = dict.fromkeys(term.label for terms, given in pairs for term in terms if term not in given)
    return f"The selection kept {listed(kept) or 'none of the candidates'}."


def _legend() -> str:
    return capitalised(listed(f"{name} is {meaning}" for name, meaning in PARAMETER_MEANINGS.items())) + "."


def _view(fit: Fit, model: MixtureModel, place: int) -> Fit:
    return replace(fit, terms=model.structure[place], estimates=(_within(fit.estimates[0], place),))


def _within(estimates: Estimates, place: int) -> Estimates:
    """Named so that one parameter's effects read as a whole model's. A higher eta is later, so its sign is turned."""
    names = tuple(name.removeprefix(f"{PARAMETERS[place]}:") if ":" in name else f":{name}" for name in estimates.names)
    return replace(estimates, names=names, values=-estimates.values if place == ETA else estimates.values)


def _univariable(fit: Fit, model: MixtureModel, progress: Progress) -> tuple[list[Estimates], list[str]]:
    """Each predictor by itself, in whichever of alpha and eta it has in the full model."""
    if len(fit.terms) == 1:
        return list(fit.estimates), []
    terms = [term for term in dict.fromkeys(model.alpha.terms + model.eta.terms) if not isinstance(term, Interaction)]
    alone: list[Estimates] = []
    failures = []
    for place, term in enumerate(terms):
        structure = (*((term,) if term in each.terms else () for each in (model.alpha, model.eta)), (), (), ())
        step = portion(progress, place / len(terms), (place + 1) / len(terms))
        try:
            alone += fit_mixture(fit.cohort, structure, model.distribution, model.outcomes[0], step).estimates
        except Refusal as refusal:
            failures.append(f'"{term.label}" has no univariable estimate. {refusal.cause}')
    return alone, failures
