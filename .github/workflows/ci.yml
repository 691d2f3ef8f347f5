name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: rustup update --no-self-update stable
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: check-reports
          path: '**/build/reports'

  integration-test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: rustup update --no-self-update stable
      - name: Let FullDiskTest mount a file system of its own
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Let the build fetch SeaweedFS for S3Test
        uses: mamba-org/setup-micromamba@v2
      - run: .ci/run integrationTest
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: integration-test-reports
          path: '**/build/reports'
