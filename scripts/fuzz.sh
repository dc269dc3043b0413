# Runs a libFuzzer target on a corpus that is kept between runs, or compares random graphs with
# ONNX Runtime. Sourced by ./dev.

command_fuzz() {
  local target=${1:-} seconds=${2:-600} venv cases
  if [[ $target == graphs ]]; then command_python -m tests.differential "${@:2}"; fi
  [[ $target =~ ^(text|npy|onnx)$ ]] || die "usage: ./dev fuzz text|npy|onnx|graphs [SECONDS]"
  need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  local corpus=$CACHE/corpus/$target seeds=("$ROOT/tests/files")
  mkdir -p "$corpus"
  if [[ $target == npy ]]; then
    seeds=()
    cp "$ROOT/examples/digits/seven.npy" "$corpus"
  elif [[ $target == onnx ]]; then
    seeds=()
    venv=$(need_venv test)
    cases=$(need_onnx_cases "$venv")
    for model in "$cases"/node/*/model.onnx; do
      folder=${model%/*}
      [[ -e $corpus/${folder##*/} ]] || cp "$model" "$corpus/${folder##*/}"
    done
  fi
  build_quietly --config=fuzz "//checking/fuzz/targets:$target"
  # Every source text is kept for error messages, so memory grows with the runs.
  ASAN_OPTIONS=allocator_may_return_null=1 exec "$ROOT/bazel-bin/checking/fuzz/targets/$target" \
    -max_total_time="$seconds" -max_len=2048 -timeout=20 -rss_limit_mb=8192 "$corpus" "${seeds[@]}"
}
