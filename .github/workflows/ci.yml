name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # integration/released builds the released commit
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache-dependency-path: "**/go.sum"
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends redis-server spin prometheus
      # The make targets and their order are in one place, for any machine.
      - run: .ci/run
      - run: make cross-build
