#!/usr/bin/env bash
# Runs a job that spills, checkpoints and restores on each Java version and each Flink, always with
# the same jar. Arguments name other Java versions than the usual ones.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"

# Prints the home of a JDK of version $1: an installed one, or else conda-forge's.
jdk_home() {
  local home
  for home in ${JAVA_HOME:+"$JAVA_HOME"} /usr/lib/jvm/*; do
    if [[ -x $home/bin/javac ]] && grep -qs "^JAVA_VERSION=\"$1[.\"]" "$home/release"; then
      echo "$home"
      return
    fi
  done
  from_conda_forge "jdk-$1" "openjdk=$1" ||
    die "found no JDK $1. Install one under /usr/lib/jvm, or install micromamba to have it fetched."
  echo "$tools/jdk-$1/lib/jvm"
}

(($#)) || set -- 11 17 21 25
failed=()
for version in "$@"; do
  home=$(jdk_home "$version") &&
    "$root/gradlew" --quiet --continue :tests:jobs:testAllFlinks "-PtestJdk=$home" ||
    failed+=("$version")
done
((${#failed[@]} == 0)) || die "failed on Java ${failed[*]}"
say "passed on Java $*"
