// The variables that the parser has in scope, by their spelling in the text.

#ifndef WEFT_IR_TEXT_READ_NAME_TABLE_H_
#define WEFT_IR_TEXT_READ_NAME_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/nodes/categories.h"
#include "ir/text/spelling.h"

namespace weft::text {

class NameTable {
 public:
  // Hides any other variable of that spelling, which must outlive the table.
  void Bind(std::string_view spelling, Var var) {
    const uint32_t hash = HashOfName(spelling);
    uint32_t hidden = kNone;
    if (uint32_t* const latest = index_.Find(hash, Spelled{*this, spelling})) {
      hidden = std::exchange(*latest, bindings_.size());
    } else {
      index_.Push(hash, bindings_.size());
    }
    bindings_.emplace_back(spelling, std::move(var), hidden);
  }

  // Null if there is none, or if it was bound before `Mark` gave `since`.
  // `Bind` invalidates the pointer.
  const Var* Find(std::string_view spelling, size_t since = 0) const {
    const uint32_t* const latest =
        index_.Find(HashOfName(spelling), Spelled{*this, spelling});
    return latest != nullptr && *latest >= since ? &bindings_[*latest].var
                                                 : nullptr;
  }

  size_t Mark() const { return bindings_.size(); }
  void Restore(size_t mark) {
    for (; bindings_.size() > mark; bindings_.pop_back()) {
      const Binding& last = bindings_.back();
      if (last.hidden == kNone) {
        index_.Pop();
      } else {
        *index_.Find(HashOfName(last.spelling()), [&](uint32_t position) {
          return position + 1 == bindings_.size();
        }) = last.hidden;
      }
    }
  }

  std::vector<std::string_view> Spellings() const {
    std::vector<std::string_view> spellings;
    for (const Binding& binding : bindings_) {
      spellings.push_back(binding.spelling());
    }
    return spellings;
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // A text has at most 2 GiB, so 32 bits hold its sizes and positions.
  struct Binding {
    Binding(std::string_view spelling, Var var, uint32_t hidden)
        : text(spelling.data()),
          size(spelling.size()),
          hidden(hidden),
          var(std::move(var)) {}
    std::string_view spelling() const { return {text, size}; }

    const char* text;
    uint32_t size;
    uint32_t hidden;
    Var var;
  };
  struct Spelled {
    bool operator()(uint32_t position) const {
      return table.bindings_[position].spelling() == spelling;
    }
    const NameTable& table;
    std::string_view spelling;
  };

  std::vector<Binding> bindings_;
  NameIndex index_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_NAME_TABLE_H_
