# shellcheck shell=bash
# Finds the tools that the build needs and installs missing ones into a per-user cache.
# Sourced by gradlew and the scripts beside this one.
#
#   SPILLWAY_TOOLS       the cache (default: spillway in the user's cache directory)
#   SPILLWAY_GRADLE_URL  a mirror of the Gradle distribution; the checksum still applies

gradle_version=9.3.1
gradle_sha256=b266d5ff6b90eada6dc3b20cb090e3731302e553a27c5d3e4df1f0d76beaff06
gradle_url=${SPILLWAY_GRADLE_URL:-https://services.gradle.org/distributions/gradle-$gradle_version-bin.zip}
oldest_jdk=17
newest_jdk=25
oldest_rust_minor=94
tools=${SPILLWAY_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/spillway}

say() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
  say "$@"
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# Prints Spillway's version. The working directory must be the project's root.
project_version() {
  sed -n 's/^version=//p' gradle.properties
}

# Installs conda-forge's package $2 as $tools/$1; further arguments go to micromamba.
# A conda prefix cannot be moved, so a marker tells a finished install from an interrupted one.
from_conda_forge() {
  local prefix=$tools/$1 package=$2
  shift 2
  [[ -e $prefix/.installed ]] && return
  has micromamba || return
  say "installing $package from conda-forge into $prefix"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "$@" "$package" >&2 && touch "$prefix/.installed"
}

jdk_is_usable() {
  local pattern='javac ([0-9]+)'
  [[ $("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-Xmx32m -version 2>&1) =~ $pattern ]] &&
    ((BASH_REMATCH[1] >= oldest_jdk && BASH_REMATCH[1] <= newest_jdk))
}

use_jdk() {
  jdk_is_usable && return
  from_conda_forge "jdk-$oldest_jdk" "openjdk=$oldest_jdk" ||
    die "the build needs a JDK from $oldest_jdk to $newest_jdk." \
      "Install one and set JAVA_HOME to it, or install micromamba to have one fetched."
  export JAVA_HOME=$tools/jdk-$oldest_jdk/lib/jvm
}

cargo_is_usable() {
  local pattern='cargo 1\.([0-9]+)'
  [[ $(cargo --version 2>&1) =~ $pattern ]] && ((BASH_REMATCH[1] >= oldest_rust_minor))
}

# Exports CARGO, because a running Gradle daemon looks programs up in the PATH that it started with.
use_cargo() {
  if ! cargo_is_usable; then
    local version=1.$oldest_rust_minor
    from_conda_forge "rust-$version" "rust=$version" ||
      die "the build needs Rust $version or later, with Clippy and rustfmt." \
        "Install it with rustup, or install micromamba to have it fetched."
    export PATH=$tools/rust-$version/bin:$PATH
  fi
  has cc || die "Rust links with cc, which is not in PATH." \
    "Install a C compiler (Debian: apt-get install gcc; macOS: xcode-select --install)."
  CARGO=$(command -v cargo)
  export CARGO
}

sha256_of() {
  if has sha256sum; then sha256sum "$1"; else shasum -a 256 "$1"; fi | cut -d ' ' -f 1
}

# Unpacks the official distribution as $tools/gradle-<version>, which appears whole or not at all.
download_gradle() (
  has curl && has unzip && mkdir -p "$tools" || exit
  scratch=$(mktemp -d "$tools/download.XXXXXX") || exit
  trap 'rm -rf "$scratch"' EXIT
  say "downloading $gradle_url"
  curl --fail --silent --show-error --location --connect-timeout 10 \
    --speed-limit 1000 --speed-time 20 --output "$scratch/gradle.zip" "$gradle_url" || exit
  if [[ $(sha256_of "$scratch/gradle.zip") != "$gradle_sha256" ]]; then
    say "discarding the download: its SHA-256 is not $gradle_sha256"
    exit 1
  fi
  unzip -q "$scratch/gradle.zip" -d "$scratch" && mv "$scratch/gradle-$gradle_version" "$tools/"
)

use_gradle() {
  local name=gradle-$gradle_version
  GRADLE=$tools/$name/bin/gradle
  [[ -x $GRADLE ]] && return
  [[ ! -e $tools/conda-$name/.installed ]] && download_gradle && return
  from_conda_forge "conda-$name" "gradle=$gradle_version" --no-deps ||
    die "could not get Gradle $gradle_version, by download (which needs curl and unzip) or from" \
      "conda-forge. Install micromamba, set SPILLWAY_GRADLE_URL to a mirror, or unpack the" \
      "distribution as $tools/$name."
  GRADLE=$tools/conda-$name/share/$name/bin/gradle
}

# Prints the home of a JDK of version $1: an installed one, or else conda-forge's.
jdk_home() {
  # GitHub's setup-java names each JDK that it installs in such a variable.
  local home named=JAVA_HOME_$1_X64
  for home in ${JAVA_HOME:+"$JAVA_HOME"} ${!named:+"${!named}"} /usr/lib/jvm/*; do
    if [[ -x $home/bin/javac ]] && grep -qs "^JAVA_VERSION=\"$1[.\"]" "$home/release"; then
      echo "$home"
      return
    fi
  done
  from_conda_forge "jdk-$1" "openjdk=$1" ||
    die "found no JDK $1. Install one under /usr/lib/jvm, or install micromamba to have it fetched."
  echo "$tools/jdk-$1/lib/jvm"
}
