#!/usr/bin/env bash
# Builds the fuzzers under ASan and UBSan, and runs them; see docs/fuzzing.md.
#   tools/scripts/fuzz.sh SECONDS [TARGET...]    runs each target, by default all, for that long
# shellcheck source=tools/scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ ! ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  echo "Usage: tools/scripts/fuzz.sh SECONDS [TARGET...]" >&2
  exit 2
fi
seconds=$1
shift

configure_sanitized build-asan address,undefined -DOMNIZARR_BUILD_FUZZERS=ON
build omnizarr_fuzz
work=$build_folder/fuzzing
rm -rf "$work/seeds"
"$build_folder/bin/omnizarr_fuzz" --seeds="$work/seeds"
(($#)) || { mapfile -t all < <(ls "$work/seeds") && set -- "${all[@]}"; }

# What a run finds that covers something new stays in corpus/, for the next run.
run_target() {
  local name=$1 log=$work/$1.log inputs=("$work/corpus/$1" "$work/seeds/$1")
  mkdir -p "$work/corpus/$name"
  [[ ! -d tests/fuzz/findings/$name ]] || inputs+=("tests/fuzz/findings/$name")
  if ! "$build_folder/bin/omnizarr_fuzz" --target="$name" -seed="${FUZZ_SEED:-0}" \
    -max_total_time="$seconds" -max_len=16384 -timeout=60 -malloc_limit_mb=512 -rss_limit_mb=4096 \
    -print_final_stats=1 -artifact_prefix="$work/$name-" "${inputs[@]}" >"$log" 2>&1; then
    grep -v '^#[0-9]' "$log" | tail -n 60
    return 1
  fi
  echo "$name: nothing found in $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") runs"
}
export -f run_target
export build_folder work seconds
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs --max-args=1 --max-procs="${FUZZ_JOBS:-$(nproc)}" bash -c 'run_target "$0"'
