// Calls that the compilers of 2015 accepted.
#ifndef COMPAT_STANDARD_LIBRARY_HPP_
#define COMPAT_STANDARD_LIBRARY_HPP_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <type_traits>
#include <utility>

namespace std {

// sqrt() of a float was a double then, so max(margin - sqrt(x), 0.0) had one type. Now it has two.
template <class A, class B>
using compat_mixed_reals =
    enable_if_t<is_floating_point<A>::value && is_floating_point<B>::value && !is_same<A, B>::value,
                common_type_t<A, B>>;

// The pack keeps a call such as max<float>(x, 0.0) for the standard overload.
template <int&..., class A, class B>
compat_mixed_reals<A, B> max(A a, B b) { return a < b ? b : a; }

template <int&..., class A, class B>
compat_mixed_reals<A, B> min(A a, B b) { return b < a ? b : a; }

// Since C++11, make_pair<int, float>(i, x) refuses variables. The pack makes this the last choice.
template <class T>
struct compat_named { typedef T type; };

template <class A, class B, class... None>
pair<A, B> make_pair(const typename compat_named<A>::type& a,
                     const typename compat_named<B>::type& b, None...) {
  return pair<A, B>(a, b);
}

}  // namespace std

// These were C macros, and so needed no `std::`.
#include <math.h>

#endif
