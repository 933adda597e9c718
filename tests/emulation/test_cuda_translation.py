"""Rewriting CUDA syntax, and naming what cannot be emulated."""

import subprocess

import pytest
from downloads import compiler

from caffe_faults.builds.emulated import EMULATED
from caffe_faults.emulation.gaps import explain
from caffe_faults.emulation.translation import translate
from caffe_faults.errors import CannotRun

KERNELS = """\
template <class T> struct Box {};
namespace ns { template <class T, int N = 1> __global__ void k(T* x) {} }
__global__ void plain_kernel(float* x) {}
"""


def compiler_errors(source, name="fork.cu"):
    command = [*compiler(), "-std=c++14", "-fsyntax-only", f"-I{EMULATED.overlay}/include"]
    text = translate(name, source)
    done = subprocess.run([*command, "-xc++", "-"], input=text, capture_output=True, text=True)
    return done.stderr if done.returncode else None


def test_launches_compile_and_no_line_moves():
    source = KERNELS + r"""
#define LAUNCH(name) name##_kernel<<<1, \
    2>>>( \
    x)
void f(float* x, Box<Box<int>>* boxes, void (*pointer)(float*), int n) {
  ns::k<float, 2>  // a comment with <<< in it
      <<<n >> 1,
         (n > 2 ? 1 : 2)>>>(
      x);
  ::ns::k<Box<Box<int>>><<<dim3(1, 2), 1'000, 0, 0>>>(boxes);
  if (n) ns::k<<<1, 1>>>(x); else ::plain_kernel <<< 1, 1 >>> (NULL);
  (*pointer)<<<1, 1>>>(x);
  ns::k<float> << <make_uint4(1, 2, 3, 4).w, 1 >> >(x);
  LAUNCH(plain);
#define SHARED(name) extern __shared__ float all##name[]; x = all##name
  SHARED(_of_it);
  extern __shared__ unsigned
      int counts[];
  return ::plain_kernel<<<1, 1>>>(x);
}
"""  # fmt: skip
    last_line = source.count("\n") + 1
    assert compiler_errors(f'{source}static_assert(__LINE__ == {last_line}, "moved");') is None


@pytest.mark.parametrize(
    "source",
    [
        'puts("k<<<1, 1>>>()"); char quote = \'"\';',
        "/* k<<<1, 1>>>() */ // <<<<<<< HEAD",
        '/* <<< */ out << "" << x <<""<< y;',
        'auto text = R"x(" k<<<1, 1>>>() )x";',
        "friend Stream& operator<<<T>(Stream&, const Box<T>&);",
        "friend Stream& operator<< <T>(Stream&, const Box<T>&);",
    ],
)
def test_what_only_looks_like_a_launch_is_left_alone(source):
    assert translate("fork.hpp", source) == source


@pytest.mark.parametrize(
    ("launch", "problem"),
    [
        ("k<<<1, 1>>(x);", "a closing `>>>` is missing"),
        ("k<<<1, 1>>>;", "no argument list"),
        ("; <<<1, 1>>>(x);", "no kernel name"),
    ],
)
def test_a_broken_launch_is_refused_with_its_place(launch, problem):
    with pytest.raises(CannotRun, match=f"src/fork.cu:3: .*{problem}"):
        translate("src/fork.cu", f"\n\n{launch}")


def test_every_missing_call_and_construct_is_named():
    advice = explain(
        compiler_errors("""\
#include <cublas_v2.h>
#include <thrust/reduce.h>
texture<float> image;
template <class T> __global__ void k(T* x) { *x = __shfl_down_sync(~0u, 1.0f, 1); }
__global__ void j(int* x) { asm volatile("mov.u32 %0, %%laneid;" : "=r"(*x)); }
void f(float* x) { cudaMallocManaged(&x, 4); }
void g(float* x) { thrust::unique(x, x + 1); }
void h(cudaDeviceProp p) { cublasSger(p.l2CacheSize); }
#if 0
void unused() { cudnnCreate(0); }
#endif
""")
    )
    gaps = {
        "texture": 3,
        "__shfl_down_sync": 4,
        "inline PTX assembly": 5,
        "cudaMallocManaged": 6,
        "thrust::unique": 7,
        "cudaDeviceProp::l2CacheSize": 8,
        "cublasSger": 8,
    }
    listed = {line.strip() for line in advice.splitlines()[1:-1]}
    assert listed == {f"{gap}, used at <stdin>:{line}" for gap, line in gaps.items()}


def test_only_the_trees_own_code_in_cu_files_is_compiled_as_by_nvcc():
    asks = "#if !__CUDACC__ || !defined(__CUDACC__)\n#error host\n#endif\n"
    assert compiler_errors(asks) is None
    assert "#error host" in compiler_errors(asks, "fork.cpp")


def test_a_header_is_added_only_to_the_files_that_call_on_it():
    call = 'void f(void** p) { cudaHostAlloc(p, 1, 0); static_assert(__LINE__ == 1, ""); }'
    assert compiler_errors(call, "fork.cpp") is None
    usual = "cudaError_t f(void** p) { return cudaMallocHost(p, 1); }"
    assert translate("fork.cpp", usual) == usual


def test_a_missing_header_is_named():
    assert "the header <cub/cub.cuh>" in explain(compiler_errors("#include <cub/cub.cuh>"))


@pytest.mark.parametrize("source", ["int f() { return current; }", '#include "custom_layer.hpp"'])
def test_the_sources_own_mistake_is_not_called_a_gap(source):
    assert explain(compiler_errors(source)) is None
