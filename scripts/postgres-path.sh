#!/usr/bin/env bash
# Prints a PATH under which the tests find PostgreSQL. Without an installed one, it is conda-forge's.
set -euo pipefail
# shellcheck source=scripts/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

if ! has initdb && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  # Root's server runs as another user, who cannot enter root's home.
  [[ $(id -u) != 0 ]] || tools=/var/cache/spillway
  from_conda_forge postgresql postgresql ||
    die "this needs PostgreSQL (Debian: apt-get install postgresql), or micromamba to fetch it."
  PATH=$PATH:$tools/postgresql/bin
fi
echo "$PATH"
