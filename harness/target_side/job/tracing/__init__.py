"""Tasks that follow the numbers of a job, layer by layer."""
