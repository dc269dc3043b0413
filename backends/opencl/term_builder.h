// Builds the terms of one stage. Equal terms are shared, those with constant
// ranges are folded, and the stage keeps only those that the host needs.

#ifndef WEFT_BACKENDS_OPENCL_TERM_BUILDER_H_
#define WEFT_BACKENDS_OPENCL_TERM_BUILDER_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/opencl/source.h"
#include "runtime/opencl/device_code.h"
#include "runtime/opencl/terms.h"

namespace weft::opencl {

class TermBuilder {
 public:
  TermId Constant(TermRange range);
  TermId OfSlot(int32_t slot);
  TermId Apply(BinaryOp op, TermId a, TermId b);
  // A variable that goes from `begin` to just before `end`.
  TermId Counter(TermId begin, TermId end);
  // A value that is one of the two.
  TermId Either(TermId a, TermId b);

  // Whether it is one value throughout a launch, which the host then knows.
  bool IsExact(TermId term) const { return all_[term].is_exact; }
  std::optional<TermRange> AsConstant(TermId term) const;

  // These two put a term into the stage. The first gives its position there.
  TermId Export(TermId term);
  void Assume(TermId term, Term::Assumption assumption);
  const std::vector<Term>& exported() const { return exported_; }

 private:
  struct Entry {
    Term term;
    bool is_exact = false;
    std::optional<TermId> position = std::nullopt;
  };

  TermId Add(const Term& term, bool is_exact);
  TermId Combine(const Term& term);

  std::vector<Entry> all_;
  absl::flat_hash_map<std::tuple<Term::Form, int64_t, int64_t, BinaryOp>,
                      TermId>
      known_;
  std::vector<Term> exported_;
};

inline bool HasNarrowTerm(const Text& index) {
  return index.is_narrow && index.term >= 0;
}

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_TERM_BUILDER_H_
