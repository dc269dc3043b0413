#!/usr/bin/env bash
# A match with no default must not compile if it leaves out a kind.
set -euo pipefail

compile() {
  clang-22 -std=c++20 -fsyntax-only -iquote . -isystem external/system_absl/include -x c++ - 2>&1 <<EOF
#include "ir/match.h"
using namespace weft;
int Number(const Type& type) {
  return Match(type, [](const ScalarType&) { return 0; }, [](const TensorType&) { return 1; },
               [](const ShapeType&) { return 2; }, [](const TupleType&) { return 3; },
               [](const FunctionType&) { return 4; } $1);
}
EOF
}

compile ', [](const OpaqueType&) { return 5; }'
if errors=$(compile ''); then echo "a match without OpaqueType compiled" && exit 1; fi
grep -q "this match has no overload for a kind" <<<"$errors"
