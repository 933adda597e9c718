// Each function is in a style that today's compiler or libraries refuse. Each returns 1.
#include <boost/regex.hpp>
#include <opencv/cv.h>
#include <opencv2/opencv.hpp>

#if CV_VERSION_MAJOR == 3
#define CV_LOAD_IMAGE_COLOR cv::IMREAD_COLOR
#else
#include <opencv2/only_in_version_2.hpp>
#endif
#if OPENCV_VERSION != 3
#error the Makefile defines this
#endif

extern "C" {

int opencv_constants() {
  return CV_FILLED == -1 && CV_BGR2HSV == int(cv::COLOR_BGR2HSV) && CV_LOAD_IMAGE_GRAYSCALE == 0 &&
         CV_CAP_PROP_FRAME_COUNT == 7 && CV_FOURCC('a', 0, 0, 0) == 'a' && CV_LOAD_IMAGE_COLOR == 1;
}

int further_libraries() {
  return !cv::VideoCapture().isOpened() && boost::regex_match("aaa", boost::regex("a+"));
}

int mixed_min_and_max() {
  const float x = 4;
  return std::max(1 - sqrt(x), 0.0) == 0 && std::min(0.5, x) == 0.5 && std::max<float>(x, 1.0) == 4;
}

int pair_of_variables() {
  int first = 1;
  float second = 2;
  return std::make_pair<int, float>(first, second).first;
}

struct Limits { static const float most = 1.5; };

int narrowing_and_constants() {
  const char bytes[] = {200};
  return bytes[0] == char(200) && Limits::most > 1;
}

int pointer_above_zero() {
  int value, *pointer = &value;
	return 2 > 0 && pointer > 0;
}

int __attribute__((noinline)) without_return(int* out) { *out = 1; }

int missing_return() {
  int out = 0;
  without_return(&out);
  return out;
}

int line_numbers() { return __LINE__ == 57; }

}
