#!/usr/bin/env bash
# Runs the tests of the memory and engine crates under AddressSanitizer. One of them reads a freed
# block on purpose, and fails unless the sanitizer objects. Arguments go to `cargo test`.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"

use_cargo
cd "$root"
# Naming the target keeps the sanitizer out of build scripts and macros.
host=$("$CARGO" -vV | sed -n 's/^host: //p')
# The sanitizer makes the optimizer slow.
export CARGO_PROFILE_TEST_OPT_LEVEL=1 CARGO_PROFILE_TEST_DEBUG=line-tables-only
# RUSTC_BOOTSTRAP lets a stable compiler take the sanitizer's flag.
RUSTC_BOOTSTRAP=1 RUSTFLAGS="${RUSTFLAGS:-} -Zsanitizer=address" "$CARGO" test --locked --tests \
  --target "$host" --target-dir "${CARGO_TARGET_DIR:-target}/asan" \
  -p spillway-memory -p spillway-engine --features spillway-memory/asan "$@"
