// OpenCV 4 dropped this header of OpenCV 1.
#include <opencv2/opencv.hpp>
