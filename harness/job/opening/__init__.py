"""From a job's flags to its Plan, as Caffe reads its files. planning.py is the way in."""
