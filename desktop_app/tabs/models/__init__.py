"""Fitting models and publishing them."""
