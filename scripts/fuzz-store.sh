#!/usr/bin/env bash
# Fuzzes the store against a model, under AddressSanitizer, for the given number of seconds
# (default: 180). Further arguments go to libFuzzer. The corpus is kept in target/fuzz, and so is
# an input that fails.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"

seconds=${1:-180}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "usage: ${0##*/} [seconds] [libFuzzer options]"

use_cargo
if ! has c++; then
  from_conda_forge cxx cxx-compiler ||
    die "libFuzzer needs a C++ compiler. Install one, or install micromamba to have it fetched."
  export CXX=$tools/cxx/bin/c++
fi
export PATH=$PATH:$tools/cargo-fuzz/bin
if ! has cargo-fuzz; then
  say "installing cargo-fuzz into $tools/cargo-fuzz"
  "$CARGO" install --quiet --debug --locked --root "$tools/cargo-fuzz" cargo-fuzz
fi

work=${CARGO_TARGET_DIR:-$root/target}/fuzz
mkdir -p "$work/corpus"
cd "$root"
# This lets a stable compiler take the sanitizer's flags.
RUSTC_BOOTSTRAP=1 "$CARGO" fuzz run --fuzz-dir rust/fuzz --target-dir "$work" --codegen-units 16 \
  store "$work/corpus" -- -max_total_time="$seconds" -max_len=1024 -len_control=0 -timeout=120 \
  -print_final_stats=1 -artifact_prefix="$work/" "${@:2}"
