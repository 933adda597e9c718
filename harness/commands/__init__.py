"""One folder for each command, under its name. options.py declares what they take."""
