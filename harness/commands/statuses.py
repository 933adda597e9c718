"""The exit statuses that `git bisect run` gives a meaning to."""

BISECT_SKIP = 125  # this commit cannot be tested
BISECT_ABORT = 128  # the command itself is wrong, so no commit could be
