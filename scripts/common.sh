# Shared by the scripts, which source it. It moves to the top of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(g++ cmake ninja-build libhdf5-dev libcli11-dev libpng-dev nlohmann-json3-dev)
test_packages=(catch2 hdf5-tools python3-h5py)
[[ -n "${Kokkos_ROOT:-}" ]] || build_packages+=(libtrilinos-kokkos-dev)

# Installs those of the named Debian packages that are missing. Other systems are left alone.
install_packages() {
  [[ -e /etc/debian_version ]] || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Configures a preset with any further CMake arguments, and sets `build` to its folder. Each Kokkos
# gets a folder of its own, because CMake remembers the one that it found.
configure() {
  build=build/$1
  [[ -z "${Kokkos_ROOT:-}" ]] || build+=-$(cksum <<<"$Kokkos_ROOT" | cut -d ' ' -f 1)
  cmake --preset "$1" -B "$build" -G Ninja --log-level=WARNING "${@:2}"
}
