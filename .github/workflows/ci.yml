name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
            goal: test RACE=1
          # The tests that need a namespace are not built on macOS.
          - os: macos-15
            goal: check
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # scripts/need installs the other programs with it.
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces, for the tests and for Chrome's sandbox
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Rails, which Homebrew does not have
        if: runner.os == 'macOS'
        run: |
          brew install ruby
          "$(brew --prefix ruby)/bin/gem" install --no-document --bindir "$RUNNER_TEMP/gems" railties puma
          printf '%s\n' "$(brew --prefix ruby)/bin" "$RUNNER_TEMP/gems" >>"$GITHUB_PATH"
      - run: make ${{ matrix.goal }}

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: make dist
      - name: Check that the tag is the programs' version
        run: test -f "dist/thole_${GITHUB_REF_NAME#v}_linux_amd64.tar.gz"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." dist/*
