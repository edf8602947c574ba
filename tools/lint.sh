#!/usr/bin/env bash
# Checks the format of all code and lints it. clang-tidy needs the build/ that tools/test.sh makes;
# given C++ files as arguments, it looks only at those.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

install_packages clang-format-16 clang-tidy-16 git shellcheck
tools/install_peers.sh lint

files() { git ls-files --cached --others --exclude-standard -z -- "$@"; }

files '*.cpp' '*.hpp' | xargs -0 clang-format-16 --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck --external-sources
"$OMNIZARR_PEERS/lint/bin/ruff" check
"$OMNIZARR_PEERS/lint/bin/ruff" format --check
"$OMNIZARR_PEERS/lint/bin/mypy"

# A file of an optional component that is not built has no compile command.
files "${@:-*.cpp}" | while IFS= read -r -d '' file; do
  if grep --quiet --fixed-strings "/$file\"" build/compile_commands.json; then
    printf '%s\0' "$file"
  else
    echo "clang-tidy skips $file, which this build leaves out" >&2
  fi
done | xargs -0 --no-run-if-empty --max-args=4 --max-procs="$(nproc)" \
  clang-tidy-16 -p build --quiet --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error \
  2> >(grep -v ' warnings\? generated\.$' >&2)
echo "The linters found nothing."
