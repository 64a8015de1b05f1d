"""The Validation tab: checking a model on a cohort, and bringing it up to date."""
