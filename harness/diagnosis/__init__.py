"""Turns a user's log into findings, by the table of errors in messages/."""
