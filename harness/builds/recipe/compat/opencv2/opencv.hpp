// OpenCV's own includes every module that it was built with, whether or not that is installed.
#include <opencv2/core/core.hpp>
#if __has_include(<opencv2/calib3d/calib3d.hpp>)
#include <opencv2/calib3d/calib3d.hpp>
#endif
#if __has_include(<opencv2/features2d/features2d.hpp>)
#include <opencv2/features2d/features2d.hpp>
#endif
#if __has_include(<opencv2/flann/flann.hpp>)
#include <opencv2/flann/flann.hpp>
#endif
#if __has_include(<opencv2/highgui/highgui.hpp>)
#include <opencv2/highgui/highgui.hpp>
#endif
#if __has_include(<opencv2/imgproc/imgproc.hpp>)
#include <opencv2/imgproc/imgproc.hpp>
#endif
#if __has_include(<opencv2/ml/ml.hpp>)
#include <opencv2/ml/ml.hpp>
#endif
#if __has_include(<opencv2/objdetect/objdetect.hpp>)
#include <opencv2/objdetect/objdetect.hpp>
#endif
#if __has_include(<opencv2/photo/photo.hpp>)
#include <opencv2/photo/photo.hpp>
#endif
#if __has_include(<opencv2/video/video.hpp>)
#include <opencv2/video/video.hpp>
#endif
