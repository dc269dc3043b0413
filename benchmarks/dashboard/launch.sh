#!/bin/sh
# Starts the dashboard from the runfiles folder, where `bazel run` calls this.
exec python3 -B -m benchmarks.dashboard.main "$@"
