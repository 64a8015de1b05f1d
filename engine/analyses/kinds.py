"""The register of analyses."""

# Named rather than imported, so that a study loads only the kinds it uses.
KINDS = {
    "describe": "engine.analyses.describe:DescribeRequest",
    "curves": "engine.analyses.curves:CurvesRequest",
    "cox": "engine.analyses.cox:CoxRequest",
    "fine_gray": "engine.analyses.fine_gray:FineGrayRequest",
    "royston_parmar": "engine.analyses.royston_parmar:RoystonParmarRequest",
    "mixture": "engine.analyses.mixture:MixtureRequest",
    "template": "engine.analyses.template:TemplateRequest",
    "predict": "engine.analyses.predict:PredictRequest",
    "compare": "engine.analyses.compare:CompareRequest",
    "validate": "engine.analyses.validate:ValidateRequest",
    "recalibrate": "engine.analyses.recalibrate:RecalibrateRequest",
    "population": "engine.analyses.population:PopulationRequest",
    "trends": "engine.analyses.trends:TrendsRequest",
}
# Those that give a model, which later analyses can name.
MODEL_KINDS = ("cox", "fine_gray", "royston_parmar", "mixture", "template", "recalibrate")
