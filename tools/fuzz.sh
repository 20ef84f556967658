# shellcheck shell=bash
# ./dev test fuzz: the targets of tests/fuzz/ under libFuzzer, AddressSanitizer and UBSan.

# fuzz_tests [SECONDS_FOR_EACH [TARGET...]]
# Each target goes on from the inputs that earlier runs left in build/fuzz/runs/TARGET/corpus. One
# that fails is saved beside that folder: `FUZZ_TARGET=TARGET build/fuzz/fuzzer FILE` runs it again.
fuzz_tests() {
  local seconds=${1:-45} targets=("${@:2}") failed=() target folder outcome
  build fuzz fuzzer
  ((${#targets[@]} > 0)) || mapfile -t targets < <(build/fuzz/fuzzer)
  ((${#targets[@]} > 0)) || die "the fuzzer lists no targets"
  for target in "${targets[@]}"; do
    folder=build/fuzz/runs/$target outcome=passed
    mkdir -p "$folder/corpus"
    if ! FUZZ_TARGET=$target FUZZ_CORPUS=$folder/corpus build/fuzz/fuzzer "$folder/corpus" \
      -max_total_time="$seconds" -max_len=4096 -timeout=20 -malloc_limit_mb=256 \
      -artifact_prefix="$folder/" -print_final_stats=1 &>"$folder/log"; then
      outcome="FAILED: see $folder/log"
      failed+=("$target")
    fi
    printf '%-16s %9s inputs  %s\n' "$target" \
      "$(sed -n 's/^stat::number_of_executed_units: *//p' "$folder/log")" "$outcome"
  done
  ((${#failed[@]} == 0)) || die "fuzzing failed for ${failed[*]}"
}
