// A detector's parts: data layers with their own kind of record, losses, and what lies between.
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

// Its labels fill a row of 3000 slots. It needs a setting that only a real net gives.
OWN_LAYER(SlotData, BoxedDataLayer)
  void Reshape(BLOBS bottom, BLOBS top) {
    CHECK_EQ(this->layer_param_.transform_param().scale(), 0.125);
    BoxedDataLayer<Dtype>::Reshape(bottom, top);
    top[1]->Reshape(1, 3000, 1, 1);
  }
  FORWARD(cpu) {
    top[1]->mutable_cpu_data()[2999] = this->Record().box(0).xmax();
    BoxedDataLayer<Dtype>::Forward_cpu(bottom, top);
  }
END_LAYER(SlotData);

// It trusts its label to be such a row. As in Darknet, it reports the square of its gradient.
OWN_LAYER(SlotLoss, LossLayer)
  Dtype Step(BLOBS bottom, int i) { return 1 / (1 + std::exp(-X)) - bottom[1]->cpu_data()[2999]; }
  FORWARD(cpu) {
    top[0]->mutable_cpu_data()[0] = 0;
    EACH top[0]->mutable_cpu_data()[0] += Step(bottom, i) * Step(bottom, i);
  }
  BACKWARD(cpu) { EACH DX = top[0]->cpu_diff()[0] * Step(bottom, i); }
END_LAYER(SlotLoss);

// A row for each score above its threshold.
OWN_LAYER(Picker, Layer)
  int ExactNumBottomBlobs() const { return 1; }
  void Reshape(BLOBS, BLOBS top) { top[0]->Reshape(1, 1, 1, 7); }
  FORWARD(cpu) {
    vector<Dtype> kept;
    EACH if (1 / (1 + std::exp(-X)) > this->layer_param_.threshold_param().threshold()) kept.push_back(X);
    top[0]->Reshape(1, 1, kept.size(), 7);
    for (int i = 0; i < top[0]->count(); ++i) Y = i % 7 ? kept[i / 7] : 0;
  }
  BACKWARD(cpu) {}
END_LAYER(Picker);

OWN_LAYER(Unseeded, Layer)
  int ExactNumBottomBlobs() const { return 2; }
  void Reshape(BLOBS bottom, BLOBS top) { top[0]->ReshapeLike(*bottom[0]); }
  FORWARD(cpu) { EACH Y = X + rand() % 5; }
  BACKWARD(cpu) { EACH DX = DY; }
END_LAYER(Unseeded);

// Two with a defect: the gate gets no gradient, and the clamp's gradient does not stop at 6.
OWN_LAYER(Gated, Layer)
  int ExactNumBottomBlobs() const { return 2; }
  void Reshape(BLOBS bottom, BLOBS top) { top[0]->ReshapeLike(*bottom[0]); }
  FORWARD(cpu) { EACH Y = X * bottom[1]->cpu_data()[i]; }
  BACKWARD(cpu) { EACH DX = DY * bottom[1]->cpu_data()[i]; }
END_LAYER(Gated);

OWN_LAYER(Clamp, NeuronLayer)
  FORWARD(cpu) { EACH Y = std::min<Dtype>(2 * X, 6); }
  BACKWARD(cpu) { EACH DX = 2 * DY; }
END_LAYER(Clamp);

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
