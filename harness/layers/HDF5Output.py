from .record import define

define("HDF5Output", "hdf5_output_param", role="output")
