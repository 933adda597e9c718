// Thrust's pointer and vectors, over the emulated device's memory.
#ifndef EMULATED_CUDA_THRUST_MEMORY_H_
#define EMULATED_CUDA_THRUST_MEMORY_H_

#include <algorithm>
#include <iterator>
#include <new>
#include <vector>

#include "../cuda_runtime.h"
#include "launch.h"

namespace thrust {

// Unlike a bare device pointer, the host may dereference it.
template <class T>
class device_ptr {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  explicit device_ptr(T* address = nullptr) : address_(address) {}
  template <class U>
  device_ptr(device_ptr<U> other) : address_(other.get()) {}

  T* get() const { return address_; }
  T& operator*() const { return *emulated_cuda::kernel_argument(address_); }
  T& operator[](difference_type n) const { return *(*this + n); }
  device_ptr& operator+=(difference_type n) { return address_ += n, *this; }
  device_ptr& operator-=(difference_type n) { return *this += -n; }
  device_ptr& operator++() { return *this += 1; }
  device_ptr& operator--() { return *this -= 1; }
  device_ptr operator++(int) { return device_ptr(address_++); }
  device_ptr operator--(int) { return device_ptr(address_--); }
  device_ptr operator+(difference_type n) const { return device_ptr(address_ + n); }
  device_ptr operator-(difference_type n) const { return device_ptr(address_ - n); }
  difference_type operator-(device_ptr other) const { return address_ - other.address_; }
  bool operator==(device_ptr other) const { return address_ == other.address_; }
  bool operator!=(device_ptr other) const { return address_ != other.address_; }
  bool operator<(device_ptr other) const { return address_ < other.address_; }

 private:
  T* address_;
};

template <class T>
device_ptr<T> device_pointer_cast(T* address) { return device_ptr<T>(address); }
template <class T>
T* raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }
template <class T>
T* raw_pointer_cast(T* pointer) { return pointer; }

template <class T>
class device_vector {
 public:
  using value_type = T;
  using iterator = device_ptr<T>;

  explicit device_vector(size_t size = 0, const T& value = T()) { resize(size, value); }
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  device_vector(Iterator first, Iterator last) : device_vector(std::distance(first, last)) {
    std::copy(first, last, begin());
  }
  device_vector(const std::vector<T>& other) : device_vector(other.begin(), other.end()) {}
  device_vector(const device_vector& other) : device_vector(other.begin(), other.end()) {}
  device_vector& operator=(device_vector other) {
    std::swap(address_, other.address_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~device_vector() { cudaFree(address_); }

  void resize(size_t size, const T& value = T()) {
    T* address;
    if (cudaMalloc(&address, size * sizeof(T)) != cudaSuccess) throw std::bad_alloc();
    const iterator start(address);
    std::fill(std::copy_n(begin(), std::min(size, size_), start), start + size, value);
    cudaFree(address_);
    address_ = address;
    size_ = size;
  }

  size_t size() const { return size_; }
  bool empty() const { return !size_; }
  iterator data() const { return iterator(address_); }
  iterator begin() const { return data(); }
  iterator end() const { return data() + size_; }
  T& operator[](size_t n) const { return data()[n]; }

 private:
  T* address_ = nullptr;
  size_t size_ = 0;
};

template <class T>
struct host_vector : std::vector<T> {
  using std::vector<T>::vector;
  host_vector() = default;
  host_vector(const device_vector<T>& other) : std::vector<T>(other.begin(), other.end()) {}
};

}  // namespace thrust

#endif
