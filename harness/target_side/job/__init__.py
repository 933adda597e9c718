"""What is asked of Caffe about a job. A task is a function of a dict, in a process of its own."""
