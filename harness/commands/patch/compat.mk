# Adapts the settings to today's compilers and libraries. Those that work are left as they are.

installed = $(foreach name,$(1),$(if $(wildcard $(foreach file,lib$(name).so lib$(name).a,\
	$(LIBRARY_DIRS:=/$(file)) $(shell $(CXX) -print-file-name=$(file)))),$(name)))

CXXFLAGS += @FLAGS@ -include standard_library.hpp
INCLUDE_DIRS := @HEADERS@ $(INCLUDE_DIRS)

ifeq ($(LINUX), 1)
# Debian's and Ubuntu's folders for OpenCV 4 and HDF5.
INCLUDE_DIRS += $(wildcard $(INCLUDE_DIRS:=/opencv4) /usr/include/opencv4 /usr/include/hdf5/serial)
LIBRARY_DIRS += $(wildcard /usr/lib/$(shell $(CXX) -print-multiarch)/hdf5/serial)

# Boost 1.89 has no boost_system, and OpenCV has split some modules and dropped others.
MAY_BE_GONE := boost_system opencv_contrib
LIBRARIES := $(filter-out $(MAY_BE_GONE),$(LIBRARIES)) \
	$(call installed,$(filter $(MAY_BE_GONE),$(LIBRARIES)) \
		$(if $(filter opencv_core,$(LIBRARIES)),opencv_imgcodecs @OPENCV_MODULES@))

ifeq ($(filter atlas,$(LIBRARIES)) $(strip $(call installed,atlas openblas)),atlas openblas)
LIBRARIES := $(filter-out cblas atlas,$(LIBRARIES)) openblas
endif
endif

# If the Python that Makefile.config names is not there, pycaffe is built for this one.
PYTHON ?= python@PYTHON@
ifeq ($(wildcard $(PYTHON_INCLUDE:=/Python.h)),)
ask_python = $(shell $(PYTHON) -c 'import $(1); print($(1).$(2))' 2>/dev/null)
PYTHON_RELEASE := $(call ask_python,sysconfig,get_python_version())
LIBRARIES := $(filter-out $(PYTHON_LIBRARIES),$(LIBRARIES))
PYTHON_LIBRARIES := boost_python$(subst .,,$(PYTHON_RELEASE)) python$(PYTHON_RELEASE)
LIBRARIES += $(if $(filter 1,$(WITH_PYTHON_LAYER)),$(PYTHON_LIBRARIES))
INCLUDE_DIRS += $(call ask_python,sysconfig,get_path("include")) $(call ask_python,numpy,get_include())
LIBRARY_DIRS += $(call ask_python,sysconfig,get_config_var("LIBDIR"))
endif

# If CUDA_ARCH names an architecture that this nvcc has dropped, it builds for all that it knows.
ifneq ($(CPU_ONLY), 1)
comma := ,
KNOWN_ARCHS := $(shell $(CUDA_DIR)/bin/nvcc --help | grep -o "'compute_[0-9]*'" | tr -d "'" | sort -uV)
NAMED_ARCHS := $(filter compute_%,$(subst =, ,$(subst $(comma), ,$(CUDA_ARCH))))
ifneq ($(and $(KNOWN_ARCHS),$(filter-out $(KNOWN_ARCHS),$(NAMED_ARCHS))),)
CUDA_ARCH := $(foreach arch,$(KNOWN_ARCHS),-gencode arch=$(arch),code=$(arch:compute_%=sm_%)) \
	-gencode arch=$(lastword $(KNOWN_ARCHS)),code=$(lastword $(KNOWN_ARCHS))
endif
endif
