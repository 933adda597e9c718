"""Runs the job in miniature, and judges its losses, gradients and snapshots."""
