"""The folder that `diagnose -- COMMAND` puts on PYTHONPATH."""
