// The labels that let the printer write a repeated node once. The printer makes
// one pass: a node's first text is labelled afterwards, if it was met again.

#ifndef WEFT_IR_TEXT_WRITE_SHARED_NODES_H_
#define WEFT_IR_TEXT_WRITE_SHARED_NODES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/nodes/node.h"

namespace weft::text {

class SharedNodes {
 public:
  // Nodes up to this size are written out each time.
  static constexpr size_t kMaxUnlabelledSize = 64;

  enum class Form : uint8_t {
    kBare,           // #1 = node
    kInParentheses,  // (#1 = node)
    kBody,           // { #1: statements }
  };
  // Where a node's text lies in the output.
  struct Place {
    size_t begin = 0;
    size_t end = 0;
    Form form = Form::kBare;
  };

  void Remember(const Node& node, Place place);
  // The label of a remembered node, from 1 up, or 0 if it must be written out.
  size_t LabelOf(const Node& node);

  // `Forget` drops the nodes that were remembered between two marks.
  size_t Mark() const { return entries_.size(); }
  void Forget(size_t begin, size_t end);

  // Writes the labels that were used into `text`, and starts afresh.
  void InsertLabels(std::string& text);

 private:
  struct Entry {
    Place place;
    size_t label = 0;
    // If not 0, this entry and all up to that position are forgotten.
    size_t forgotten_until = 0;
  };

  std::vector<Entry> entries_;
  absl::flat_hash_map<const void*, size_t> positions_;
  std::vector<size_t> labelled_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_WRITE_SHARED_NODES_H_
