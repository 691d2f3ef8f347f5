#!/usr/bin/env bash
# Runs the tests in which a store's threads work beside its task under ThreadSanitizer. It builds the
# standard library too, since the sanitizer must see its locks. Arguments go to `cargo test`.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/cross-toolchain.sh
source "$root/scripts/cross-toolchain.sh"

# This Rust has the standard library's sources.
use_cross_rust
cd "$root"
export CARGO_PROFILE_TEST_OPT_LEVEL=1 CARGO_PROFILE_TEST_DEBUG=line-tables-only
# RUSTC_BOOTSTRAP lets a stable compiler take these flags.
RUSTC_BOOTSTRAP=1 RUSTFLAGS="${RUSTFLAGS:-} -Zsanitizer=thread" cargo test --locked -Zbuild-std \
  --target x86_64-unknown-linux-gnu --target-dir "${CARGO_TARGET_DIR:-target}/tsan" \
  -p spillway-engine --test background "$@"
