// Conversions to and from IEEE 754's half: a sign, 5 bits of exponent and 10 of fraction.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>

#include "context.h"

namespace emulated_cuda {

constexpr int kSign = 0x8000, kInfinity = 0x7c00, kNan = 0x7fff;
constexpr int kFractionBits = 10, kLeastExponent = -14;

// A result names its stand-ins by this note.
static void announce() {
  static std::once_flag once;
  std::call_once(once, [] { note("half precision is simulated"); });
}

unsigned short nearest_half(double value) {
  announce();
  if (std::isnan(value)) return kNan;
  const double size = std::min(std::fabs(value), 65536.0);  // which comes out as infinity
  const int exponent = std::max(std::ilogb(size), kLeastExponent);
  // A normal number's leading 1 carries into the exponent, and so does rounding up.
  const int steps = std::nearbyint(std::ldexp(size, kFractionBits - exponent));
  return (std::signbit(value) ? kSign : 0) | (((exponent - kLeastExponent) << kFractionBits) + steps);
}

float value_of_half(unsigned short bits) {
  announce();
  const int size = bits & ~kSign;
  if (size > kInfinity) return NAN;
  const int above_least = std::max((size >> kFractionBits) - 1, 0);
  const float steps = size == kInfinity ? INFINITY : size - (above_least << kFractionBits);
  return std::ldexp(bits & kSign ? -steps : steps, kLeastExponent + above_least - kFractionBits);
}

}  // namespace emulated_cuda
