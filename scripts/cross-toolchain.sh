# shellcheck shell=bash
# The pinned tools that build for other platforms, installed beside those of toolchain.sh.
# Zig is the linker, because it has stubs of every glibc and of macOS.

# shellcheck source=scripts/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

cross_rust=1.94.0
cross_zig=0.15.2
cross_zigbuild=0.23.4

use_cross_rust() {
  local name=cross-rust-$cross_rust
  [[ $(uname -sm) == 'Linux x86_64' ]] || die "this runs only on Linux x86-64."
  from_conda_forge "$name" "rust=$cross_rust" "rust-src=$cross_rust" \
    "rust-std-aarch64-unknown-linux-gnu=$cross_rust" "rust-std-aarch64-apple-darwin=$cross_rust" ||
    die "could not install Rust $cross_rust from conda-forge, which needs micromamba in PATH."
  # The second directory has LLVM's tools, which read every platform's libraries.
  export PATH=$tools/$name/bin:$tools/$name/lib/rustlib/x86_64-unknown-linux-gnu/bin:$PATH
}

use_zig() {
  local prefix=$tools/zig-$cross_zig-zigbuild-$cross_zigbuild
  if [[ ! -e $prefix/.installed ]]; then
    say "installing Zig and cargo-zigbuild from PyPI into $prefix"
    rm -rf "$prefix"
    python3 -m pip install --quiet --only-binary=:all: --target "$prefix" \
      "ziglang==$cross_zig" "cargo-zigbuild==$cross_zigbuild" >&2 ||
      die "could not install Zig from PyPI, which needs Python with pip."
    touch "$prefix/.installed"
  fi
  # cargo-zigbuild asks Python for its Zig first, and must find this one.
  export PATH=$prefix/bin:$PATH PYTHONPATH=$prefix
}

# Runs cargo-zigbuild's subcommand $1 for the target $2; further arguments go to Cargo.
# The build's files go to target/cross, apart from those of the machine's own Rust.
cross_cargo() (
  local subcommand=$1 target=$2 flags=()
  shift 2
  use_cross_rust
  use_zig
  # Panic messages name source files, and should not name the builder's directories.
  flags+=("--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}/registry/src=crates")
  flags+=("--remap-path-prefix=$(rustc --print sysroot)=rust")
  case $target in
    *-musl)
      # conda-forge has no standard library for musl, so it is built too. A library must use the
      # JVM's libc, where Rust would link its own.
      export RUSTC_BOOTSTRAP=1
      set -- -Zbuild-std "$@"
      flags+=(-Ctarget-feature=-crt-static)
      ;;
    *-darwin) flags+=('-Clink-arg=-Wl,-install_name,@rpath/libspillway.dylib') ;;
  esac
  CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") CARGO=$(command -v cargo) \
    cargo-zigbuild "$subcommand" --locked --target "$target" --target-dir target/cross "$@"
)
