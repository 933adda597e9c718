"""Describes a target and flags what is inconsistent in it."""
