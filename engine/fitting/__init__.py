"""A module for each model family."""
