name: CI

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
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # Some tests kill processes, which an init must reap. Open MPI needs shared memory.
      options: --init --shm-size=1g
    steps:
      # Without git, the checkout would be a plain archive, and the linters ask git for the files.
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -qq --yes --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - run: .ci/run
