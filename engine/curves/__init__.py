"""Survival and incidence without a model."""
