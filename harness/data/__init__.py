"""The data that Caffe's own data layers read, opened for reading only."""
