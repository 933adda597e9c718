"""`reduce`: shrinks a failing job to a small one that fails the same way."""
