#include "ir/text/write/unique_names.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/op.h"
#include "ir/text/spelling.h"

namespace weft::text {
namespace {

std::string Spell(std::string_view name, const Type& type) {
  if (IsOpaque(type, Opaque::kLabel)) return "^" + QuotedIfNeeded(name);
  const Keyword keyword = FindKeyword(name);
  // Only a variable that can be called would hide an op or a built-in call.
  const bool hides = type.Is<FunctionType>()
                         ? keyword != Keyword::kNone || FindOp(name) != nullptr
                         : keyword != Keyword::kNone && !IsBuiltInCall(keyword);
  return hides ? Quoted(name, '`') : QuotedIfNeeded(name);
}

}  // namespace

void UniqueNames::Define(const Var& var) {
  const size_t position = in_scope_.size();
  Binding& binding = in_scope_.emplace_back(
      Binding{var.address(), Spell(var.name(), var.type()), shared_.Mark()});
  const auto [holder, is_free] = taken_.try_emplace(binding.spelling, position);
  if (!is_free) {
    binding.namesake = holder->second;
    do {
      binding.suffix = in_scope_[binding.namesake].next_suffix++;
      binding.spelling =
          Spell(absl::StrCat(var.name(), "_", binding.suffix), var.type());
    } while (!taken_.try_emplace(binding.spelling, position).second);
  }

  History& history = histories_[var.address()];
  binding.hidden = std::exchange(history.binding, position);
  if (binding.hidden == kNone) {
    shared_.Forget(history.shared_begin, history.shared_end);
  } else {
    shared_.Forget(in_scope_[binding.hidden].shared_mark, shared_.Mark());
  }
}

void UniqueNames::AppendSpelling(const Var& var, std::string& out) const {
  const auto history = histories_.find(var.address());
  if (history == histories_.end() || history->second.binding == kNone) {
    out += Spell(var.name(), var.type());
  } else {
    out += in_scope_[history->second.binding].spelling;
  }
}

void UniqueNames::Restore(size_t mark) {
  for (; in_scope_.size() > mark; in_scope_.pop_back()) {
    const Binding& binding = in_scope_.back();
    taken_.erase(binding.spelling);
    if (binding.namesake != kNone) {
      in_scope_[binding.namesake].next_suffix = binding.suffix;
    }
    histories_[binding.var] = {binding.hidden, binding.shared_mark,
                               shared_.Mark()};
    if (binding.hidden != kNone) {
      shared_.Forget(binding.shared_mark, shared_.Mark());
    }
  }
}

void UniqueNames::Clear() {
  taken_.clear();
  in_scope_.clear();
  histories_.clear();
}

}  // namespace weft::text
