"""The register of analyses."""

# Named rather than imported, so that a study loads only the kinds it uses.
# Each family of model, with what the Models tab calls it.
MODEL_FAMILIES = {
    "cox": ("engine.analyses.cox:CoxRequest", "Cox: the usual choice"),
    "fine_gray": ("engine.analyses.fine_gray:FineGrayRequest", "Fine-Gray: one cause among others"),
    "royston_parmar": ("engine.analyses.royston_parmar:RoystonParmarRequest", "Royston-Parmar: smooth curves"),
    "mixture": ("engine.analyses.mixture:MixtureRequest", "Mixture: two competing causes"),
}
KINDS = {
    "describe": "engine.analyses.describe:DescribeRequest",
    "curves": "engine.analyses.curves:CurvesRequest",
    **{kind: request for kind, (request, _) in MODEL_FAMILIES.items()},
    "template": "engine.analyses.template:TemplateRequest",
    "predict": "engine.analyses.predict:PredictRequest",
    "compare": "engine.analyses.compare:CompareRequest",
    "validate": "engine.analyses.validate:ValidateRequest",
    "recalibrate": "engine.analyses.recalibrate:RecalibrateRequest",
    "population": "engine.analyses.population:PopulationRequest",
    "trends": "engine.analyses.trends:TrendsRequest",
}
# Those that give a model, which later analyses can name.
MODEL_KINDS = (*MODEL_FAMILIES, "template", "recalibrate")
