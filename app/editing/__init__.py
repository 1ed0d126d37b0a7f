"""Corrections, notes and details, with their history."""
