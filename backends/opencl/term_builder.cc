#include "backends/opencl/term_builder.h"

#include <algorithm>

#include "ir/stack.h"

namespace weft::opencl {

TermId TermBuilder::Constant(TermRange range) {
  return Add({Term::Form::kConstant, range.least, range.greatest},
             range.least == range.greatest);
}

TermId TermBuilder::OfSlot(int32_t slot) {
  return Add({Term::Form::kSlot, slot}, /*is_exact=*/true);
}

TermId TermBuilder::Apply(BinaryOp op, TermId a, TermId b) {
  return Combine({Term::Form::kOperator, a, b, op});
}

TermId TermBuilder::Counter(TermId begin, TermId end) {
  return Combine({Term::Form::kBetween, begin,
                  Apply(BinaryOp::kSub, end, Constant({1, 1}))});
}

TermId TermBuilder::Either(TermId a, TermId b) {
  return Combine({Term::Form::kBetween, Apply(BinaryOp::kMin, a, b),
                  Apply(BinaryOp::kMax, a, b)});
}

std::optional<TermRange> TermBuilder::AsConstant(TermId term) const {
  const Term& known = all_[term].term;
  if (known.form != Term::Form::kConstant) return std::nullopt;
  return TermRange{known.first, known.second};
}

TermId TermBuilder::Export(TermId term) {
  Entry& entry = all_[term];
  if (entry.position) return *entry.position;
  Term copy = entry.term;
  if (copy.form == Term::Form::kOperator || copy.form == Term::Form::kBetween) {
    for (int64_t* operand : {&copy.first, &copy.second})
      *operand =
          WithStack([&] { return Export(static_cast<TermId>(*operand)); });
  }
  entry.position = static_cast<TermId>(exported_.size());
  exported_.push_back(copy);
  return *entry.position;
}

void TermBuilder::Assume(TermId term, Term::Assumption assumption) {
  const TermId position = Export(term);
  Term::Assumption& strongest = exported_[position].assumption;
  strongest = std::max(strongest, assumption);
}

TermId TermBuilder::Add(const Term& term, bool is_exact) {
  const auto [known, is_new] =
      known_.try_emplace({term.form, term.first, term.second, term.op},
                         static_cast<TermId>(all_.size()));
  if (is_new) all_.push_back({term, is_exact});
  return known->second;
}

TermId TermBuilder::Combine(const Term& term) {
  const auto a = static_cast<TermId>(term.first);
  const auto b = static_cast<TermId>(term.second);
  const std::optional<TermRange> first = AsConstant(a);
  const std::optional<TermRange> second = AsConstant(b);
  if (first && second) return Constant(RangeOf(term, *first, *second));
  return Add(term,
             term.form == Term::Form::kOperator && IsExact(a) && IsExact(b));
}

}  // namespace weft::opencl
