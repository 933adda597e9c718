"""Running a script or the caffe tool as a supervised process."""
