from .record import define

define("HDF5Data", "hdf5_data_param", role="data", reads="hdf5 list")
