"""The checked table of patients."""
