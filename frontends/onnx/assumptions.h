// Every rank is settled at import, but a model may choose one as it runs: by an
// If, or by a Squeeze without axes. The importer then assumes the outcome, and
// checks it at run time. A call that fails the check names the assumption, so
// that the model can be compiled again with the opposite one.

#ifndef WEFT_FRONTENDS_ONNX_ASSUMPTIONS_H_
#define WEFT_FRONTENDS_ONNX_ASSUMPTIONS_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

// The flag that a failed check ends with, before "ID=true" or "ID=false".
inline constexpr std::string_view kAssumeFlag = "--assume ";

class Assumptions {
 public:
  // `guess` serves where nothing is given.
  Assumptions(const std::map<std::string, bool>& given,
              std::optional<bool> guess)
      : given_(given), guess_(guess) {}

  // Whether `condition` holds. `claim` says it in words, which with `place`
  // make its ID. A rare claim is taken to be false unless it is given.
  bool Decide(const Expr& condition, std::string_view place,
              std::string_view claim, bool is_rare);

  // An entry of true for each claim that was proved, or taken to hold.
  const std::map<std::string, bool>& outcomes() const { return outcomes_; }

 private:
  const std::map<std::string, bool>& given_;
  std::optional<bool> guess_;
  std::map<std::string, bool> outcomes_;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_ASSUMPTIONS_H_
