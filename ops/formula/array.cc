#include "ops/array.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "ir/op.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ops/elements.h"
#include "ops/formula/builder.h"
#include "ops/formula/errors.h"
#include "ops/formula/known_values.h"
#include "ops/type_rules.h"

namespace weft::formula {

Array::Array() = default;
Array::Array(Expr tensor) : tensor_(std::move(tensor)) {}
Array::Array(const Array&) = default;
Array& Array::operator=(const Array&) = default;
Array::~Array() = default;

Array Array::Of(double value, DType dtype) {
  return Array(ScalarTensor(dtype, value));
}

Array Array::Of(const Dim& value, DType dtype) {
  return ListOf({value}).Reshape({}).Cast(dtype);
}

Array Array::ListOf(const Dims& values) {
  std::vector<Expr> elements;
  for (const Dim& value : values)
    elements.push_back(
        Builder::Current().AsDimension(Simplify(value), /*is_extent=*/false));
  return Array(KnownTensor(
      TensorType::Static(DType::kI64, {std::ssize(values)}), elements));
}

Array Array::Iota(const Dim& count) {
  return CallOf("iota", {Shape({Extent(count)})});
}

int64_t Array::rank() const {
  if (!tensor_) Fail("an operand that is left out has no shape");
  return std::ssize(DimsOf(tensor_));
}

Dim Array::dim(int64_t axis) const {
  axis = AxisAmong(axis, rank());
  return DimsOf(tensor_)[axis];
}

Dims Array::dims(int64_t begin, int64_t end) const {
  const auto position = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank() : axis, 0, rank());
  };
  const Expr* const all = DimsOf(tensor_).data();
  return {all + position(begin),
          all + std::max(position(begin), position(end))};
}

Dims Array::Around(const Dim& axis, int64_t end) const {
  Dims parts(3, 1);
  for (int64_t d = 0; d < std::min(end, rank()); ++d) {
    const std::array belongs = {Lt(d, axis), Eq(d, axis), Gt(d, axis)};
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = parts[i] * Choose(belongs[i], dim(d), Index(1));
  }
  for (Dim& part : parts) part = Extent(part);
  return parts;
}

const Array& Array::OfRank(int64_t rank, std::string_view what) const {
  if (this->rank() != rank)
    Fail(what, " must have rank ", rank, ", but is ", Print(tensor_.type()));
  return *this;
}

const Array& Array::OfFloats() const {
  Check(CheckDomain(dtype(), Domain::kFloats));
  return *this;
}

Expr Array::Element(int64_t position) const {
  Expr element = KnownElement(tensor_, position);
  if (!element)
    element = Load(tensor_, SplitIndex(Index(position), DimsOf(tensor_)));
  return IsInteger(dtype()) ? CastTo(DType::kIndex, element) : element;
}

Array Array::Cast(DType dtype) const {
  if (this->dtype() == dtype) return *this;
  return Apply("cast", {*this}, {{"to", TypeValue(ScalarType(dtype))}});
}

Array Array::Widened() const { return Cast(WorkingDType(dtype())); }

Array Array::Map(std::string_view op) const { return Apply(op, {*this}); }

Array Array::Reduce(std::string_view op, const Ints& axes,
                    bool keep_dims) const {
  if (axes.empty()) return *this;
  return Apply(absl::StrCat("reduce_", op), {*this},
               {{"axes", Shape::Of(Check(ResolveAxes(axes, rank())))},
                {"keep_dims", Bool(keep_dims)}});
}

Array CallOf(std::string_view op, List<Expr> args, List<Attribute> attributes) {
  return Array(FoldOrBind(WithSpan(Check(MakeOpCall(op, args, attributes)),
                                   Builder::Current().span())));
}

ArrayLike::ArrayLike(const Array& array) : value_(array.expr()) {}
ArrayLike::ArrayLike(double number) : value_(Real(number)) {}
ArrayLike::ArrayLike(const Expr& index)
    : value_(index) {}  // NOLINT(modernize-pass-by-value)
ArrayLike::~ArrayLike() = default;

Array ArrayLike::Beside(const ArrayLike& partner) const {
  if (!value_ || !partner.value_) Fail("an operand is left out");
  if (value_.type().Is<TensorType>()) return Array(value_);
  const auto* real = value_.TryAs<FloatConst>();
  const DType dtype = partner.value_.type().Is<TensorType>()
                          ? partner.value_.dtype()
                          : DType::kI64;
  return real != nullptr ? Array::Of(real->value(), dtype)
                         : Array::Of(Dim(value_), dtype);
}

#define WEFT_ARRAY_OPERATOR(Name, op)                  \
  Array Name(const ArrayLike& a, const ArrayLike& b) { \
    return Apply(op, {a.Beside(b), b.Beside(a)});      \
  }
WEFT_ARRAY_OPERATOR(operator+, "add")
WEFT_ARRAY_OPERATOR(operator-, "sub")
WEFT_ARRAY_OPERATOR(operator*, "mul")
WEFT_ARRAY_OPERATOR(operator/, "div")
WEFT_ARRAY_OPERATOR(operator<, "less")
WEFT_ARRAY_OPERATOR(operator<=, "less_equal")
WEFT_ARRAY_OPERATOR(operator>, "greater")
WEFT_ARRAY_OPERATOR(operator>=, "greater_equal")
WEFT_ARRAY_OPERATOR(Equal, "equal")
WEFT_ARRAY_OPERATOR(NotEqual, "not_equal")
WEFT_ARRAY_OPERATOR(Minimum, "min")
WEFT_ARRAY_OPERATOR(Maximum, "max")
WEFT_ARRAY_OPERATOR(Remainder, "floormod")
#undef WEFT_ARRAY_OPERATOR

Array Where(const Array& condition, const ArrayLike& a, const ArrayLike& b) {
  return Apply("where", {condition, a.Beside(b), b.Beside(a)});
}

}  // namespace weft::formula
