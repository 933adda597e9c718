"""A user's job: its files, nets and runs. The commands that take one share it."""
