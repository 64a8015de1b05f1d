"""Conditional survival after oesophagectomy (Xie and colleagues, Int J Surg 2023;109:1141)."""

from engine.prediction.calculator import Calculator, Origin, Remark, Validation
from engine.prediction.inputs import Choice, ChoiceInput, NumberInput
from engine.prediction.mixture import MixtureModel, Parameter
from engine.prediction.model import Meaning
from engine.prediction.terms import Categorical, Numeric, Term
from engine.prediction.wording import Wording

NO_YES = (Choice("no", "No"), Choice("yes", "Yes"))
INPUTS = (
    NumberInput(
        name="age", label="Age at surgery", role="age", minimum=30, maximum=90, unit="years", usual=(45, 75),
        help="The age on the day of the operation, not today.",
    ),
    ChoiceInput(
        name="sex", label="Sex", role="sex",
        choices=(Choice("male", "Male", "male"), Choice("female", "Female", "female")),
    ),
    ChoiceInput(
        name="education_over_12", label="Over 12 years of education", choices=NO_YES,
        help="School and any later study, counted together.",
    ),
    ChoiceInput(
        name="histology", label="Tumour type", help="As in the pathology report.",
        choices=(Choice("adenocarcinoma", "Adenocarcinoma"), Choice("squamous", "Squamous cell")),
    ),
    ChoiceInput(
        name="chemotherapy", label="Chemotherapy before surgery", choices=NO_YES,
        help="With or without radiotherapy. It describes who was treated, not what the treatment does.",
    ),
    ChoiceInput(
        name="stage", label="Pathological stage", help="The stage of the removed specimen, not the clinical stage.",
        choices=(Choice("0-I", "0–I"), Choice("II", "II"), Choice("III", "III"), Choice("IV", "IV")),
    ),
    ChoiceInput(
        name="margin", label="Resection margin", help="R0: no tumour at the margins. R1 or R2: tumour was left.",
        choices=(Choice("R0", "R0 (clear)"), Choice("R1-R2", "R1 or R2 (not clear)")),
    ),
    ChoiceInput(
        name="reoperation", label="Reoperation within 30 days", choices=NO_YES,
        help="A further operation in the 30 days after the oesophagectomy.",
    ),
)  # fmt: skip
TERMS: dict[str, Term] = {
    item.name: Categorical(item.name, tuple(choice.value for choice in item.choices))
    if isinstance(item, ChoiceInput)
    else Numeric(item.name, centre=65, unit=10)
    for item in INPUTS
}
ABOUT = (
    "Equations. With u the years since surgery less one: p = expit(x·α) is the chance that the eventual death is from "
    "the cancer; S1(u) = expit(x·η + γ + (φ + ρ) ln u) and S2(u) = expit(x·η + φ ln u); the risks of death from the "
    "cancer and from other causes are F1 = p (1 − S1) and F2 = (1 − p)(1 − S2). For someone alive at u0, each risk is "
    "(F(u) − F(u0)) / (1 − F1(u0) − F2(u0)). The coefficients are the paper's.",
    "Three readings of the paper are ours. First, it prints S = 1 − expit(v), which with its own coefficients gives "
    "negative risks; we use S = expit(v). Second, it does not say that the clock starts one year after surgery; only "
    "that start gives its worked example. Third, it does not give the scale of age; we use (age − 65) / 10. The "
    "example fixes the centre, but nothing published lets us check the unit.",
    "With these readings the paper's example patient, alive at one year, has a risk of death by three years of 30.5% "
    "(21.8% from the cancer), where the paper reports 30.4% (21.7%).",
    "No covariance matrix is published, so no interval is shown. No age range is published either: accepting 30 to 90, "
    "with a caution under 45 and over 75, is our choice. For old patients with early cancers the model is too hopeful.",
    "The authors had not validated it outside Sweden. Validate it on your own recent patients, and recalibrate it if "
    "it is out of date.",
)


def parameter(constant: float, **effects: tuple[float, ...]) -> Parameter:
    return Parameter(constant, tuple(TERMS[name] for name in effects), sum(effects.values(), ()))


def calculators() -> list[Calculator]:
    model = MixtureModel(
        meaning=Meaning.COMPLETE, outcomes=("cancer", "other"), span=(1, 5), distribution="log_logistic",
        alpha=parameter(
            -1.26, age=(0.28,), histology=(0.58,), chemotherapy=(0.45,), stage=(1.57, 2.25, 2.37), margin=(1.62,)
        ),
        eta=parameter(
            2.67, age=(-0.15,), sex=(0.29,), education_over_12=(0.38,), histology=(-0.26,), stage=(0, -0.56, -0.98),
            margin=(-0.62,), reoperation=(-0.46,),
        ),
        gamma=parameter(-2.20), phi=parameter(-0.76), rho=parameter(-0.42),
    )  # fmt: skip
    origin = Origin(
        source="Xie, Santoni, Bottai and colleagues. Prediction of conditional survival in esophageal cancer in a "
        "population-based cohort study. Int J Surg 2023;109:1141",
        published=True,
        population="Sweden, alive one year after curative oesophagectomy",
        patients=1027,
        years=(1987, 2010),
    )
    validations = (
        Validation(
            cohort="The 1,027 patients it was derived from, as the authors report",
            external=False,
            summary="The AUC for death from any cause was 0.74 at 3 years and 0.76 at 5 years.",
        ),
        Validation(
            cohort="558 Swedish patients treated in 2011–2013, as the authors report",
            external=True,
            summary="The AUC for death from any cause was 0.73 at 3 years and 0.72 at 5 years.",
        ),
    )
    chemotherapy = Remark(
        when={"chemotherapy": ("yes",)},
        text="Chemotherapy before surgery tells the model who was treated. It does not show what the treatment does.",
    )
    return [
        Calculator(
            name="oesophageal",
            title="Oesophageal cancer after surgery",
            version="1.0",
            for_whom="People alive one to five years after an oesophagectomy meant to cure the cancer.",
            not_for="The first year after surgery, or cancer treated without surgery.",
            wording=Wording(start="surgery"),
            inputs=INPUTS,
            model=model,
            origin=origin,
            validations=validations,
            limits=("The model does not know whether the cancer has come back.",),
            about=ABOUT,
            remarks=(chemotherapy,),
        )
    ]
