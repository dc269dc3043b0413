// What tests of the IR and of passes share.

#ifndef WEFT_IR_TEST_SUPPORT_H_
#define WEFT_IR_TEST_SUPPORT_H_

#include <functional>
#include <string_view>

#include "ir/module.h"
#include "ir/nodes.h"
#include "ir/walk.h"

namespace weft {

// Aborts with the parser's message if `text` does not parse.
Module ParseOrDie(std::string_view text);
// The last function of `text`.
Function ParseFunction(std::string_view text);

// Code under AddressSanitizer is some fifty times as slow, so tests of scale
// divide their sizes by this.
inline constexpr int kSlowdown = __has_feature(address_sanitizer) ? 50 : 1;

// Runs `body` on a thread with a stack of 256 KiB.
void OnSmallStack(const std::function<void()>& body);

// How many nodes of type T the tree under `root` has.
template <class T>
int Count(const Node& root) {
  int count = 0;
  Walk(root, [&](const T& /*node*/) { ++count; });
  return count;
}

}  // namespace weft

#endif  // WEFT_IR_TEST_SUPPORT_H_
