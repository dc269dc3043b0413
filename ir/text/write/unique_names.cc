#include "ir/text/write/unique_names.h"

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/op.h"
#include "ir/text/spelling.h"

namespace weft::text {
namespace {

bool NeedsQuotes(std::string_view name, const Type& type) {
  const Keyword keyword = FindKeyword(name);
  // Only a variable that can be called would hide an op or a built-in call.
  const bool hides = type.Is<FunctionType>()
                         ? keyword != Keyword::kNone || FindOp(name) != nullptr
                         : keyword != Keyword::kNone && !IsBuiltInCall(keyword);
  return hides || !IsIdentifier(name);
}

std::string Spell(std::string_view name, const Type& type) {
  if (IsOpaque(type, Opaque::kLabel)) return "^" + QuotedIfNeeded(name);
  return NeedsQuotes(name, type) ? Quoted(name, '`') : std::string(name);
}

// Variables that were made one after another lie side by side, more than 32
// bytes apart, and so get neighbouring buckets.
uint32_t HashOf(const Var& var) {
  return reinterpret_cast<uintptr_t>(var.address()) / 32;
}

}  // namespace

uint32_t UniqueNames::Claim(std::string_view spelling) {
  const uint32_t hash = HashOfName(spelling);
  const uint32_t* const holder = by_spelling_.Find(hash, [&](uint32_t binding) {
    return *in_scope_[binding].spelling == spelling;
  });
  if (holder != nullptr) return *holder;
  by_spelling_.Push(hash, in_scope_.size());
  return kNone;
}

const std::string& UniqueNames::ClaimSpelling(const Var& var) {
  const bool is_plain = !IsOpaque(var.type(), Opaque::kLabel) &&
                        !NeedsQuotes(var.name(), var.type());
  if (is_plain && Claim(var.name()) == kNone) return var.name();
  Respelling& other = respellings_.emplace_back();
  other.spelling = Spell(var.name(), var.type());
  other.namesake = Claim(other.spelling);
  if (other.namesake == kNone) return other.spelling;
  do {
    other.suffix = in_scope_[other.namesake].next_suffix++;
    other.spelling =
        Spell(absl::StrCat(var.name(), "_", other.suffix), var.type());
  } while (Claim(other.spelling) != kNone);
  return other.spelling;
}

const uint32_t* UniqueNames::FindHistory(const Var& var) const {
  return by_variable_.Find(HashOf(var), [&](uint32_t history) {
    return histories_[history].var == var.address();
  });
}

void UniqueNames::Define(const Var& var) {
  const uint32_t* const known = FindHistory(var);
  const uint32_t position = known != nullptr ? *known : histories_.size();
  if (known == nullptr) {
    by_variable_.Push(HashOf(var), position);
    histories_.emplace_back().var = var.address();
  }
  History& history = histories_[position];
  const uint32_t hidden = std::exchange(history.binding, in_scope_.size());
  const std::string& spelling = ClaimSpelling(var);
  in_scope_.emplace_back() = {
      .spelling = &spelling,
      .history = position,
      .shared_mark = static_cast<uint32_t>(shared_.Mark()),
      .hidden = hidden,
      .next_suffix = 1};
  if (hidden != kNone) {
    shared_.Forget(in_scope_[hidden].shared_mark, shared_.Mark());
  } else if (history.shared_begin != history.shared_end) {
    shared_.Forget(history.shared_begin, history.shared_end);
  }
}

void UniqueNames::Reserve(size_t count) {
  // For fewer, doubling is as good.
  if (count > in_scope_.capacity()) in_scope_.reserve(in_scope_.size() + count);
  if (count > histories_.capacity())
    histories_.reserve(histories_.size() + count);
}

void UniqueNames::AppendSpelling(const Var& var, std::string& out) const {
  const uint32_t* const history = FindHistory(var);
  if (history == nullptr || histories_[*history].binding == kNone) {
    out += Spell(var.name(), var.type());
  } else {
    out += *in_scope_[histories_[*history].binding].spelling;
  }
}

void UniqueNames::Restore(size_t mark) {
  for (; in_scope_.size() > mark; in_scope_.pop_back()) {
    const Binding& binding = in_scope_.back();
    by_spelling_.Pop();
    if (!respellings_.empty() &&
        binding.spelling == &respellings_.back().spelling) {
      const Respelling& other = respellings_.back();
      if (other.namesake != kNone) {
        in_scope_[other.namesake].next_suffix = other.suffix;
      }
      respellings_.pop_back();
    }
    History& history = histories_[binding.history];
    history.binding = binding.hidden;
    history.shared_begin = binding.shared_mark;
    history.shared_end = shared_.Mark();
    if (binding.hidden != kNone) {
      shared_.Forget(binding.shared_mark, shared_.Mark());
    }
  }
}

void UniqueNames::Clear() {
  in_scope_.clear();
  by_spelling_ = NameIndex();
  respellings_.clear();
  histories_.clear();
  by_variable_ = NameIndex();
}

}  // namespace weft::text
