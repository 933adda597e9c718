"""HDF5Output makes its two datasets again in each forward pass, and HDF5 refuses a name twice."""

from caffe_faults import Fault, Hunk, Met, Patch, Recorded, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import layer


def condition(scene):
    return (Met(each, "type") for each in scene.of_type("HDF5Output") if scene.passes > 1)


FILE = "src/caffe/layers/hdf5_output_layer.cpp"
APPEND_ROWS = """...

// Adds a batch to the end of a dataset, which the first batch makes.
template <typename Dtype>
static void AppendRows(hid_t file, const char* name, const Blob<Dtype>& blob) {
  const hid_t type = sizeof(Dtype) == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const int axes = blob.num_axes();
  const vector<hsize_t> batch(blob.shape().begin(), blob.shape().end());
  vector<hsize_t> size(batch), most(batch), start(axes, 0);
  if (H5Lexists(file, name, H5P_DEFAULT) <= 0) {
    size[0] = 0;
    most[0] = H5S_UNLIMITED;
    const hid_t empty = H5Screate_simple(axes, &size[0], &most[0]);
    const hid_t chunked = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(chunked, axes, &batch[0]);
    H5Dclose(H5Dcreate2(file, name, type, empty, H5P_DEFAULT, chunked,
        H5P_DEFAULT));
    H5Pclose(chunked);
    H5Sclose(empty);
  }
  CHECK_GE(H5LTget_dataset_info(file, name, &size[0], NULL, NULL), 0)
      << "Failed to make dataset " << name;
  for (int i = 1; i < axes; ++i) {
    CHECK_EQ(size[i], batch[i]) << "The batches of " << name << " differ";
  }
  start[0] = size[0];
  size[0] += batch[0];
  const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
  CHECK_GE(H5Dset_extent(dataset, &size[0]), 0) << "Failed to extend " << name;
  const hid_t from = H5Screate_simple(axes, &batch[0], NULL);
  const hid_t to = H5Dget_space(dataset);
  H5Sselect_hyperslab(to, H5S_SELECT_SET, &start[0], NULL, &batch[0], NULL);
  CHECK_GE(H5Dwrite(dataset, type, from, to, H5P_DEFAULT, blob.cpu_data()), 0)
      << "Failed to write " << name;
  H5Sclose(to);
  H5Sclose(from);
  H5Dclose(dataset);
}"""
PATCH = Patch(
    "Each batch is added to the end of the two datasets.",
    Hunk(FILE, "", "namespace caffe {", APPEND_ROWS),
    *(
        Hunk(
            FILE,
            "HDF5OutputLayer<Dtype>::SaveBlobs",
            f"hdf5_save_nd_dataset(file_id_, {name},",
            f"AppendRows(file_id_, {name},",
            unless=["H5Fcreate", "H5Ldelete"],
        )
        for name in ("HDF5_DATA_DATASET_NAME", "HDF5_DATA_LABEL_NAME")
    ),
    Hunk("include/caffe/blob.hpp", "class Blob", "vector<int>& shape() const"),
    only_with=needs.layer("HDF5Output"),
)

fault = Fault(
    id="hdf5-output-second-batch",
    title="HDF5Output stops the job at its second batch",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/1726"),
    record=Recorded("second batch"),
    needs=[needs.layer("HDF5Output")],
    condition=condition,
    patch=PATCH,
)


@fault.case(trigger=dict(batches=2), fixes={"one-batch": dict(batches=1)})
def saving_inputs(job, batches):
    import h5py

    settings = 'hdf5_output_param { file_name: "out.h5" }'
    save = layer("save", "HDF5Output", ("data", "label"), (), settings)
    tiny.write(job, tiny.classifier() + save, max_iter=batches, display=None)
    job.train()
    with h5py.File(job.path("out.h5")) as file:
        job.expect_close(file["data"][:6], tiny.scaled(tiny.pictures()[0]), "the saved batch")
