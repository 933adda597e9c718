"""A small checking CUDA runtime, so that Caffe's own GPU code can run on the host."""

# What the runtime prints in a process that computes in half precision.
SIMULATED_HALF = "emulated CUDA: half precision is simulated"
