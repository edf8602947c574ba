#!/usr/bin/env bash
# Runs the C++ tests under clang's sanitizers, in builds of their own.
#   tools/sanitize.sh address    all tests, under ASan and UBSan
#   tools/sanitize.sh thread     the library's tests under TSan, with every optional component off
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  address)
    configure_sanitized build-asan address,undefined -DOMNIZARR_BUILD_FUZZERS=ON
    build tests
    ctest --test-dir "$build_folder" --output-on-failure --no-tests=error --parallel "$(nproc)" \
      --exclude-regex '^example'
    ;;
  thread)
    configure_sanitized build-tsan thread -DOMNIZARR_BUILD_TOOLS=OFF \
      -DOMNIZARR_WITH_{CURL,HDF5,ZFP,ZIP}=OFF
    build tests
    TSAN_OPTIONS=halt_on_error=1:die_after_fork=0 ctest --test-dir "$build_folder" \
      --output-on-failure --no-tests=error --parallel "$(nproc)" --exclude-regex '^example'
    ;;
  *)
    echo "Usage: tools/sanitize.sh address | thread" >&2
    exit 2
    ;;
esac
