#include "transforms/graph/keep_state.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/entry_attributes.h"
#include "ir/match.h"
#include "ir/module.h"
#include "ir/op.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "ops/type_rules.h"
#include "runtime/state.h"
#include "runtime/status_macros.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/open_entry.h"

namespace weft {
namespace {

using enum StatePort::Update;

// The output that goes with the input `name`, if that fits the pair.
std::optional<std::string> PartnerOf(std::string_view name,
                                     const StatePairs::value_type& pair) {
  const std::string_view pattern = pair.first;
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos)
    return name == pattern ? std::optional(pair.second) : std::nullopt;
  if (!name.starts_with(pattern.substr(0, star)) ||
      !name.substr(star).ends_with(pattern.substr(star + 1)))
    return std::nullopt;
  return absl::StrReplaceAll(
      pair.second,
      {{"*", name.substr(star, name.size() + 1 - pattern.size())}});
}

Expr Reshaped(const Expr& x, List<Expr> dims) {
  return CallOp("reshape", {x, Shape(dims)});
}

Expr TensorOf(const Expr& index) {
  return CallOp("tensor_of",
                {Shape({index}), TypeValue(TensorType(DType::kI64, {}))});
}

// The elements of `x` that lie within `dims`.
Expr Corner(const Expr& x, List<Expr> dims) {
  return CallOp("crop",
                {x, Shape(std::vector<Expr>(dims.size(), Index(0))),
                 Shape(std::vector<Expr>(dims.size(), Index(1))), Shape(dims)});
}

// A result that has an input's first positions along one axis, and then new
// ones.
struct Appending {
  static std::optional<Appending> Of(const Expr& value, const Var& past) {
    const auto* call = value.TryAs<Call>();
    if (call == nullptr || call->args().size() < 2 || call->args()[0] != past)
      return std::nullopt;
    const List<Expr> args = call->args();
    const List<Expr> dims = DimsOf(past);
    if (AsCallOf(value, "concat") != nullptr) {
      const size_t axis = *ResolveAxis(OpCall(*call).Int("axis"), dims.size());
      return Appending{
          axis, CallOp("concat", args.subspan(1), call->attributes().all()),
          TensorOf(dims[axis])};
    }
    if (AsCallOf(value, "append_rows") == nullptr) return std::nullopt;
    const size_t axis = dims.size() - 2;
    const Expr kept = CallOp(
        "min",
        {CallOp("max", {args[2], TensorOf(Index(0))}), TensorOf(dims[axis])});
    std::vector<Expr> along_batch(axis, Index(1));
    along_batch[0] = dims[0];
    return Appending{axis, args[1], Reshaped(kept, along_batch)};
  }

  // `buffer`, with the new positions in it, and zeros up to `end`.
  Expr WrittenTo(const Var& buffer, const Expr& end) const {
    const List<Expr> dims = DimsOf(buffer);
    const Expr lists = CanonicalDimension(Product(dims.first(axis)));
    const Expr width = CanonicalDimension(Product(dims.subspan(axis + 1)));
    return Reshaped(
        CallOp(
            "write_rows",
            {Reshaped(buffer, {lists, dims[axis], width}),
             Reshaped(fresh, {lists, DimsOf(fresh)[axis], width}),
             Reshaped(CallOp("broadcast_to", {starts, Shape(dims.first(axis))}),
                      {lists}),
             TensorOf(end)}),
        dims);
  }

  size_t axis;
  Expr fresh;
  // Where the new positions go. It broadcasts to the axes before theirs.
  Expr starts;
};

class StateKeeper {
 public:
  explicit StateKeeper(OpenEntry entry) : entry_(std::move(entry)) {}

  absl::Status Take(const StatePairs::value_type& pair) {
    const size_t before = parts_.size();
    for (const Var& input : std::vector(entry_.inputs)) {
      const std::optional<std::string> name = PartnerOf(input.name(), pair);
      if (!name) continue;
      WEFT_ASSIGN_OR_RETURN(const size_t position, entry_.FindOutput(*name));
      const OpenEntry::Output output = entry_.outputs[position];
      if (input.dtype() != output.value.dtype() ||
          DimsOf(input).size() != DimsOf(output.value).size())
        return absl::InvalidArgumentError(absl::StrCat(
            "the output `", *name, "` is ", Print(output.value.type()),
            ", so it cannot be the next `", input.name(), "`, which is ",
            Print(input.type())));
      parts_.push_back({input, output});
      std::erase(entry_.inputs, input);
      entry_.outputs.erase(entry_.outputs.begin() +
                           static_cast<ptrdiff_t>(position));
    }
    if (parts_.size() > before) return absl::OkStatus();
    const auto append = [](std::string* out, const Var& input) {
      *out += input.name();
    };
    return absl::InvalidArgumentError(absl::StrCat(
        "the model has no input `", pair.first, "` to keep as state; it has ",
        entry_.inputs.empty() ? "none"
                              : absl::StrJoin(entry_.inputs, ", ", append)));
  }

  // Caches that start empty, and gain as much in each call, always have one
  // length. This pairs the symbols of such lengths with the first of them.
  std::vector<Replacement> EqualLengths() {
    std::vector<Replacement> equal;
    absl::flat_hash_map<Node, Expr, StructuralHasher, StructuralEquality>
        by_gain;
    for (const Part& part : parts_) {
      const std::optional<Appending> appending = AppendingOf(part);
      if (!appending) continue;
      const Var& length = DimsOf(part.input)[appending->axis].As<Var>();
      const Expr gain = CanonicalDimension(
          DimsOf(part.output.value)[appending->axis] - length);
      const Expr first = by_gain.try_emplace(gain, length).first->second;
      if (first != length && !IsGivenByCall(length) &&
          std::ranges::count(equal, length, &Replacement::first) == 0 &&
          std::ranges::count(equal, first, &Replacement::first) == 0 &&
          std::ranges::count(equal, length, &Replacement::second) == 0)
        equal.emplace_back(length, first);
    }
    return equal;
  }

  absl::StatusOr<Function> Finish() && {
    for (Part& part : parts_) WEFT_RETURN_IF_ERROR(Classify(part));
    std::vector<Expr> described;
    for (Part& part : parts_) {
      // A call that needs more room starts again, and must find the rest
      // unchanged.
      if (length_inputs_.empty() &&
          StructuralEqual(part.input.type(), part.output.value.type()))
        part.port.update = kDonate;
      entry_.inputs.push_back(part.input);
      entry_.outputs.push_back(part.output);
      described.push_back(
          Shape::Of({static_cast<int64_t>(part.port.update), part.port.axis}));
    }
    entry_.inputs.insert(entry_.inputs.end(), length_inputs_.begin(),
                         length_inputs_.end());
    entry_.outputs.insert(entry_.outputs.end(), length_outputs_.begin(),
                          length_outputs_.end());
    WEFT_ASSIGN_OR_RETURN(Function function, entry_.Close());
    function.set_attributes(function.attributes().With(
        std::string(kStateAttribute), Tuple(described)));
    RemoveDeadBindings(function);
    return function;
  }

 private:
  struct Part {
    Var input;
    OpenEntry::Output output;
    StatePort port = {};
  };

  bool IsGivenByCall(const Expr& dim) const {
    return dim.Is<IntConst>() ||
           std::ranges::any_of(entry_.inputs, [&](const Var& input) {
             return std::ranges::count(DimsOf(input), dim) > 0;
           });
  }

  // Nothing unless the part grows along an axis whose extent is a symbol.
  std::optional<Appending> AppendingOf(const Part& part) {
    const Stmt* const binding = entry_.DefinitionOf(part.output.value);
    const std::optional<Appending> appending =
        binding != nullptr
            ? Appending::Of(binding->As<Let>().value(), part.input)
            : std::nullopt;
    return appending && DimsOf(part.input)[appending->axis].Is<Var>()
               ? appending
               : std::nullopt;
  }

  absl::Status Classify(Part& part) {
    const std::optional<Appending> appending = AppendingOf(part);
    const List<Expr> dims = DimsOf(part.input);
    if (appending) part.port.axis = static_cast<int64_t>(appending->axis);
    for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      if (axis == part.port.axis || IsGivenByCall(dims[axis])) continue;
      if (part.port.axis >= 0 || !dims[axis].Is<Var>() ||
          dims[axis] == DimsOf(part.output.value)[axis])
        return absl::InvalidArgumentError(absl::StrCat(
            "no input gives the size `", Print(dims[axis]), "` of the state `",
            part.input.name(), "`; fix it with --dim"));
      part.port.axis = axis;
    }
    if (appending)
      AppendInPlace(part, *appending, *entry_.DefinitionOf(part.output.value));
    return absl::OkStatus();
  }

  void AppendInPlace(Part& part, const Appending& appending, Stmt& binding) {
    const Var past = part.input;
    const Let present = binding.As<Let>();
    const Expr length = DimsOf(past)[appending.axis];
    const Expr end = DimsOf(present.var())[appending.axis];
    std::vector<Expr> dims(DimsOf(past).begin(), DimsOf(past).end());
    const Expr room = dims[appending.axis] = IndexVar("room");
    part.input = past.WithType(TensorType(past.dtype(), dims));
    part.port.update = kAppend;

    // From this form of its extent, a kernel can prove that it holds `end`
    // positions.
    dims[appending.axis] = CanonicalDimension(Max(room, end));
    const Var written("written", TensorType(past.dtype(), dims));
    const Stmt steps = Sequence(
        {WithSpan(Assert(Le(end, room), std::string(kStateNeedsRoom)),
                  present.span()),
         WithSpan(MatchCast(written, appending.WrittenTo(part.input, end), {}),
                  present.span()),
         WithSpan(Let(present.var(), Corner(written, DimsOf(present.var()))),
                  present.span())});
    const auto place = entry_.stmts.erase(entry_.stmts.begin() +
                                          (&binding - entry_.stmts.data()));
    entry_.stmts.insert(place, StatementsOf(steps).begin(),
                        StatementsOf(steps).end());
    entry_.stmts.insert(entry_.stmts.begin(),
                        Let(past, Corner(part.input, DimsOf(past))));
    part.output.value = written;

    const auto of_length = [](const Expr& extent) {
      return TensorType(DType::kBool, {extent, Index(0)});
    };
    length_inputs_.emplace_back(past.name() + ".length", of_length(length));
    length_outputs_.push_back({part.output.name + ".length",
                               CallOp("empty", {TypeValue(of_length(end))})});
  }

  OpenEntry entry_;
  std::vector<Part> parts_;
  std::vector<Var> length_inputs_;
  std::vector<OpenEntry::Output> length_outputs_;
};

}  // namespace

absl::StatusOr<Function> KeepState(Function function, const StatePairs& pairs) {
  if (pairs.empty()) return function;
  WEFT_ASSIGN_OR_RETURN(OpenEntry entry, OpenEntry::Of(function));
  StateKeeper keeper(std::move(entry));
  for (const auto& pair : pairs) WEFT_RETURN_IF_ERROR(keeper.Take(pair));
  const std::vector<Replacement> equal = keeper.EqualLengths();
  if (equal.empty()) return std::move(keeper).Finish();

  // Otherwise attention would check that its keys and values fit, and copy one
  // for that.
  std::vector<Var> symbols(function.symbols().vars().begin(),
                           function.symbols().vars().end());
  std::erase_if(symbols, [&](const Var& symbol) {
    return std::ranges::count(equal, symbol, &Replacement::first) > 0;
  });
  function.set_symbols(Definitions(List<Var>()));
  function = Substitute(std::move(function), equal).As<Function>();
  function.set_symbols(Definitions(symbols));
  return KeepState(std::move(function), pairs);
}

// The attribute may have been edited as text. One that does not fit the ports
// is ignored.
std::vector<StatePort> StatePortsOf(const Function& entry) {
  const Expr attribute = entry.attributes().Find(kStateAttribute);
  if (!attribute || !attribute.Is<Tuple>() || entry.is_kernel()) return {};
  std::vector<StatePort> state;
  for (const Expr& item : attribute.As<Tuple>().items()) {
    const std::optional<std::vector<int64_t>> fields =
        item.Is<Shape>() ? item.As<Shape>().constants() : std::nullopt;
    if (!fields || fields->size() != 2 || (*fields)[0] < 0 ||
        (*fields)[0] > static_cast<int64_t>(kAppend))
      return {};
    state.push_back(
        {static_cast<StatePort::Update>((*fields)[0]), (*fields)[1]});
  }

  List<Var> params = entry.params();
  if (entry.attributes().Find(kTakesSeedAttribute) && !params.empty())
    params.remove_suffix(1);
  const Type& result = entry.result();
  const List<Type> results = result.Is<TupleType>()
                                 ? result.As<TupleType>().items()
                                 : List<Type>(&result, 1);
  const auto rank_of = [](const Type& type) -> int64_t {
    const auto* tensor = type.TryAs<TensorType>();
    return tensor != nullptr && tensor->has_dtype() && tensor->has_rank()
               ? std::ssize(tensor->dims())
               : -1;
  };
  const size_t count = CountStatePorts(state);
  if (count > std::min(params.size(), results.size()) ||
      std::ranges::any_of(
          params,
          [&](const Var& param) { return rank_of(param.type()) < 0; }) ||
      std::ranges::any_of(results,
                          [&](const Type& type) { return rank_of(type) < 0; }))
    return {};
  for (size_t i = 0; i < count; ++i) {
    const int64_t rank = rank_of(params.last(count)[i].type());
    const int64_t axis = i < state.size() ? state[i].axis : 0;
    if (rank != rank_of(results.last(count)[i]) || axis >= rank ||
        (i < state.size() && state[i].update == kAppend && axis < 0))
      return {};
  }
  return state;
}

}  // namespace weft
