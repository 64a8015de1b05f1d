"""Patients against the general population."""
