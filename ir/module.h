// A program: named functions, of any level, in order.

#ifndef WEFT_IR_MODULE_H_
#define WEFT_IR_MODULE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "ir/nodes.h"

namespace weft {

// A value. A copy shares its functions' nodes with the original.
class Module {
 public:
  struct Entry {
    std::string name;
    Function function;
  };

  List<Entry> entries() const { return entries_; }
  size_t size() const { return entries_.size(); }
  // To edit a function, move it out and assign the result back. One whose
  // signature changes leaves the `Global`s that name it stale.
  Function& function(size_t index) { return entries_[index].function; }

  // Null if there is none. Adding or removing a function invalidates it.
  const Function* Find(std::string_view name) const;
  // The function must exist.
  Global Reference(std::string_view name) const;

  // Adds the function, or replaces the one of that name.
  Global Set(std::string_view name, Function function);
  // Adds the function as `hint`, with a number appended if that is taken.
  Global Add(std::string_view hint, Function function);
  void RemoveIf(absl::FunctionRef<bool(const Entry&)> unwanted);

 private:
  std::vector<Entry> entries_;
  absl::flat_hash_map<std::string, size_t> positions_;
  absl::flat_hash_map<std::string, int> last_suffix_;
};

// The same names in the same order, with structurally equal functions.
bool StructuralEqual(const Module& a, const Module& b);

// Functions that passes add carry the attribute `private = true`: no user calls
// them, so they may be changed, merged or dropped.
bool IsPrivate(const Function& function);
Attributes PrivateAttribute();
// Those that are made from ops also carry `generated = true`. They always end,
// and their `index` parameters are parts of shapes, not data.
bool IsGenerated(const Function& function);

// On a generated kernel: its last buffer is not new, and holds what it changes.
inline constexpr std::string_view kUpdatesAttribute = "updates";

// The names of a function's results, as a tuple of strings, if it has any.
inline constexpr std::string_view kOutputNamesAttribute = "outputs";

}  // namespace weft

#endif  // WEFT_IR_MODULE_H_
