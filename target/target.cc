#include "target/target.h"

#include <algorithm>
#include <string_view>

namespace weft {
namespace {

struct VectorUnit {
  std::string_view feature;
  int bytes;
  int registers;
};

// A processor has the first of these whose feature it has.
constexpr VectorUnit kVectorUnits[] = {
    {"avx512f", 64, 32},
    {"avx", 32, 16},
    {"x86_64", 16, 16},
    {"aarch64", 16, 32},
};

}  // namespace

TargetDescription TargetDescription::Of(const InstructionSet& instructions) {
  TargetDescription target = {.features = instructions.extensions};
  target.features.push_back(instructions.architecture);
  for (const VectorUnit& unit : kVectorUnits) {
    if (!target.Has(unit.feature)) continue;
    target.vector_bytes = unit.bytes;
    target.vector_registers = unit.registers;
    break;
  }
  return target;
}

bool TargetDescription::Has(std::string_view feature) const {
  return std::ranges::count(features, feature) > 0;
}

}  // namespace weft
