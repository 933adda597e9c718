"""Judges the solver and the layers as they are written, without running them."""
