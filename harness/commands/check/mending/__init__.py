"""Tries fixes on a copy of the job, and keeps the one that works."""
