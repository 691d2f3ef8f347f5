name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names the project's version
        run: |
          source scripts/cross-toolchain.sh
          if [ "$GITHUB_REF_NAME" != "v$(project_version)" ]; then
            echo "The tag is $GITHUB_REF_NAME, but the version is $(project_version)." >&2
            exit 1
          fi
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: rustup update --no-self-update stable
      - name: Let the build fetch the pinned Rust for other platforms
        uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      - run: scripts/release.sh
      - name: Attach the jar to the tag's release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1 ||
            gh release create "$GITHUB_REF_NAME" --verify-tag --notes 'CHANGELOG.md has the changes and the upgrade steps.'
          gh release upload "$GITHUB_REF_NAME" build/release/spillway-*.jar --clobber
