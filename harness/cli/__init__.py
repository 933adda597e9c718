"""The caffe-faults command line. Each command has a folder under commands/."""
