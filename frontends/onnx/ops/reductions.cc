// Reductions over whole axes, and running ones.

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// Reduces some axes of `x`, and keeps them if asked to.
struct Reducer {
  Ints axes;
  bool keep_dims;

  Array operator()(std::string_view op, const Array& x) const {
    return x.Reduce(op, axes, keep_dims);
  }
};
using Formula = Array (*)(const Array& x, const Reducer& reduce);

// Each axis becomes two, one kept and one reduced, of which one has extent 1.
Array ReduceRunTimeAxes(const Array& x, const AxisList& axes, bool keep_dims,
                        Formula formula) {
  Dims view;
  Dims kept;
  Ints reduced;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    view.push_back(
        kept.emplace_back(Choose(axes.Contains(axis), Index(1), x.dim(axis))));
    view.emplace_back(Choose(axes.Contains(axis), x.dim(axis), Index(1)));
    reduced.push_back((2 * axis) + 1);
  }
  return formula(x.Reshape(view), {reduced, false})
      .Reshape(keep_dims ? kept : axes.RemoveFrom(x.dims()));
}

// The axes are an attribute before opset `axes_input_since`.
auto As(Formula formula, int axes_input_since = 18) {
  return [=](NodeImporter& node) {
    const Array x = node.Input(0);
    Dims listed = node.FindList("axes", axes_input_since, 1).value_or(Dims());
    const bool empty_is_none =
        node.Since(axes_input_since) && node.Flag("noop_with_empty_axes");
    if (listed.empty() && !empty_is_none) listed = ToDims(Count(0, x.rank()));
    const AxisList axes(listed, x.rank());
    const bool keep_dims = node.Flag("keepdims", true);
    const std::optional<Ints>& numbers = axes.numbers();
    const Array y =
        numbers ? formula(x.Widened(), {*numbers, keep_dims})
                : ReduceRunTimeAxes(x.Widened(), axes, keep_dims, formula);
    node.SetOutput(y.Cast(x.dtype()));
  };
}

Array AsFloats(const Array& x) {
  return IsFloat(x.dtype()) ? x : x.Cast(DType::kF64);
}

Array Sum(const Array& x, const Reducer& reduce) { return reduce("sum", x); }
Array Prod(const Array& x, const Reducer& reduce) { return reduce("prod", x); }
// ONNX leaves the mean of nothing open. PyTorch's export of an empty bag relies
// on the 0 that ONNX Runtime gives.
Array Mean(const Array& x, const Reducer& reduce) {
  const auto has_elements = [&](int64_t axis) {
    return AsInt(x.dim(axis)) > 0;
  };
  if (std::ranges::all_of(reduce.axes, has_elements)) return reduce("mean", x);
  return Apply("reduce_mean", {x},
               {{"axes", Shape::Of(reduce.axes)},
                {"keep_dims", Bool(reduce.keep_dims)},
                {"zero_if_empty", Bool(true)}});
}
Array Least(const Array& x, const Reducer& reduce) { return reduce("min", x); }
Array Greatest(const Array& x, const Reducer& reduce) {
  return reduce("max", x);
}
Array L1(const Array& x, const Reducer& reduce) {
  return reduce("sum", x.Map("abs"));
}
Array SumSquare(const Array& x, const Reducer& reduce) {
  return reduce("sum", x * x);
}
Array L2(const Array& x, const Reducer& reduce) {
  return SumSquare(AsFloats(x), reduce).Map("sqrt");
}
Array LogSum(const Array& x, const Reducer& reduce) {
  return reduce("sum", AsFloats(x)).Map("log");
}

// The greatest element is taken out first, so that no power overflows.
Array LogSumExp(const Array& given, const Reducer& reduce) {
  const Array x = AsFloats(given);
  const Array greatest = x.Reduce("max", reduce.axes);
  const Array shift = Where(greatest.Map("abs") < INFINITY, greatest, 0);
  const Array rest = LogSum((x - shift).Map("exp"), reduce);
  return rest + shift.Reshape(rest.dims());
}

// `op` is "min" or "max". A NaN counts as the extreme.
auto PositionOf(std::string_view op) {
  return [op](NodeImporter& node) {
    const Array x = node.Input(0);
    const int64_t axis = node.Int("axis", 0);
    const bool keep_dims = node.Flag("keepdims", true);
    Require(Gt(x.dim(axis), 0), "the axis is empty");
    const Array positions = Array::Iota(x.dim(axis)).Along(axis, x.rank());
    const Array is_extreme = Equal(x, x.Reduce(op, {axis})) | NotEqual(x, x);
    node.SetOutput(
        node.Since(12) && node.Flag("select_last_index")
            ? Where(is_extreme, positions, 0).Reduce("max", {axis}, keep_dims)
            : Where(is_extreme, positions, x.dim(axis))
                  .Reduce("min", {axis}, keep_dims));
  };
}

auto Running(const char* with, double identity) {
  return [=](NodeImporter& node) {
    const Array given = node.Input(0);
    Array x = given.Widened().Reshape(
        given.Around(AxisAmong(node.IntegerInput(1), given.rank())));
    const bool reverses = node.Flag("reverse");
    if (reverses) x = x.Flip(1);
    if (node.Flag("exclusive"))
      x = x.PadAxis(1, 1, 0, Array::Of(identity, x.dtype()))
              .Slice(1, 0, x.dim(1));
    const Array y = Apply("accumulate", {x}, {{"with", String(with)}});
    node.SetOutput(
        (reverses ? y.Flip(1) : y).Reshape(given.dims()).Cast(given.dtype()));
  };
}

// log(exp(a) + exp(b)), with no power that overflows.
Array LogAddExp(const Array& a, const Array& b) {
  const Array greater = Maximum(a, b);
  return Where(greater.Map("abs") < INFINITY,
               greater + (Minimum(a, b) - greater).Map("exp").Map("log1p"),
               greater);
}

// Each round joins every element with the one `reach` before it, and doubles
// the reach. So a result is rounded only once for each bit of the length.
void ImportLogCumSumExp(NodeImporter& node) {
  const Array x = node.Input(0).OfFloats();
  const int64_t axis = AxisAmong(node.Int("axis", 0), x.rank());
  const Dim length = x.dim(axis);
  constexpr int kMostRounds = 64;
  const Step last = Iterate(
      kMostRounds, {x.Widened(), Array::Of(Dim(1))},
      [&](const Dim& /*round*/, const Arrays& state) {
        const Array& sums = state[0];
        const Array& reach = state[1];
        const Array before = Array::Iota(length) - reach;
        const Array joined =
            LogAddExp(sums, sums.Gather(Maximum(before, 0), axis));
        return Step{{Where((before >= 0).Along(axis, x.rank()), joined, sums),
                     reach * 2},
                    {},
                    reach * 2 < length};
      });
  node.SetOutput(last.state[0].Cast(x.dtype()));
}

const bool kRegistered = RegisterImporters(
    "reductions", {
                      {"ArgMax", 1, PositionOf("max")},
                      {"ArgMin", 1, PositionOf("min")},
                      {"CumProd", 26, Running("mul", 1)},
                      {"CumSum", 11, Running("add", 0)},
                      {"LogCumSumExp", 29, ImportLogCumSumExp},
                      {"ReduceL1", 1, As(L1)},
                      {"ReduceL2", 1, As(L2)},
                      {"ReduceLogSum", 1, As(LogSum)},
                      {"ReduceLogSumExp", 1, As(LogSumExp)},
                      {"ReduceMax", 1, As(Greatest)},
                      {"ReduceMean", 1, As(Mean)},
                      {"ReduceMin", 1, As(Least)},
                      {"ReduceProd", 1, As(Prod)},
                      {"ReduceSum", 1, As(Sum, 13)},
                      {"ReduceSumSquare", 1, As(SumSquare)},
                  });

}  // namespace

}  // namespace weft::onnx_import
