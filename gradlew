#!/usr/bin/env bash
# Runs Gradle on this project, after finding or installing a JDK, Cargo and Gradle itself.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"

use_jdk
use_cargo
use_gradle
exec "$GRADLE" --project-dir "$root" "$@"
