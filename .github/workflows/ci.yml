name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: cargo +1.95 fmt --check
      - run: cargo +1.95 clippy --locked --all-targets -- -D warnings
      - run: cargo +1.95 test --locked --no-fail-fast

  # The files are kept with the run. Nothing is published.
  build:
    if: startsWith(github.ref, 'refs/tags/') || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal
      - run: pipx run maturin build --profile dist --out target/wheels
      - run: pipx install target/wheels/*.whl
      - run: galpi init --example "$RUNNER_TEMP/demo"
      - uses: actions/upload-artifact@v4
        with:
          name: galpi-${{ runner.os }}-${{ runner.arch }}
          if-no-files-found: error
          path: |
            target/wheels/*.whl
            target/dist/galpi
            target/dist/galpi.exe
