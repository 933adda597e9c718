// Column-major BLAS arithmetic as plain loops. Sharing no code with the BLAS that Caffe's CPU
// mode uses keeps a comparison of the two modes honest, and starts no threads.
#ifndef EMULATED_CUDA_RUNTIME_BLAS_H_
#define EMULATED_CUDA_RUNTIME_BLAS_H_

#include <cstddef>
#include <vector>

namespace emulated_cuda {

template <class T>
struct Vector {
  T* first;
  ptrdiff_t step;
  T& operator[](ptrdiff_t i) const { return first[i * step]; }
};

template <class T>
struct Matrix {
  T* first;
  ptrdiff_t row_step, column_step;
  Vector<T> row(ptrdiff_t i) const { return {first + i * row_step, column_step}; }
  Vector<T> column(ptrdiff_t j) const { return {first + j * column_step, row_step}; }
};

// Summed in double: a device sums in a tree, which loses far less than a running float would.
template <class T>
double dot(int n, Vector<const T> x, Vector<const T> y) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += double(x[i]) * y[i];
  return sum;
}

template <class T>
void axpy(int n, T alpha, Vector<const T> x, Vector<T> y) {
  if (x.step == 1 && y.step == 1) {  // spelled out so that the compiler vectorises it
    for (int i = 0; i < n; ++i) y.first[i] += alpha * x.first[i];
  } else {
    for (int i = 0; i < n; ++i) y[i] += alpha * x[i];
  }
}

// y = alpha * a * x + beta * y. With a beta of 0, y is not read, so it may hold NaN.
template <class T>
void gemv(int rows, int columns, T alpha, Matrix<const T> a, Vector<const T> x, T beta,
          Vector<T> y) {
  for (int i = 0; i < rows; ++i) y[i] = beta == 0 ? 0 : beta * y[i];
  if (alpha == 0) return;
  if (a.row_step == 1 && rows > 1) {
    for (int j = 0; j < columns; ++j) axpy(rows, alpha * x[j], a.column(j), y);
  } else {
    for (int i = 0; i < rows; ++i) y[i] += alpha * dot(columns, a.row(i), x);
  }
}

template <class T>
void gemm(int m, int n, int k, T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c) {
  for (int j = 0; j < n; ++j) gemv(m, k, alpha, a, b.column(j), beta, c.column(j));
}

template <class Narrow>
std::vector<float> widened(int rows, int columns, Matrix<Narrow> matrix) {
  std::vector<float> values;
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) values.push_back(matrix.column(j)[i]);
  }
  return values;
}

// Narrower operands are multiplied as floats, and each element of the product is rounded once.
template <class Narrow, class Out, class = std::enable_if_t<sizeof(Narrow) < sizeof(float)>>
void gemm(int m, int n, int k, float alpha, Matrix<const Narrow> a, Matrix<const Narrow> b,
          float beta, Matrix<Out> c) {
  std::vector<float> left = widened(m, k, a), right = widened(k, n, b), product = widened(m, n, c);
  gemm<float>(m, n, k, alpha, {left.data(), 1, m}, {right.data(), 1, k}, beta, {product.data(), 1, m});
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) c.column(j)[i] = product[size_t(j) * m + i];
  }
}

}  // namespace emulated_cuda

#endif
