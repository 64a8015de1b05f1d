"""Patients against the general population, and the library of life tables."""
