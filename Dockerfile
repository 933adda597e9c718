# docker build --target cpu|desktop|jetson .        See docs/docker.md.
#
# The stages differ only in their base and arguments; the steps are the scripts in docker/.
# JetPack 4 needs Docker's classic builder, which knows no `RUN --mount` and builds every stage
# above its target. So `jetson` comes first.

ARG CPU_BASE=debian:12-slim
ARG DESKTOP_BASE=nvidia/cuda:12.6.3-cudnn-devel-ubuntu22.04
ARG JETSON_BASE=nvcr.io/nvidia/l4t-jetpack:r36.4.0
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.0.5

FROM ${MICROMAMBA_IMAGE} AS micromamba

# Nothing uses this stage, so only the classic builder runs it, on its way to an arm64 stage.
FROM ${MICROMAMBA_IMAGE} AS classic-builder
RUN test "$(uname -m)" = aarch64 || \
    { echo "This Docker is not using BuildKit. Run: docker/build.sh STAGE [OPTION]..."; exit 1; }

FROM ${JETSON_BASE} AS jetson
# Before JetPack 6 the system's Python is too old for the controller, so this fetches another.
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY docker/install-system.sh /src/docker/
RUN sh /src/docker/install-system.sh
ARG BUILD=cuda-cudnn
ARG CUDA_ARCH=87
ARG DEBIAN_MIRROR=
ENV CAFFE_FAULTS_CACHE=/opt/cache CAFFE_ROOT=/opt/caffe container=oci
COPY docker/compile-caffe.sh /src/docker/
COPY harness/errors.py harness/finding.py /src/harness/
COPY harness/reports/streams.py /src/harness/reports/
COPY harness/machine /src/harness/machine
COPY harness/builds /src/harness/builds
RUN sh /src/docker/compile-caffe.sh
COPY . /src
RUN sh /src/docker/install-harness.sh
USER 1000
WORKDIR /reports
ENTRYPOINT ["caffe-faults"]
CMD ["run", "--offline", "--json=report.json", "--html=report.html", "--junitxml=junit.xml"]

FROM ${DESKTOP_BASE} AS desktop
COPY docker/install-system.sh /src/docker/
RUN sh /src/docker/install-system.sh
ARG BUILD=cuda-cudnn
ARG CUDA_ARCH=60,70,75,80,90
ARG DEBIAN_MIRROR=
ENV CAFFE_FAULTS_CACHE=/opt/cache CAFFE_ROOT=/opt/caffe container=oci
COPY docker/compile-caffe.sh /src/docker/
COPY harness/errors.py harness/finding.py /src/harness/
COPY harness/reports/streams.py /src/harness/reports/
COPY harness/machine /src/harness/machine
COPY harness/builds /src/harness/builds
RUN sh /src/docker/compile-caffe.sh
COPY . /src
RUN sh /src/docker/install-harness.sh
USER 1000
WORKDIR /reports
ENTRYPOINT ["caffe-faults"]
CMD ["run", "--offline", "--json=report.json", "--html=report.html", "--junitxml=junit.xml"]

FROM ${CPU_BASE} AS cpu
COPY docker/install-system.sh /src/docker/
RUN sh /src/docker/install-system.sh
ARG BUILD=source
ARG DEBIAN_MIRROR=
ENV CAFFE_FAULTS_CACHE=/opt/cache CAFFE_ROOT=/opt/caffe container=oci
COPY docker/compile-caffe.sh /src/docker/
COPY harness/errors.py harness/finding.py /src/harness/
COPY harness/reports/streams.py /src/harness/reports/
COPY harness/machine /src/harness/machine
COPY harness/builds /src/harness/builds
RUN sh /src/docker/compile-caffe.sh
COPY . /src
RUN sh /src/docker/install-harness.sh
USER 1000
WORKDIR /reports
ENTRYPOINT ["caffe-faults"]
CMD ["run", "--offline", "--json=report.json", "--html=report.html", "--junitxml=junit.xml"]
