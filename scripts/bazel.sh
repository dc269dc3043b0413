# Calls Bazel, whichever version it is, from any folder. Sourced by ./dev.

# Runs a Bazel command in the root of the checkout.
run_bazel() (
  cd "$ROOT"
  local startup=() options=() version
  version=$(bazel --version </dev/null)
  if [[ $version =~ ^bazel\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 7)); then
    startup=(--nosystem_rc)
    options=(--config=bazel7)
  fi
  # A new server keeps its client's output open, so a reader of our pipe would never see the end.
  if [[ -p /dev/stdout || -p /dev/stderr ]]; then
    bazel "${startup[@]}" info "${options[@]}" server_pid </dev/null &>/dev/null || true
  fi
  bazel "${startup[@]}" "$1" "${options[@]}" "${@:2}" </dev/null
)

build_weft() {
  if [[ ! -x $ROOT/bazel-bin/weft ]]; then say "building weft, which takes minutes the first time"; fi
  build_quietly //:weft
}

# Builds the named targets. Prints only errors, and on a terminal the progress.
build_quietly() {
  local build=(run_bazel build "$@" --ui_event_filters=-info --show_result=0) log
  if [[ -t 2 ]]; then
    "${build[@]}" >&2
    return
  fi
  log=$(mktemp)
  local status=0
  "${build[@]}" --noshow_progress &>"$log" || status=$?
  if ((status != 0)); then cat "$log" >&2; fi
  rm "$log"
  return "$status"
}
