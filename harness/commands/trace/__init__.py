"""`trace`: follows the numbers of a job to where they first go wrong. trace.py is the way in."""
