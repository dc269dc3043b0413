// What a function is made of, and how much work one call of it does.

#ifndef WEFT_ANALYSIS_STATISTICS_H_
#define WEFT_ANALYSIS_STATISTICS_H_

#include <map>
#include <string>

#include "ir/nodes.h"

namespace weft {

struct Statistics {
  // Nodes by kind, and operators and ops by name, as they stand in the text.
  std::map<std::string, int64_t> kinds;
  std::map<std::string, int64_t> ops;
  // Upper bounds, in terms of the symbols: every branch counts as taken, and a
  // triangle as its rectangle. Null if a loop has no such bound. An op moves
  // its operands and its result once. Callees are not counted.
  Expr flops;
  Expr bytes;
};

Statistics CollectStatistics(const Function& function);

}  // namespace weft

#endif  // WEFT_ANALYSIS_STATISTICS_H_
