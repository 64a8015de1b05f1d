"""Recipes for a calculator, which a registry fits to its own patients."""
