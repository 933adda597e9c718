"""Sets the nets up, and judges what that shows: sizes, weights and memory."""
