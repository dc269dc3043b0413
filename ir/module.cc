#include "ir/module.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/structural.h"

namespace weft {

const Function* Module::Find(std::string_view name) const {
  const auto position = positions_.find(name);
  return position == positions_.end() ? nullptr
                                      : &entries_[position->second].function;
}

Global Module::Reference(std::string_view name) const {
  const Function* const function = Find(name);
  WEFT_CHECK(function != nullptr, "no function @", name);
  return {std::string(name), function->signature()};
}

Global Module::Set(std::string_view name, Function function) {
  Global global(std::string(name), function.signature());
  const auto [position, is_new] =
      positions_.try_emplace(global.name(), entries_.size());
  if (is_new) {
    entries_.push_back({global.name(), std::move(function)});
  } else {
    entries_[position->second].function = std::move(function);
  }
  return global;
}

Global Module::Add(std::string_view hint, Function function) {
  std::string name(hint);
  int& suffix = last_suffix_[name];
  while (positions_.contains(name)) name = absl::StrCat(hint, "_", ++suffix);
  return Set(name, std::move(function));
}

void Module::RemoveIf(absl::FunctionRef<bool(const Entry&)> unwanted) {
  std::erase_if(entries_, unwanted);
  positions_.clear();
  for (size_t i = 0; i < entries_.size(); ++i) positions_[entries_[i].name] = i;
}

bool StructuralEqual(const Module& a, const Module& b) {
  return std::ranges::equal(a.entries(), b.entries(),
                            [](const Module::Entry& x, const Module::Entry& y) {
                              return x.name == y.name &&
                                     StructuralEqual(x.function, y.function);
                            });
}

bool IsPrivate(const Function& function) {
  return AsInt(function.attributes().Find("private")) == 1;
}

bool IsGenerated(const Function& function) {
  return AsInt(function.attributes().Find("generated")) == 1;
}

Attributes PrivateAttribute() {
  return Attributes({Attribute("private", Bool(true))});
}

}  // namespace weft
