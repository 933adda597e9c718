# Adapts the settings to today's compilers and libraries.

include_directories(BEFORE ${PROJECT_SOURCE_DIR}/@HEADERS@)
if(NOT MSVC)
  foreach(flag @FLAGS@ -includestandard_library.hpp)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:${flag}>)
  endforeach()
endif()

find_library(COMPAT_ATLAS atlas)
find_library(COMPAT_OPENBLAS openblas)
if(COMPAT_OPENBLAS AND NOT COMPAT_ATLAS)
  set(BLAS "Open" CACHE STRING "Selected BLAS library")
endif()

# The architectures that this nvcc knows take the place of the tree's list.
macro(compat_known_gpu_archs)
  execute_process(COMMAND ${CUDA_NVCC_EXECUTABLE} --help OUTPUT_VARIABLE compat_help)
  string(REGEX MATCHALL "'compute_[0-9]+'" compat_archs "${compat_help}")
  if(compat_archs)
    list(REMOVE_DUPLICATES compat_archs)
    string(REGEX REPLACE "[^0-9]+" " " compat_archs "${compat_archs}")
    string(STRIP "${compat_archs}" Caffe_known_gpu_archs)
  endif()
endmacro()
