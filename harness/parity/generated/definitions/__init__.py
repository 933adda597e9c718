"""What each layer is meant to compute, in float64. autograd derives the gradients from these."""

from . import elementwise, learning, losses, shaping, spatial
from .record import DEFINITIONS

__all__ = ["DEFINITIONS", "elementwise", "learning", "losses", "shaping", "spatial"]
