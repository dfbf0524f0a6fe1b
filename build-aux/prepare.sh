# shellcheck shell=bash
# Installing and building, for the scripts of the demo, the tests, the package and CI. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${CUDACAM_BUILD_DIR:-$root/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cudacam

library_packages=(libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libhwy-dev libprotozero-dev
  libpugixml-dev libtbb-dev nlohmann-json3-dev zlib1g-dev)
plugin_packages=(g++ meson ninja-build pkgconf "${library_packages[@]}")
cuda_packages=(libgstreamer-plugins-bad1.0-dev libgl-dev)
# shellcheck disable=SC2034 # For the scripts that run examples/frames.py.
python_packages=(python3-gi python3-numpy gir1.2-gst-plugins-base-1.0)

# Huge pages for the heap make Clang a tenth quicker. Not for the tests, which measure memory.
quick_heap=GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864

say() { printf 'cudacam: %s\n' "$*" >&2; }

step() { printf '\n==== %s (at %d s)\n' "$*" "$SECONDS"; }

fail() {
  say "$*"
  exit 1
}

apt_get() {
  local as_root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get $*"
    as_root=(sudo)
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --yes -o DPkg::Lock::Timeout=600 "$@"
}

# Installs those of the Debian packages named that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  (apt_get -qq update) || say "apt-get update failed; trying the lists at hand"
  # Someone at a terminal wants to see it move; a log does without its thousand lines.
  local install=(apt_get install --no-install-recommends "${missing[@]}")
  if [[ -t 2 ]]; then "${install[@]}" >&2; else "${install[@]}" >/dev/null; fi ||
    fail "could not install ${missing[*]}"
}

# conda_prefix NAME SPEC... prints the folder of a cached environment with those conda-forge packages.
conda_prefix() {
  local prefix=$cache/$1
  shift
  if [[ $(cat "$prefix/specs" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null || fail "micromamba is needed, to install $*"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "$@" >&2 || fail "could not install $*"
    echo "$*" >"$prefix/specs"
  fi
  echo "$prefix"
}

# With a driver, on a Jetson, in WSL, or still without a driver.
has_nvidia_gpu() {
  [[ -e /dev/nvidiactl || -e /etc/nv_tegra_release || -e /usr/lib/wsl/lib/libcuda.so ]] ||
    grep -qsx 0x10de /sys/bus/pci/devices/*/vendor
}

# Installs what the plugin needs and the further packages named, and configures the build folder.
prepare() {
  local nvcc packages=("${plugin_packages[@]}")
  if nvcc=$("$root/build-aux/find-nvcc"); then
    packages+=("${cuda_packages[@]}")
  elif has_nvidia_gpu; then
    say "this machine has an NVIDIA GPU but no CUDA toolkit, so only the CPU back end is built."
    say "for the GPU, install CUDA 12 or 13 from https://developer.nvidia.com/cuda-downloads" \
      "and run this again."
  fi
  install_packages "${packages[@]}" "$@"

  # Meson remembers what it did not find, so it must look again after anything was installed.
  local action=() stamp=$build/prepared-with found
  found="$nvcc $(stat -c %Y /var/lib/dpkg/status 2>/dev/null || true)"
  if [[ -f $build/build.ninja ]]; then
    [[ -f $stamp && $(<"$stamp") == "$found" ]] && return
    action=(--reconfigure)
  fi
  local log
  # shellcheck disable=SC2086 # The options are meant to be split into words.
  log=$(meson setup "${action[@]}" ${CUDACAM_MESON_OPTIONS:-} "$build" "$root" 2>&1) || fail "$log"
  printf '%s' "$found" >"$stamp"
}

# Builds the Ninja targets named.
compile() {
  say "building in $build"
  env "$quick_heap" ninja -C "$build" -j "$(nproc)" "$@" >&2 || fail "the build failed"
}

# report_tests NAME PID LOG waits for a GoogleTest program, and prints its counts or its failures.
report_tests() {
  if wait "$2"; then
    say "$1: $(grep -E '^\[ +(PASSED|SKIPPED) +\] [0-9]+ test' "$3" | paste -s)"
  else
    grep -v 'failed to allocate' "$3" | tail -n 80 >&2
    say "$1 failed; its log is $3"
    return 1
  fi
}
