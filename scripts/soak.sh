#!/usr/bin/env bash
# Runs the soak tests at their full sizes. Arguments go to Gradle: see docs/resilience.md.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"

# Its ZGC is generational, and its Shenandoah can be.
jdk=$(jdk_home "$newest_jdk")
# It has CMS.
old_jdk=$(jdk_home 11)
exec "$root/gradlew" --console=plain :tests:jobs:soak "-Pscale.jdk=$jdk" "-Pscale.oldJdk=$old_jdk" "$@"
