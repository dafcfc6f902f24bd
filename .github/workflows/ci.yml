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
  debian:
    name: Debian 12, without CUDA
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # An init process reaps the ranks that tests kill, and ThreadSanitizer needs `setarch -R`.
      options: --init --shm-size=1g --security-opt seccomp=unconfined
    timeout-minutes: 120
    env:
      # The image has no CUDA Toolkit, so this job leaves out the CUDA backend and its simulated device.
      AUTODIFF_CUDA: "OFF"
      CCACHE_DIR: /var/cache/ccache
      CCACHE_MAXSIZE: 2G
    steps:
      - name: Install what the actions and the downloads need
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates curl git zstd
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
