#!/usr/bin/env bash
# Builds the benchmarks, installs the peers, and runs compare.py with the arguments given.
# shellcheck source=tools/scripts/common.sh
source "$(dirname "$0")/../tools/scripts/common.sh"

configure -DOMNIZARR_BUILD_TESTS=ON
build bench_engine bench_slow_open
tools/install_peers.sh zarr3 tensorstore
"$OMNIZARR_PEERS/zarr3/bin/python" bench/compare.py "$@"
