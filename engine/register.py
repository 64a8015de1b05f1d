"""Every analysis and family of model, under the `kind` that study and calculator files give it.

They are named rather than imported, so that a study or a calculator loads only what it uses.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Page:
    """A page of the Cohort tab, whose form is made from the request's `Ask`s."""

    title: str
    noun: str  # names each one that is made: "Table" gives "Table 1"
    purpose: str
    live: bool = False  # quick enough to run on every edit


@dataclass(frozen=True, slots=True)
class Analysis:
    request: str  # a subclass of Request
    page: Page | None = None  # None if a tab has a form designed for it
    gives_model: bool = False  # which later analyses can name


@dataclass(frozen=True, slots=True)
class Family:
    title: str  # on the Models tab
    request: str  # a subclass of ModelRequest
    model: str  # a subclass of StoredModel
    recalibrate: str | None = None  # (model, cohort, progress) -> Fit, with the effects fixed and a new baseline


FAMILIES = {
    "cox": Family(
        "Cox: the usual choice",
        "engine.analyses.cox:CoxRequest",
        "engine.prediction.cox:CoxModel",
        "engine.fitting.cox:recalibrate",
    ),
    "fine_gray": Family(
        "Fine-Gray: one cause among others",
        "engine.analyses.fine_gray:FineGrayRequest",
        "engine.prediction.fine_gray:FineGrayModel",
        "engine.fitting.fine_gray:recalibrate",
    ),
    "royston_parmar": Family(
        "Royston-Parmar: smooth curves",
        "engine.analyses.royston_parmar:RoystonParmarRequest",
        "engine.prediction.royston_parmar:RoystonParmarModel",
        "engine.fitting.royston_parmar:recalibrate",
    ),
    "mixture": Family(
        "Mixture: two competing causes",
        "engine.analyses.mixture:MixtureRequest",
        "engine.prediction.mixture:MixtureModel",
        "engine.fitting.mixture:recalibrate",
    ),
}

# A calculator may hold these too, though no family fits them.
OTHER_MODELS = {
    "optional_blocks": "engine.prediction.optional_blocks:OptionalBlocksModel",
    "predict_breast": "engine.prediction.predict_breast:PredictBreastModel",
    "general_population": "engine.prediction.general_population:GeneralPopulationModel",
}

ANALYSES = {
    "describe": Analysis(
        "engine.analyses.describe:DescribeRequest",
        Page("Table 1", "Table", "Describe who the patients are: Table 1 of a paper, overall or by group.", live=True),
    ),
    "curves": Analysis("engine.analyses.curves:CurvesRequest"),
    "template": Analysis("engine.analyses.template:TemplateRequest", gives_model=True),
    "predict": Analysis("engine.analyses.predict:PredictRequest"),
    "compare": Analysis("engine.analyses.compare:CompareRequest"),
    "validate": Analysis("engine.analyses.validate:ValidateRequest"),
    "recalibrate": Analysis("engine.analyses.recalibrate:RecalibrateRequest", gives_model=True),
    "population": Analysis("engine.analyses.population:PopulationRequest"),
    "trends": Analysis("engine.analyses.trends:TrendsRequest"),
}


def request_names() -> dict[str, str]:
    entries: dict[str, Family | Analysis] = {**FAMILIES, **ANALYSES}
    return {kind: entry.request for kind, entry in entries.items()}


def model_names() -> dict[str, str]:
    return {kind: family.model for kind, family in FAMILIES.items()} | OTHER_MODELS


def gives_model(kind: str) -> bool:
    return kind in FAMILIES or ANALYSES[kind].gives_model
