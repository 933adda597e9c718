"""Nearly every header of Caffe's includes caffe.pb.h, which protoc writes during the build."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="caffe-pb-header-not-found",
    title="The compiler does not find caffe/proto/caffe.pb.h",
    family="building",
    source=Source("the rule for caffe.pb.h in Caffe's Makefile"),
    record=Recorded("generated header"),
    not_run="its fix compiles Caffe's own headers, which takes several seconds",
)
