#!/usr/bin/env bash
# Runs the tests of the memory and engine crates as built for another platform: `aarch64` under qemu,
# or `musl` with musl's own loader. Further arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/cross-toolchain.sh
source scripts/cross-toolchain.sh

qemu=10.2.2

case ${1:-} in
  aarch64)
    target=aarch64-unknown-linux-gnu.2.17
    # Before version 8, qemu keeps a record of each page that was ever mapped, and runs out of memory.
    if ! from_conda_forge "qemu-$qemu" "qemu-execve-aarch64=$qemu" ||
      ! from_conda_forge glibc-aarch64-2.17 sysroot_linux-aarch64=2.17; then
      die "could not install qemu and glibc from conda-forge, which needs micromamba in PATH."
    fi
    export QEMU_LD_PREFIX=$tools/glibc-aarch64-2.17/aarch64-conda-linux-gnu/sysroot
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$tools/qemu-$qemu/bin/qemu-execve-aarch64
    ;;
  musl)
    target=x86_64-unknown-linux-musl
    [[ -e /lib/ld-musl-x86_64.so.1 ]] || die "this needs musl (Debian: apt-get install musl)."
    ;;
  *) die "name the platform: aarch64 or musl." ;;
esac
shift

# The test profile is optimized.
CARGO_PROFILE_TEST_DEBUG=line-tables-only \
  cross_cargo test "$target" --tests -p spillway-memory -p spillway-engine "$@"
