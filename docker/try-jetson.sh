#!/bin/bash
# try-jetson.sh [OPTION of docker build]...
# Builds the image for this Jetson, runs it, and writes all that it saw to jetson-report.txt.
# The file grows step by step, so it is of use even if the board stops.
set -uo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
board=${BOARD_ROOT:-} # the tests make one up
image=caffe-faults:jetson
report=$PWD/jetson-report.txt
: >"$report" || exit 2

say() { printf '%s\n' "$@" | tee -a "$report"; }
step() {
    say "" "== $1"
    "${@:2}" 2>&1 | tee -a "$report"
}
conclude() {
    say "" "== Result" "$2"
    echo "This is all in $report"
    exit "$1"
}
device_tree() { tr '\0' ' ' <"$board/proc/device-tree/$1" && echo; }

describe_board() {
    device_tree model
    device_tree compatible
    head -n 1 "$board/etc/nv_tegra_release"
    uname -srm
    free -h
    dpkg -l | grep -E '^ii +(nvidia-jetpack|nvidia-container|cuda-cudart|libcudnn)'
    docker info --format 'Docker {{.ServerVersion}}, default runtime {{.DefaultRuntime}}'
    git -C "$project" describe --always --dirty
}

# Needs no Caffe. The libraries' real names hold their versions.
# shellcheck disable=SC2016  # it runs in the container
describe_container='
    id
    ls -lnd /dev/nvmap /dev/nvhost-ctrl-gpu /dev/nvgpu/*/ctrl /dev/dri/renderD* 2>/dev/null
    /sbin/ldconfig -p | grep -E "lib(cuda|cudart|cudnn)\.so" | sed "s/.*=> //" |
        xargs -r readlink -f | sort -u | grep . || echo "No CUDA library is installed."'

step "The board" describe_board

case $(head -n 1 "$board/etc/nv_tegra_release" 2>/dev/null) in
    "# R32 "*) base=l4t-base:r32.7.1 && export DOCKER_BUILDKIT=0 ;; # nvcc is the board's
    "# R34 "* | "# R35 "*) base=l4t-jetpack:r35.4.1 ;;
    "# R36 "*) base=l4t-jetpack:r36.4.0 ;;
    *) base= ;;
esac
case $(device_tree compatible 2>/dev/null) in
    *tegra210*) arch=53 ;;
    *tegra186*) arch=62 ;;
    *tegra194*) arch=72 ;;
    *tegra234*) arch=87 ;;
    *) arch= ;;
esac
if [[ ! ($base || $* == *JETSON_BASE=*) || ! ($arch || $* == *CUDA_ARCH=*) ]]; then
    conclude 2 "NOT TRIED: this is not a known Jetson with JetPack 4, 5 or 6. Give \
--build-arg JETSON_BASE=IMAGE and --build-arg CUDA_ARCH=NUMBER."
fi
if [[ $base == *:r32.* ]] && runtime=$(docker info --format '{{.DefaultRuntime}}') &&
    [[ $runtime != nvidia ]]; then
    conclude 2 "NOT TRIED: on JetPack 4 the build gets nvcc from Docker's default runtime, which is \
'$runtime'. Set \"default-runtime\": \"nvidia\" in /etc/docker/daemon.json and restart Docker."
fi

build=(docker build --target jetson --tag "$image"
    ${base:+--build-arg "JETSON_BASE=nvcr.io/nvidia/$base"} ${arch:+--build-arg "CUDA_ARCH=$arch"})
say "" "== The end of: ${build[*]}" # the user's options may hold a proxy's password
log=$(mktemp)
trap 'rm -f "$log"' EXIT
"${build[@]}" "$@" "$project" 2>&1 | tee "$log"
built=$?
tail -n 60 "$log" >>"$report"
((built == 0)) || conclude 1 "DOES NOT WORK: the image could not be built."

run=(docker run --rm --runtime nvidia --network none)
for device in "$board"/dev/nvmap "$board"/dev/dri/renderD*; do
    [[ -e $device ]] && run+=(--group-add "$(stat --format=%g "$device")")
done
step "The container: ${run[*]}" "${run[@]}" --entrypoint sh "$image" -c "$describe_container" ||
    conclude 1 "DOES NOT WORK: the container does not start."
step doctor "${run[@]}" "$image" doctor
doctor=$?
step run "${run[@]}" --env COLUMNS=160 "$image" run --offline --require-gpu
case $doctor$? in
    00) conclude 0 "WORKS: doctor found nothing wrong, and the run passed on the GPU." ;;
    10) conclude 1 "WORKS IN PART: the run passed on the GPU, but doctor has a finding." ;;
    [01]1) conclude 1 "DOES NOT WORK: the run failed, or did not reach the GPU." ;;
    *) conclude 1 "DOES NOT WORK: Caffe could not be run, or was stopped." ;;
esac
