#include "transforms/fuse/decoders.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/uses.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/stored_sizes.h"

namespace weft {
namespace {

constexpr int kMostOpsForWeights = 24;
// A cast, a zero point, another cast and a scale.
constexpr int kMostOpsForActivations = 4;

class Copier {
 public:
  explicit Copier(const Function& function)
      : sizes_(function), constants_(function), uses_(function) {}

  absl::flat_hash_set<Expr> TakeCopies() { return std::move(copies_); }

  Stmt Run(Seq seq) {
    decoders_.clear();
    std::vector<Stmt> stmts;
    const size_t count = seq.stmts().size();
    for (Stmt stmt : seq.stmts()) {
      const auto* call =
          stmt.Is<Let>() ? stmt.As<Let>().value().TryAs<Call>() : nullptr;
      if (call != nullptr && call->op() != nullptr && call->op()->element) {
        if (std::optional<Decoder> decoder = AsDecoder(stmt.As<Let>(), *call)) {
          decoders_.emplace(stmt.As<Let>().var(), *std::move(decoder));
        } else {
          stmt.set_child(Let::value_slot,
                         WithCopies(*call, /*is_inside=*/false, stmts));
        }
      }
      stmts.push_back(std::move(stmt));
    }
    return stmts.size() > count ? Sequence(stmts) : std::move(seq);
  }

 private:
  struct Decoder {
    Let binding;
    bool is_of_weights;
    // It and the decoders before it.
    int ops;
    // Whether one of those has several uses.
    bool is_shared;
  };

  std::optional<Decoder> AsDecoder(const Let& let, const Call& call) const {
    const OpDefinition& op = *call.op();
    if (op.pattern == OpPattern::kReduction || op.takes_subscripts)
      return std::nullopt;
    Decoder decoder = {let, sizes_.Expands(let.var()), 1,
                       uses_.Of(let.var()) > 1};
    int sources = 0;
    bool decodes = false;
    for (const Expr& arg : call.args()) {
      if (const auto found = decoders_.find(arg); found != decoders_.end()) {
        decoder.ops += found->second.ops;
        decoder.is_shared |= found->second.is_shared;
        decodes = !found->second.is_of_weights;
      }
      if (arg.type().Is<TensorType>() && !DimsOf(arg).empty() &&
          !constants_.Contains(arg))
        ++sources;
    }
    if (decoder.is_of_weights)
      return decoder.ops <= kMostOpsForWeights ? std::optional(decoder)
                                               : std::nullopt;
    const auto is = [&](std::string_view name) {
      return AsCallOf(call, name) != nullptr;
    };
    const bool starts = is("cast") && call.args()[0].dtype() != DType::kBool &&
                        ByteWidth(call.args()[0].dtype()) <
                            std::min(4, ByteWidth(call.dtype()));
    const bool goes_on = decodes && (is("sub") || is("mul") || is("cast")) &&
                         ByteWidth(call.dtype()) >= 4;
    return sources == 1 && (starts || goes_on) &&
                   decoder.ops <= kMostOpsForActivations
               ? std::optional(decoder)
               : std::nullopt;
  }

  Call WithCopies(Call call, bool is_inside, std::vector<Stmt>& stmts) {
    const bool rereads =
        call.op()->pattern == OpPattern::kReduction && !call.op()->reads_once;
    for (size_t i = 0; i < call.args().size(); ++i) {
      const auto found = decoders_.find(call.args()[i]);
      if (found == decoders_.end()) continue;
      const Decoder& decoder = found->second;
      if (!is_inside &&
          !(decoder.is_of_weights ? sizes_.Widens(found->first)
                                  : decoder.is_shared && !rereads))
        continue;
      const Call value = WithCopies(decoder.binding.value().As<Call>(),
                                    /*is_inside=*/true, stmts);
      const Var copy = decoder.binding.var().Fresh();
      stmts.push_back(WithSpan(Let(copy, value), decoder.binding.span()));
      if (decoder.is_of_weights) copies_.insert(copy);
      call.set_child(Call::args_slot + i, copy);
    }
    return call;
  }

  StoredSizes sizes_;
  ConstantValues constants_;
  UseCounts uses_;
  absl::flat_hash_map<Expr, Decoder> decoders_;
  absl::flat_hash_set<Expr> copies_;
};

}  // namespace

absl::flat_hash_set<Expr> CopyDecoders(Function& function) {
  Copier copier(function);
  if (RewriteInPlace(function,
                     [&](Seq seq) { return copier.Run(std::move(seq)); }))
    RemoveDeadBindings(function);
  return copier.TakeCopies();
}

}  // namespace weft
