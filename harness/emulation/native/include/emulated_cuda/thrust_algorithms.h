// The part of Thrust that is emulated. Its algorithms are the standard library's, run in order.
#ifndef EMULATED_CUDA_THRUST_ALGORITHMS_H_
#define EMULATED_CUDA_THRUST_ALGORITHMS_H_

#include <functional>
#include <numeric>
#include <utility>

#include "thrust_memory.h"

namespace thrust {

using std::divides;
using std::equal_to;
using std::greater;
using std::greater_equal;
using std::less;
using std::less_equal;
using std::minus;
using std::multiplies;
using std::negate;
using std::plus;

template <class T>
struct maximum {
  T operator()(const T& a, const T& b) const { return a < b ? b : a; }
};
template <class T>
struct minimum {
  T operator()(const T& a, const T& b) const { return b < a ? b : a; }
};

namespace emulated {

template <class Iterator>
using Value = typename std::iterator_traits<Iterator>::value_type;

template <class In, class T = Value<In>, class Join = std::plus<T>>
T reduce(In first, In last, T start = T(), Join join = Join()) {
  return std::accumulate(first, last, start, join);
}

template <class In, class Change, class T, class Join>
T transform_reduce(In first, In last, Change change, T sum, Join join) {
  for (; first != last; ++first) sum = join(sum, change(*first));
  return sum;
}

template <class Out>
void sequence(Out first, Out last, Value<Out> start = 0, Value<Out> step = 1) {
  for (Out place = first; place != last; ++place) *place = start + step * (place - first);
}

template <class Keys, class Values, class Before = std::less<Value<Keys>>>
void sort_by_key(Keys first, Keys last, Values values, Before before = Before()) {
  using Pair = std::pair<Value<Keys>, Value<Values>>;
  std::vector<Pair> pairs;
  for (Keys key = first; key != last; ++key) pairs.emplace_back(*key, values[key - first]);
  std::stable_sort(pairs.begin(), pairs.end(),
                   [&](const Pair& a, const Pair& b) { return before(a.first, b.first); });
  for (const Pair& pair : pairs) *first++ = pair.first, *values++ = pair.second;
}

// Bare pointers are the host's, unless the first argument is thrust::device.
struct Host {};
struct Device {};

template <class T>
T on_device(T value) { return value; }
template <class T, class = std::enable_if_t<!std::is_function<T>::value>>
device_ptr<T> on_device(T* address) { return device_ptr<T>(address); }

}  // namespace emulated

constexpr emulated::Host host{}, seq{};
constexpr emulated::Device device{};

#define EMULATED_THRUST_ALGORITHM(name, body)                                        \
  template <class... A>                                                              \
  auto name(A... a) { return body(a...); }                                           \
  template <class... A>                                                              \
  auto name(emulated::Host, A... a) { return body(a...); }                           \
  template <class... A>                                                              \
  auto name(emulated::Device, A... a) { return body(emulated::on_device(a)...); }
EMULATED_THRUST_ALGORITHM(copy, std::copy)
EMULATED_THRUST_ALGORITHM(count, std::count)
EMULATED_THRUST_ALGORITHM(count_if, std::count_if)
EMULATED_THRUST_ALGORITHM(fill, std::fill)
EMULATED_THRUST_ALGORITHM(inclusive_scan, std::partial_sum)
EMULATED_THRUST_ALGORITHM(inner_product, std::inner_product)
EMULATED_THRUST_ALGORITHM(max_element, std::max_element)
EMULATED_THRUST_ALGORITHM(min_element, std::min_element)
EMULATED_THRUST_ALGORITHM(reduce, emulated::reduce)
EMULATED_THRUST_ALGORITHM(sequence, emulated::sequence)
EMULATED_THRUST_ALGORITHM(sort, std::stable_sort)
EMULATED_THRUST_ALGORITHM(sort_by_key, emulated::sort_by_key)
EMULATED_THRUST_ALGORITHM(stable_sort, std::stable_sort)
EMULATED_THRUST_ALGORITHM(stable_sort_by_key, emulated::sort_by_key)
EMULATED_THRUST_ALGORITHM(transform, std::transform)
EMULATED_THRUST_ALGORITHM(transform_reduce, emulated::transform_reduce)
#undef EMULATED_THRUST_ALGORITHM

}  // namespace thrust

#endif
