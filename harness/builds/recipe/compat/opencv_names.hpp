// The C names that OpenCV 2 and 3 gave with their C++ headers, and that OpenCV 4 keeps apart.
#ifndef COMPAT_OPENCV_NAMES_HPP_
#define COMPAT_OPENCV_NAMES_HPP_

#include <opencv2/core/version.hpp>
#include <string>
#include <vector>

#ifndef CV_VERSION_EPOCH  // OpenCV 2 alone has it
#include <opencv2/highgui/highgui_c.h>
#include <opencv2/imgproc/imgproc_c.h>
#if __has_include(<opencv2/imgcodecs/legacy/constants_c.h>)
#include <opencv2/imgcodecs/legacy/constants_c.h>
#endif
#if __has_include(<opencv2/videoio/legacy/constants_c.h>)
#include <opencv2/videoio/legacy/constants_c.h>
#endif

// Caffe's Makefile.config has this setting, in which 3 means that imgcodecs and videoio exist.
#ifndef OPENCV_VERSION
#define OPENCV_VERSION 3
#endif

namespace cv {
using std::string;
using std::vector;
}  // namespace cv
#endif

#endif
