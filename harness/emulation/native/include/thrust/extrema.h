#include "../emulated_cuda/thrust_algorithms.h"
