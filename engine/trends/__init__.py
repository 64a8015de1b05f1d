"""Joinpoint survival."""
