name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  everything:
    name: Lints, docs and every test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # Debian's packages are the ones that .ci/run installs, and one test makes network namespaces.
    container:
      image: rust:1.95-bookworm
      options: --privileged --sysctl net.ipv6.conf.all.disable_ipv6=0
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: .ci/run
      - run: cargo package --locked --workspace

  promise:
    name: The released API
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked cargo-semver-checks
      - run: .ci/semver

  pages:
    name: The pages, for every archive
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq clang llvm
      - run: .ci/web play lab
      - uses: actions/upload-artifact@v4
        with:
          name: pages
          path: target/web/*.html
          if-no-files-found: error

  platform:
    name: Tests and an archive on ${{ matrix.os }}
    needs: pages
    strategy:
      fail-fast: false
      matrix:
        include:
          # The archive runs on any glibc at least as new as the container's, which is 2.31.
          - os: ubuntu-24.04
            image: rust:1.95-bullseye
          - os: macos-latest
          - os: windows-latest
    runs-on: ${{ matrix.os }}
    # With no image, the job runs on the runner itself.
    container:
      image: ${{ matrix.image }}
      options: --sysctl net.ipv6.conf.all.disable_ipv6=0
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked
      - uses: actions/download-artifact@v4
        with:
          name: pages
          path: target/web
      - id: archive
        env:
          BACKSWING_PAGES: target/web
        run: |
          path=$(.ci/archive)
          echo "path=$path" >>"$GITHUB_OUTPUT"
      - name: Run the demo from the archive's files
        run: cd target/dist/backswing-*/ && ./backswing demo --duration 5s
      - uses: actions/upload-artifact@v4
        with:
          name: backswing-${{ matrix.os }}
          path: ${{ steps.archive.outputs.path }}
          if-no-files-found: error
