"""A user's job: its files, lines, nets, stand-ins and runs. The commands that take one share it."""
