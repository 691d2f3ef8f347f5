#!/usr/bin/env bash
# Runs a job that spills, checkpoints and restores on each Java version and each Flink, always with
# the same jar. Arguments name other Java versions than the usual ones.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"

(($#)) || set -- 11 17 21 25
failed=()
for version in "$@"; do
  home=$(jdk_home "$version") &&
    "$root/gradlew" --quiet --continue :tests:jobs:testAllFlinks "-PtestJdk=$home" ||
    failed+=("$version")
done
((${#failed[@]} == 0)) || die "failed on Java ${failed[*]}"
say "passed on Java $*"
