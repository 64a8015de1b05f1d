"""What PREDICT breast asks. An input stands after those that decide whether it applies."""

from engine.prediction.inputs import Choice, ChoiceInput, Input, NumberInput


def unknown(assumed: str = "") -> Choice:
    return Choice("unknown", "Unknown", assumed=assumed)


NO_YES = (Choice("no", "No"), Choice("yes", "Yes"))
RECEPTOR = (Choice("positive", "Positive"), Choice("negative", "Negative"))
# Unknown stands first where an input may not apply, since the model then reads the first choice.
MARKER = (unknown("no adjustment"), *RECEPTOR)
ER_POSITIVE = {"er": ("positive",)}
ONLY_IN_VERSION_3 = ("smoker", "pr", "radiotherapy", "heart_dose_gy")
NO_EFFECT = "no effect if ER-negative"


def inputs(*, version_3: bool) -> tuple[Input, ...]:
    tumour, treatment = "Tumour", "Treatment after surgery"
    every: tuple[Input, ...] = (
        NumberInput(name="age", label="Age at diagnosis", role="age", minimum=25, maximum=85, unit="years"),
        ChoiceInput(
            name="postmenopausal", label="Past the menopause", choices=(*NO_YES, unknown()),
            help="It only decides whether bisphosphonates are offered.",
        ),
        ChoiceInput(name="smoker", label="Current smoker", choices=NO_YES, help="No for those who have given up."),
        ChoiceInput(name="er", label="ER status", heading=tumour, choices=RECEPTOR, help="Oestrogen receptor."),
        ChoiceInput(
            name="pr", label="PR status", heading=tumour, choices=MARKER,
            help="Progesterone receptor. Unknown leaves the risk as it is.",
        ),
        ChoiceInput(
            name="her2", label="HER2 status", heading=tumour, choices=MARKER, help="Unknown leaves the risk as it is."
        ),
        ChoiceInput(
            name="ki67", label="Ki-67 status", heading=tumour, choices=MARKER, asked_when=ER_POSITIVE,
            unasked=NO_EFFECT, help="Positive above 10% of cells. Unknown leaves the risk as it is.",
        ),
        NumberInput(
            name="size_mm", label="Invasive size", heading=tumour, minimum=1, maximum=500, unit="mm", usual=(1, 100),
            help="Of the largest tumour, if there was more than one.",
        ),
        ChoiceInput(name="grade", label="Grade", heading=tumour, choices=tuple(Choice(g, g) for g in "123")),
        ChoiceInput(
            name="detection", label="Found by", heading=tumour,
            choices=(
                unknown("in between"), Choice("screening", "Screening"), Choice("symptoms", "Symptoms")
            ),
            asked_when={} if version_3 else ER_POSITIVE, unasked="" if version_3 else NO_EFFECT,
            help="Unknown is scored between screening and symptoms, nearer to symptoms.",
        ),
        NumberInput(
            name="nodes", label="Positive nodes", heading=tumour, minimum=0, maximum=100, whole=True, usual=(0, 30),
            help="The number of lymph nodes with cancer in them.",
        ),
        ChoiceInput(
            name="micrometastases", label="Micrometastases only", heading=tumour,
            choices=(unknown("taken as no"), *NO_YES),
            asked_when={"nodes": ("1",)}, unasked="only with one node",
            help="Yes counts the node as half a node. Unknown counts it as a whole one.",
        ),
        ChoiceInput(name="radiotherapy", label="Radiotherapy", heading=treatment, choices=NO_YES, treatment=True),
        NumberInput(
            name="heart_dose_gy", label="Mean heart dose", heading=treatment, minimum=0, maximum=20, unit="Gy",
            usual=(0, 10), asked_when={"radiotherapy": ("yes",)}, unasked="only with radiotherapy",
            help="From the radiotherapy plan. Each gray raises the death rate from other causes by 2%.",
        ),
        ChoiceInput(
            name="hormone_years", label="Hormone therapy", heading=treatment, treatment=True,
            choices=(Choice("0", "No"), Choice("5", "5 years"), Choice("10", "10 years")),
            asked_when=ER_POSITIVE, unasked="only if ER-positive",
        ),
        ChoiceInput(
            name="chemo_generation", label="Chemotherapy", heading=treatment, treatment=True,
            choices=(Choice("0", "No"), Choice("2", "2nd generation"), Choice("3", "3rd generation")),
            help="2nd generation: standard anthracycline. 3rd generation: a taxane, or high-dose anthracycline.",
        ),
        ChoiceInput(
            name="trastuzumab", label="Trastuzumab", heading=treatment, choices=NO_YES, treatment=True,
            asked_when={"her2": ("positive",), "chemo_generation": ("2", "3")},
            unasked="only if HER2-positive, with chemotherapy",
        ),
        ChoiceInput(
            name="bisphosphonates", label="Bisphosphonates", heading=treatment, choices=NO_YES, treatment=True,
            asked_when={"postmenopausal": ("yes", "unknown")}, unasked="not before the menopause",
        ),
    )  # fmt: skip
    return tuple(item for item in every if version_3 or item.name not in ONLY_IN_VERSION_3)
