"""Everything Survival Desk computes. No Qt."""

__version__ = "0.1.0"

DAYS_PER_YEAR = 365.25
SIMULATED_NOTICE = "Simulated data: not for patient care"
DEVICE_NOTICE = "Survival Desk supports a clinician's judgement and is not a certified medical device."
