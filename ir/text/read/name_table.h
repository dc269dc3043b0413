// The variables that the parser has in scope, by their spelling in the text.

#ifndef WEFT_IR_TEXT_READ_NAME_TABLE_H_
#define WEFT_IR_TEXT_READ_NAME_TABLE_H_

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/nodes/categories.h"

namespace weft::text {

class NameTable {
 public:
  // Hides any other variable of that spelling, which must outlive the table.
  void Bind(std::string_view spelling, Var var) {
    size_t& position = positions_[spelling];
    bindings_.push_back({spelling, std::move(var), position});
    position = bindings_.size();
  }

  // Null if there is none, or if it was bound before `Mark` gave `since`.
  // `Bind` invalidates the pointer.
  const Var* Find(std::string_view spelling, size_t since = 0) const {
    const auto entry = positions_.find(spelling);
    return entry != positions_.end() && entry->second > since
               ? &bindings_[entry->second - 1].var
               : nullptr;
  }

  size_t Mark() const { return bindings_.size(); }
  void Restore(size_t mark) {
    for (; bindings_.size() > mark; bindings_.pop_back()) {
      positions_[bindings_.back().spelling] = bindings_.back().hidden;
    }
  }

  std::vector<std::string_view> Spellings() const {
    std::vector<std::string_view> spellings;
    for (const Binding& binding : bindings_) {
      spellings.push_back(binding.spelling);
    }
    return spellings;
  }

 private:
  // Positions count from 1, and 0 is none.
  struct Binding {
    std::string_view spelling;
    Var var;
    size_t hidden;
  };

  std::vector<Binding> bindings_;
  absl::flat_hash_map<std::string_view, size_t> positions_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_NAME_TABLE_H_
