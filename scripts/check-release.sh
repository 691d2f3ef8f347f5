#!/usr/bin/env bash
# Fails unless the jar $1 has a native library for each platform that would load there.
# It reads the libraries and runs none.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/cross-toolchain.sh
source "$root/scripts/cross-toolchain.sh"

[[ -f ${1:-} ]] || die "name the jar to check."
use_cross_rust
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
python3 -m zipfile --extract "$1" "$unpacked"
cd "$unpacked/io/spillway/native" || die "$1 has no native libraries."
faults=0

# Takes lines that tell the property $1 of $library. There must be some, and all must match $2.
expect() {
  if [[ -z $3 ]] || grep -qvxE "$2" <<<"$3"; then
    say "$library: $1 should match '$2', but found: ${3//$'\n'/, }"
    faults=$((faults + 1))
  fi
}

# Prints what the group in the pattern $1 matches in each line of the library's headers.
header() {
  llvm-objdump --private-headers "$library" | sed -nE "s/$1/\1/p" | sort -uV
}

# Selects the library $1, which must have the format $2 and export $3.
check_library() {
  library=$1
  [[ -f $library ]] || die "the jar lacks $library. scripts/release.sh builds one that has it."
  expect 'the format' "$2" "$(header '.*file format (.*)')"
  expect 'the entry point' "$3" \
    "$(llvm-nm "${@:4}" --defined-only --extern-only --just-symbol-name "$library" | grep JNI_OnLoad)"
}

check_glibc() {
  check_library "$1/libspillway.so" "$2" JNI_OnLoad --dynamic
  expect 'the libraries that it needs' 'lib(c|dl|m|pthread|rt)\.so\.[0-9]|ld-linux.*' \
    "$(header ' *NEEDED +(.*)')"
  expect 'the versions of glibc' '2\.([0-9]|1[0-7])(\.[0-9]+)?' "$(header '.* GLIBC_(.*)')"
  # The linker lets a function pass that glibc 2.17 lacks. It then has no version.
  expect 'the functions that it needs' '.*@GLIBC_.*' \
    "$(llvm-nm --dynamic --undefined-only --no-weak --just-symbol-name "$library")"
}

check_glibc linux-x86_64 elf64-x86-64

check_glibc linux-aarch64 elf64-littleaarch64
expect 'the alignment, for pages of 64 KiB,' '2\*\*16' "$(header ' *LOAD .* align (.*)')"

check_library linux-musl-x86_64/libspillway.so elf64-x86-64 JNI_OnLoad --dynamic
expect 'the libraries that it needs' 'libc\.so' "$(header ' *NEEDED +(.*)')"

check_library macos-aarch64/libspillway.dylib 'mach-o arm64' _JNI_OnLoad
expect 'the libraries that it needs' '/usr/lib/(dyld|lib(System\.B|iconv\.2|charset\.1)\.dylib)' \
  "$(header ' *name (\/.*) \(offset.*')"
expect 'the signature' LC_CODE_SIGNATURE "$(header ' *cmd (LC_CODE_SIGNATURE)')"

((faults == 0)) || die "$1 is not fit for release."
say "$1 has the right library for each platform"
