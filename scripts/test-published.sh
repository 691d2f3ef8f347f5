#!/usr/bin/env bash
# Publishes the jar to the local Maven repository, and runs the demo from a Maven project that
# depends on it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/toolchain.sh
source scripts/toolchain.sh

has mvn || die "this needs Maven (Debian: apt-get install maven)."
use_jdk
./gradlew --quiet publishToMavenLocal
MAVEN_OPTS="-Xmx256m ${MAVEN_OPTS:-}" mvn --batch-mode --quiet --file tests/consumer/pom.xml \
  -Dspillway.version="$(project_version)" \
  -Dflink.version="$(sed -n 's/^flink = "\(.*\)"$/\1/p' gradle/libs.versions.toml)" \
  compile exec:exec
