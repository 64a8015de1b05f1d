"""A module for each kind of analysis, and the study that lists them."""
