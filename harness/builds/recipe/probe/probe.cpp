// A call into each of Caffe's libraries. A toolchain that builds and runs this can serve.
#include <Python.h>

#include "standard_library.hpp"

#include <boost/filesystem.hpp>
#include <boost/python.hpp>
#include <boost/thread.hpp>
#include <gflags/gflags.h>
#include <glog/logging.h>
#include <google/protobuf/text_format.h>
#include <hdf5.h>
#include <hdf5_hl.h>
#include <leveldb/db.h>
#include <lmdb.h>
#include <opencv2/highgui/highgui.hpp>
#include <opencv2/imgproc/imgproc.hpp>
extern "C" {
#include <cblas.h>
}

#include "probe.pb.cc"

BOOST_PYTHON_MODULE(probe) {}

int main(int argc, char** argv) {
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  google::InitGoogleLogging(argv[0]);
  CHECK_EQ(atoi(Py_GetVersion()), PY_MAJOR_VERSION);

  Probe message;
  CHECK(google::protobuf::TextFormat::ParseFromString("name: '.'", &message));
  CHECK(boost::filesystem::is_directory(message.name()));
  boost::thread([] {}).join();

  CHECK_GE(H5check(), 0);
  CHECK_GT(H5LTtext_to_dtype("H5T_NATIVE_INT", H5LT_DDL), 0);
  CHECK(leveldb::Options().comparator);
  CHECK(mdb_version(NULL, NULL, NULL));
  const float three = 3;
  CHECK_EQ(cblas_sdot(1, &three, 1, &three, 1), 9);

  cv::Mat image = cv::Mat::zeros(1, 1, CV_8UC3);
  cv::resize(image, image, cv::Size(2, 2));
  std::vector<uchar> file;
  CHECK(cv::imencode(".bmp", image, file));
  CHECK_EQ(cv::imdecode(file, CV_LOAD_IMAGE_COLOR).cols, 2);
}
