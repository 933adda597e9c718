"""Judges the records and their labels."""
