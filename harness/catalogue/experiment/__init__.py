"""Performing one form of a case, and judging what happened."""
