#!/usr/bin/env bash
# Runs the C++ tests under clang's sanitizers, in builds of their own.
#   tools/scripts/sanitize.sh address    all tests, under ASan and UBSan
#   tools/scripts/sanitize.sh thread     the library's tests under TSan, with no optional component but curl
#   tools/scripts/sanitize.sh build      only builds both, and the fuzzers
# shellcheck source=tools/scripts/common.sh
source "$(dirname "$0")/common.sh"

build_address() {
  configure_sanitized build-asan address,undefined -DOMNIZARR_BUILD_FUZZERS=ON
  build tests "$@"
}

build_thread() {
  configure_sanitized build-tsan thread -DOMNIZARR_BUILD_TOOLS=OFF \
    -DOMNIZARR_WITH_CURL=ON -DOMNIZARR_WITH_{BLOSC2,HDF5,JPEG,JPEG2000,JPEGXL,PNG,ZFP,ZIP}=OFF
  build tests
}

run_tests() {
  TSAN_OPTIONS=halt_on_error=1:die_after_fork=0 ctest --test-dir "$build_folder" \
    --output-on-failure --no-tests=error --parallel "$(nproc)" --exclude-regex '^example'
}

case ${1:-} in
  address)
    build_address
    run_tests
    ;;
  thread)
    build_thread
    run_tests
    ;;
  build)
    build_address omnizarr_fuzz
    build_thread
    ;;
  *)
    echo "Usage: tools/scripts/sanitize.sh address | thread | build" >&2
    exit 2
    ;;
esac
