#!/usr/bin/env bash
# Runs the tests of the memory and engine crates as built for another platform: `aarch64` under qemu,
# or `musl` with musl's own loader. Further arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/cross-toolchain.sh
source scripts/cross-toolchain.sh

case ${1:-} in
  aarch64)
    target=aarch64-unknown-linux-gnu.2.17
    export QEMU_LD_PREFIX=${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
    if ! has qemu-aarch64 || [[ ! -e $QEMU_LD_PREFIX/lib/ld-linux-aarch64.so.1 ]]; then
      die "this needs qemu-aarch64, and glibc for aarch64 in $QEMU_LD_PREFIX or another" \
        "QEMU_LD_PREFIX (Debian: apt-get install qemu-user libc6-arm64-cross)."
    fi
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
