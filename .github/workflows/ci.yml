name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      GATEFOREST_STRICT: "0" # the real data is not here, so its tests skip
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the install routes clone the checkout
      - uses: prefix-dev/setup-pixi@v0.9.0
        with:
          run-install: false
      - run: bash .ci/run

  install:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        id: python
        with:
          python-version-file: .python-version
      - uses: r-lib/actions/setup-r@v2
      - run: pip install . && python .ci/example.py
      - name: Install the R package and classify the example
        env:
          RETICULATE_PYTHON: ${{ steps.python.outputs.python-path }}
          R_LIBS: ${{ runner.temp }}/library
        run: |
          mkdir -p "$R_LIBS"
          pip uninstall --yes gateforest
          Rscript -e 'install.packages("remotes"); remotes::install_local(".", subdir = "r-package")'
          Rscript .ci/example.R
