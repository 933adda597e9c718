"""HDF5Output makes its two datasets again in each forward pass, and HDF5 refuses a name twice."""

from caffe_faults import Fault, Met, Recorded, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import layer


def condition(scene):
    return (Met(each, "type") for each in scene.of_type("HDF5Output") if scene.passes > 1)


fault = Fault(
    id="hdf5-output-second-batch",
    title="HDF5Output stops the job at its second batch",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/1726"),
    record=Recorded("second batch"),
    needs=[needs.layer("HDF5Output")],
    condition=condition,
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
