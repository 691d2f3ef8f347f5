name: Soak

on:
  schedule:
    - cron: '17 2 * * 0'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  soak:
    runs-on: ubuntu-24.04
    timeout-minutes: 270
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          # The last one runs the build, and the first has generational ZGC.
          java-version: |
            25
            17
      - run: rustup update --no-self-update stable
      - name: Make room for 25 GB of spill files and checkpoints
        run: sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet
      - name: Let FullDiskTest mount a file system of its own
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run soak
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: soak-reports
          path: '**/build/reports'
