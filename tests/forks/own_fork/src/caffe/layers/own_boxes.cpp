// A detector's two ends: a data layer with its own kind of record, and a loss with an inner layer.
#include <fstream>

#include "caffe/layer_factory.hpp"
#include "caffe/util/db.hpp"
#include "caffe/util/io.hpp"
#include "own.hpp"

namespace caffe {

// One picture at a time, and the label of its first box.
OWN_LAYER(BoxedData, Layer)
  shared_ptr<db::DB> database;
  shared_ptr<db::Cursor> cursor;
  int ExactNumBottomBlobs() const { return 0; }
  int ExactNumTopBlobs() const { return 2; }
  void LayerSetUp(BLOBS, BLOBS) {
    database.reset(db::GetDB(this->layer_param_.data_param().backend()));
    database->Open(this->layer_param_.data_param().source(), db::READ);
    cursor.reset(database->NewCursor());
  }
  BoxedDatum Record() {
    BoxedDatum record;
    CHECK(record.ParseFromString(cursor->value()));
    DecodeDatumNative(record.mutable_datum());
    return record;
  }
  void Reshape(BLOBS, BLOBS top) {
    const Datum datum = Record().datum();
    top[0]->Reshape(1, datum.channels(), datum.height(), datum.width());
    top[1]->Reshape(1, 1, 1, 1);
  }
  FORWARD(cpu) {
    const BoxedDatum record = Record();
    for (int i = 0; i < top[0]->count(); ++i) Y = uint8_t(record.datum().data()[i]) / 255.0;
    top[1]->mutable_cpu_data()[0] = record.box_size() ? record.box(0).box_label() : 0;
    cursor->Next();
    if (!cursor->valid()) cursor->SeekToFirst();
  }
  BACKWARD(cpu) {}
END_LAYER(BoxedData);

OWN_LAYER(BoxLoss, LossLayer)
  shared_ptr<Layer<Dtype> > inner;
  void LayerSetUp(BLOBS bottom, BLOBS top) {
    LossLayer<Dtype>::LayerSetUp(bottom, top);
    const BoxLossParameter& settings = this->layer_param_.box_loss_param();
    CHECK(settings.has_num_classes());
    if (settings.has_output_directory()) std::ofstream(settings.output_directory() + "/written");
    LayerParameter softmax;
    softmax.set_name(this->layer_param_.name() + "_inner");
    softmax.set_type("SoftmaxWithLoss");
    inner = LayerRegistry<Dtype>::CreateLayer(softmax);
    CHECK_EQ(settings.num_classes(), bottom[0]->channels());
    inner->SetUp(bottom, top);
  }
  FORWARD(cpu) { inner->Forward(bottom, top); }
  BACKWARD(cpu) { inner->Backward(top, down, bottom); }
END_LAYER(BoxLoss);

}  // namespace caffe
