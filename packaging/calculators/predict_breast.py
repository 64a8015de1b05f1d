"""PREDICT breast 3.1 and 2.2. The numbers are those of the authors' R package predictv30r 0.3.2 (MIT licence)."""

from math import log
from pathlib import Path

from predict_breast_inputs import inputs

import resources
from engine.prediction.calculator import Calculator, Comparison, Origin, Remark
from engine.prediction.model import Meaning
from engine.prediction.predict_breast import Curve, Equation, PredictBreastModel
from engine.prediction.wording import Wording

Levels = dict[str, tuple[float, ...]]
LICENCE = Path(resources.ROOT, "calculators", "predict-breast-licence.txt")
HORMONE = -0.3857
DIAGNOSIS_YEAR = 17  # years since 2000, fixed as in the authors' tool


def marker(positive: float, negative: float) -> Levels:
    return {"positive": (positive,), "negative": (negative,), "unknown": (0,)}


def given(effect: float) -> Levels:
    return {"no": (0,), "yes": (effect,)}


def detection(screened: float) -> Levels:
    return {"symptoms": (0,), "screening": (screened,), "unknown": (0.204 * screened,)}


def grade(each: float) -> Levels:
    return {str(level): (level * each,) for level in (1, 2, 3)}


def treatments(extended_hormone: float | None) -> dict[str, Levels]:
    """Without an effect of extended hormone therapy, those for ER-negative cancer, where none is covered."""
    hormone: Levels = {"0": (0,)}
    if extended_hormone is not None:
        hormone |= {"5": (HORMONE,), "10": (*[HORMONE] * 10, HORMONE + extended_hormone)}
    return {
        "hormone_years": hormone,
        "chemo_generation": {"0": (0,), "2": (-0.248,), "3": (-0.446,)},
        "trastuzumab": given(-0.3567),
        "bisphosphonates": given(-0.198),
    }


def curve(column: str, coefficient: float, power: float = 1, *, ln: bool = False, **shape: float) -> Curve:
    shift, scale, centre = shape.get("shift", 0), shape.get("scale", 1), shape.get("centre", 0)
    return Curve(column=column, coefficient=coefficient, power=power, log=ln, shift=shift, scale=scale, centre=centre)


def model(positive: Equation, negative: Equation, other: Equation) -> PredictBreastModel:
    return PredictBreastModel(
        meaning=Meaning.COMPLETE,
        outcomes=("cancer", "other"),
        span=(0, 15),
        breast={"positive": positive, "negative": negative},
        other=other,
    )


def version_2() -> PredictBreastModel:
    her2 = marker(0.2413, -0.0762)
    positive = Equation(
        baseline_constant=0.7424402,
        baseline=(curve("year", -7.527762, -0.5), curve("year", -1.812513, -0.5, ln=True)),
        curves=(
            curve("age", 34.53642, -2, scale=10, centre=0.0287449295),
            curve("age", -34.20342, -2, ln=True, scale=10, centre=0.0510121013),
            curve("size_mm", 0.7530729, 0, ln=True, scale=100, centre=-1.545233938),
            curve("nodes", 0.7060723, 0, ln=True, shift=1, scale=10, centre=-1.387566896),
        ),
        levels={
            "grade": grade(0.746655),
            "detection": detection(-0.22763366),
            "her2": her2,
            "ki67": marker(0.14904, -0.11333),
            **treatments(-0.26),
        },
    )
    negative = Equation(
        baseline_constant=-1.156036,
        baseline=(curve("year", 0.4707332, -2), curve("year", -3.51355, -1)),
        curves=(
            curve("age", 0.0089827, centre=56.3254902),
            curve("size_mm", 2.093446, 0.5, scale=100, centre=0.5090456276),
            curve("nodes", 0.6260541, 0, ln=True, shift=1, scale=10, centre=-1.086916249),
        ),
        levels={"grade": {"1": (0,), "2": (1.129091,), "3": (1.129091,)}, "her2": her2, **treatments(None)},
    )
    other = Equation(
        baseline_constant=-6.052919,
        baseline=(curve("year", 1.079863, 0, ln=True), curve("year", 0.3255321, 0.5)),
        curves=(curve("age", 0.0698252, 2, scale=10, centre=34.23391957),),
        levels={},
    )
    return model(positive, negative, other)


def version_3() -> PredictBreastModel:
    def age(coefficient: float, power: float, *, ln: bool = False) -> Curve:
        return curve("age", coefficient, power, ln=ln, shift=-24, scale=100)

    def baseline(power: float, plain: float, logged: float) -> tuple[Curve, Curve]:
        return curve("year", plain, power, scale=10), curve("year", logged, power, ln=True, scale=10)

    offset, radiotherapy = -log(0.8758), given(log(0.82))
    positive = Equation(
        baseline_constant=-2.3193510039281637,
        baseline=baseline(-0.5, -3.622538332641392, -0.542240944493945),
        constant=-0.048251370712776756 * DIAGNOSIS_YEAR + offset,
        curves=(
            age(0.1958986203588129, -0.5),
            age(2.929125051895787, 2),
            Curve(column="size_mm", coefficient=2.27417420673498, scale=20, saturating=True),
            curve("nodes", 0.6724828209061207, 0, ln=True, shift=1),
        ),
        levels={
            "grade": grade(0.7050339629739382),
            "detection": detection(-0.32039363353015476),
            "her2": {
                "positive": (0.608, 0.532, 0.457, 0.382, 0.307, 0.231, 0.156, 0.081, 0.006, 0),
                "negative": (-0.053, -0.046, -0.040, -0.033, -0.027, -0.020, -0.014, -0.007, 0),
                "unknown": (0,),
            },
            "ki67": marker(0.14904, -0.11333),
            "pr": marker(-0.0619, 0.2624),
            "radiotherapy": radiotherapy,
            **treatments(-0.301),
        },
    )
    negative = Equation(
        baseline_constant=-3.0153139765165835,
        baseline=baseline(-1, -0.5755380524044251, -0.1028439317178058),
        constant=-0.045504610416172736 * DIAGNOSIS_YEAR + offset,
        curves=(
            age(1.7560679383953317, 1),
            age(4.555274634880487, 1, ln=True),
            curve("size_mm", 0.7443277265210039, 0, ln=True),
            curve("nodes", 0.6308590364310884, 0, ln=True, shift=1),
        ),
        levels={
            "grade": grade(0.3462287839000938),
            "detection": detection(-0.2110969326598672),
            "her2": marker(0.2316, -0.08589),
            "pr": marker(-0.2231, 0.0296),
            "radiotherapy": radiotherapy,
            **treatments(None),
        },
    )
    other = Equation(
        baseline_constant=-4.845654758283992,
        baseline=(curve("year", 1.341348310005262, 0, ln=True, scale=10), curve("year", 0.49539394353046057, scale=10)),
        constant=-0.021186462111818898 * DIAGNOSIS_YEAR - log(1.027876),
        curves=(
            age(4.211443507724736, 3),
            age(-31.41202815365277, 3, ln=True),
            Curve(column="heart_dose_gy", coefficient=log(1.02), when={"radiotherapy": ("yes",)}),
        ),
        levels={
            "smoker": {"no": (log(1 / 1.025),), "yes": (log(1.25 / 1.025),)},
            "chemo_generation": {"0": (0,), "2": (log(1.2),), "3": (log(1.2),)},
        },
    )
    return model(positive, negative, other)


def calculator(version: str, predictor: PredictBreastModel, origin: Origin, about: str, *remarks: Remark) -> Calculator:
    five_years_on = Comparison(
        label="Five years on",
        help="For a woman who has completed 5 years of hormone therapy: stopping now, against going on to 10 years.",
        survived=5,
        at=15,
        first={"hormone_years": "5"},
        second={"hormone_years": "10"},
    )
    return Calculator(
        name=f"predict-breast-{version}",
        title=f"Early breast cancer: PREDICT {version}",
        version=version,
        for_whom="Women who have had surgery for early invasive cancer in one breast.",
        not_for="Men, in-situ disease alone, distant metastases, cancer in both breasts, chemotherapy before surgery, "
        "or earlier cancer treatment.",
        wording=Wording(start="surgery", causes={"cancer": "died of breast cancer"}),
        inputs=inputs(version_3=version == "3.1"),
        model=predictor,
        origin=origin,
        limits=(
            "The model does not know whether the cancer has come back.",
            "This is an independent implementation of PREDICT, not endorsed by its authors.",
        ),
        about=(
            "This is an independent implementation of PREDICT, a model by Paul Pharoah and colleagues at the "
            "University of Cambridge. They have not endorsed it. Its versions differ by amounts that matter in the "
            "clinic, so never mix their figures.",
            "Equations. In year k the hazard of death from breast cancer is [B(k) − B(k − 1)] exp(P + T), with one "
            "baseline B and index P for ER-positive cancer and another for ER-negative; T adds up the effects of the "
            "treatments chosen. Other causes have their own baseline and index. Survival is the product of the two "
            "curves, each year's deaths are shared between the causes as the two curves fall, and risks are joined by "
            "straight lines between whole years. The coefficients are in this calculator's file.",
            "Each treatment's benefit is the change in survival when it is added to those above it. The parts depend "
            "on that order; the total does not. No interval for a woman's survival is published, so none is shown. "
            "The cautions for large tumours, many nodes and high heart doses are at limits of our choosing.",
            about,
            f"The coefficients are from the R package predictv30r 0.3.2.\n\n{LICENCE.read_text('utf-8').strip()}",
        ),
        sex="female",
        headline_at=10,
        untreated="Surgery alone",
        remarks=remarks,
        comparisons=(five_years_on,),
    )


def calculators() -> list[Calculator]:
    newer = Origin(
        source="Grootes, Wishart and Pharoah. npj Breast Cancer 2024;10:6",
        published=True,
        population="Women with early breast cancer in eastern England",
        patients=35474,
        years=(2000, 2017),
    )
    older = Origin(
        source="Candido dos Reis and colleagues. Breast Cancer Res 2017;19:58",
        published=True,
        population="Women with early breast cancer in East Anglia, England",
        patients=5694,
        years=(1999, 2003),
    )
    return [
        calculator(
            "3.1",
            version_3(),
            newer,
            "Version 3.1 counts deaths that chemotherapy and radiotherapy cause, so a treatment's net benefit can be "
            "negative. As in the authors' tool, the year of diagnosis is fixed at 2017.",
            Remark(
                text="Treatments have side effects. Of these, the figures count only extra deaths from "
                "chemotherapy and radiotherapy."
            ),
        ),
        calculator(
            "2.2",
            version_2(),
            older,
            "After years already survived, our figures differ on purpose from the authors' code for version 2.2, which "
            "subtracts other-cause survival where it should divide by it and so overstates survival in older women. "
            "We condition as their version 3 does. By the authors' 2020 account, only the first 10 years had been "
            "validated.",
            Remark(text="Treatments have side effects, which these figures do not count."),
            Remark(text="The figures after 10 years had not been validated by the model's authors.", beyond=10),
            Remark(
                text="For ER-negative cancer, this version scores grades 2 and 3 alike.",
                when={"er": ("negative",), "grade": ("2", "3")},
            ),
        ),
    ]
