#!/usr/bin/env bash
# Builds omnizarr, and checks it against arrays that other implementations wrote.
#   --peers       also installs those implementations (needs micromamba, mamba or conda) and runs them
#   --build-only  stops after the build
# shellcheck source=tools/scripts/common.sh
source "$(dirname "$0")/scripts/common.sh"

mode=${1:-}
if (($# > 1)) || [[ -n $mode && $mode != --peers && $mode != --build-only ]]; then
  echo "Usage: tools/quickstart.sh [--peers | --build-only]" >&2
  exit 2
fi

use_blosc2
configure -DOMNIZARR_BUILD_TOOLS=ON "${blosc2[@]}"
build omnizarr_cli
[[ -n ${TMPDIR:-} ]] || use_memory_for_scratch 2
case $mode in
  --peers)
    tools/install_peers.sh
    build/bin/omnizarr conform --peers
    ;;
  "") build/bin/omnizarr conform ;;
esac
echo "The executable is build/bin/omnizarr; try it with --help."
