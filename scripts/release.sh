#!/usr/bin/env bash
# Builds build/release/spillway-<version>.jar, with the native libraries of all platforms, and checks
# it. Arguments are Gradle tasks to run with that jar afterwards, such as publishToMavenLocal.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/cross-toolchain.sh
source scripts/cross-toolchain.sh

natives=$PWD/build/release/native
jar=spillway-$(project_version).jar
targets=

# Builds the library $3 for the platform that the jar calls $1 and Zig $2.
build() {
  local target=${2%%.*}
  say "building for $1"
  cross_cargo zigbuild "$2" --release -p spillway-jni
  install -D -m 644 "target/cross/$target/release/$3" "$natives/$1/$3"
  targets+=${targets:+,}$target
}

rm -rf build/release
build linux-x86_64 x86_64-unknown-linux-gnu.2.17 libspillway.so
build linux-aarch64 aarch64-unknown-linux-gnu.2.17 libspillway.so
build linux-musl-x86_64 x86_64-unknown-linux-musl libspillway.so
build macos-aarch64 aarch64-apple-darwin libspillway.dylib

gradle=(./gradlew "-PnativeDir=$natives" "-PnativeTargets=$targets")
"${gradle[@]}" --quiet :java:jar
scripts/check-release.sh "java/build/libs/$jar"
cp "java/build/libs/$jar" build/release/
say "built build/release/$jar"
(($# == 0)) || "${gradle[@]}" "$@"
