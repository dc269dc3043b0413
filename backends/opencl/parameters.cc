#include "backends/opencl/parameters.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace weft::opencl {
namespace {

// What the full profile promises. Code that takes no more loads anywhere.
constexpr int64_t kPortableBytes = 1024;

std::string TableEntry(const std::string& type, size_t position) {
  const std::string word = absl::StrCat("table[", position, "]");
  if (type == "int") return "(int)" + word;
  if (type == "float") return "as_float((int)" + word + ")";
  return type == "long" ? word : absl::StrCat("as_", type, "(", word, ")");
}

}  // namespace

void Parameters::AddShared(Argument::Form form, std::string declaration) {
  shared_.emplace_back(form, std::move(declaration));
}

void Parameters::AddScalar(Argument argument, std::string type,
                           std::string name) {
  scalars_.push_back({argument, std::move(type), std::move(name)});
}

void Parameters::AddTensor(int32_t slot, std::string name, std::string element,
                           bool is_mutable) {
  tensors_[slot] = {std::move(name), std::move(element), is_mutable};
}

void Parameters::AssumeAligned(int32_t slot, int32_t bytes) {
  int32_t& alignment = tensors_.at(slot).alignment;
  alignment = std::max(alignment, bytes);
}

Signature Parameters::Finish(int64_t most_bytes, bool shares_stores,
                             absl::FunctionRef<BufferShape(int32_t)> shape_of,
                             Stage& stage) const {
  using Form = Argument::Form;
  const size_t room = std::min(most_bytes, kPortableBytes) / kArgumentBytes;
  const bool has_table =
      shared_.size() + scalars_.size() + (2 * tensors_.size()) > room;
  const bool has_pack =
      has_table && shared_.size() + 1 + tensors_.size() > room;

  Signature signature;
  const auto pass = [&](Argument argument, std::string declaration) {
    stage.arguments.push_back(argument);
    signature.parameters.push_back(std::move(declaration));
  };
  const auto pass_scalar = [&](const ScalarParameter& scalar) {
    const auto& [argument, type, name] = scalar;
    if (!has_table) return pass(argument, absl::StrCat(type, " ", name));
    absl::StrAppend(&signature.prologue, "  const ", type, " ", name, " = ",
                    TableEntry(type, stage.table.size()), ";\n");
    stage.table.push_back(argument);
  };
  for (const auto& [form, declaration] : shared_) pass({form}, declaration);
  if (has_table) pass({Form::kTable}, "__global const long* restrict table");
  if (has_pack) pass({Form::kPack}, "__global char* pack");
  for (const ScalarParameter& scalar : scalars_) pass_scalar(scalar);

  // Results are the last slots, and packing one of them would cost two copies.
  size_t to_pack = has_pack ? shared_.size() + 2 + tensors_.size() - room : 0;
  for (const auto& [slot, tensor] : tensors_) {
    const std::string space =
        tensor.is_mutable ? "__global " : "__global const ";
    std::string base = tensor.name + "base";
    int32_t alignment = tensor.alignment;
    if (to_pack > 0) {
      --to_pack;
      stage.pack.push_back({slot, shape_of(slot)});
      base = "pack";
      alignment = 1;
    } else {
      pass({Form::kBuffer, slot},
           absl::StrCat(space, "char* ",
                        tensor.is_mutable && shares_stores ? "" : "restrict ",
                        base));
    }
    pass_scalar(
        {{Form::kOffset, slot, alignment}, "long", tensor.name + "offset"});
    const std::string type = absl::StrCat(space, tensor.element, "*");
    absl::StrAppend(&signature.prologue, "  ", type, " ", tensor.name, " = (",
                    type, ")(", base, " + ", tensor.name, "offset);\n");
  }
  return signature;
}

}  // namespace weft::opencl
