name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  everything:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Ubuntu has its browsers only as snaps, so .ci/run is given the runner's own.
      - run: CHROMIUM=$(command -v google-chrome) FIREFOX=$(command -v firefox) .ci/run

  # The other jobs run on real x86-64. This one compares its answers with Arm's.
  emulated-x86:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y qemu-user-static
      - run: make test-x86

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install as a user does
        run: python -m pip install --only-binary ":all:" .
      - run: postcrunch demo
      - run: python -m pip install pytest pytest-timeout hypothesis playwright openpyxl backports.zstd
      - run: python -m pytest "@tests/portable.txt"
