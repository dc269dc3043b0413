# Checks and reformats the source. Sourced by ./dev.

LINT_STEPS=(clang-format buildifier layering ruff mypy clang-tidy)
# Source files include what these targets write.
GENERATED_HEADERS=(//benchmarks/micro:tiny.h //examples:digits_model.h //tools:version.h
  //tests/library:{decoder,lookup,spin,step}.h)

# Runs a command, given after `--`, on the files that match any of the patterns before it.
# New files count before they are added to Git.
on_files() {
  local patterns=() file
  while [[ $1 != -- ]]; do patterns+=("$1") && shift; done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" |
    while IFS= read -rd '' file; do
      if [[ -f $file ]]; then printf '%s\0' "$file"; fi
    done | xargs --null --no-run-if-empty "${@:2}"
}

on_cpp_files() { on_files '*.h' '*.c' '*.cc' -- "$@"; }
on_bazel_files() { on_files '*WORKSPACE' '*BUILD' '*.bzl' -- "$@"; }

lint_clang-format() { on_cpp_files clang-format-22 --dry-run --Werror; }

lint_buildifier() {
  local buildifier
  buildifier=$(need_buildifier) || return
  # The C++ and Java rules are built into both supported versions of Bazel, and need no load().
  local native_rules=(cc-binary cc-import cc-library cc-shared-library cc-test cc-toolchain
    cc-toolchain-suite cc-common cc-info java-binary java-import java-library java-runtime java-test java-toolchain
    py sh-binary sh-library sh-test)
  local warnings
  warnings=$(printf -- '-native-%s,' "${native_rules[@]}")
  on_bazel_files "$buildifier" --mode=check --lint=warn --warnings="${warnings%,}"
}

lint_layering() {
  run_bazel query 'kind("cc_.* rule", //... - //examples/...)' --output=xml --ui_event_filters=-info --noshow_progress |
    python3 scripts/layering.py
}

lint_ruff() {
  local venv
  venv=$(need_venv lint) &&
    on_files '*.py' -- "$venv/bin/ruff" check --quiet &&
    on_files '*.py' -- "$venv/bin/ruff" format --quiet --diff
}

lint_mypy() {
  local venv
  venv=$(need_venv lint) &&
    on_files '*.py' ':!*_test.py' ':!tests/' -- "$venv/bin/mypy" --no-error-summary
}

# Writes compile_commands.json, and the generated headers. `//...` leaves out manual targets.
command_compile-commands() {
  cd "$ROOT"
  need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${IR_BENCH_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  local output_base execution_root
  # The Python package's headers come from there.
  WEFT_TEST_PYTHON=$(need_venv test)/bin/python && export WEFT_TEST_PYTHON || return
  output_base=$(run_bazel info output_base) && execution_root=$(run_bazel info execution_root) &&
    run_bazel build //third_party:precompiled{,_for_tests} "${GENERATED_HEADERS[@]}" \
      --ui_event_filters=-info --show_result=0 &&
    run_bazel aquery 'mnemonic(CppCompile, //... + //benchmarks/micro/mlir:mlir_benchmark)' \
      --output=jsonproto --noinclude_artifacts --ui_event_filters=-info --noshow_progress |
    python3 scripts/compile_commands.py "$output_base" "$execution_root" >compile_commands.json
}

# Headers are checked through the files that include them.
lint_clang-tidy() { command_compile-commands && on_files '*.cc' -- python3 scripts/tidy_batches.py; }

command_lint() {
  if [[ $* == --list ]]; then printf '%s\n' "${LINT_STEPS[@]}" && return; fi
  local step failed=()
  for step; do
    have "lint_$step" || die "no lint step '$step'; choose from ${LINT_STEPS[*]}"
  done
  need_packages "${LINT_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  cd "$ROOT"
  for step in "${@:-${LINT_STEPS[@]}}"; do
    say "running $step"
    "lint_$step" || failed+=("$step")
  done
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}

command_format() {
  need_packages "${LINT_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  cd "$ROOT"
  local buildifier venv
  on_cpp_files clang-format-22 -i
  venv=$(need_venv lint)
  on_files '*.py' -- "$venv/bin/ruff" check --quiet --select=I --fix
  on_files '*.py' -- "$venv/bin/ruff" format --quiet
  buildifier=$(need_buildifier)
  on_bazel_files "$buildifier"
}
