#!/usr/bin/env bash
# Prints the program of SeaweedFS, the tests' S3 server. Without an installed one, it is conda-forge's.
set -euo pipefail
# shellcheck source=scripts/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

command -v weed && exit
from_conda_forge seaweedfs seaweedfs ||
  die "this needs SeaweedFS 4 (its program, weed, in PATH), or micromamba to fetch it."
echo "$tools/seaweedfs/bin/weed"
