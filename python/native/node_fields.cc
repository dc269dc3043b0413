#include "python/native/node_fields.h"

#include <array>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/op.h"
#include "ir/text/spelling.h"
#include "python/native/arrays.h"

namespace weft::python {
namespace {

using Names = std::vector<std::string_view>;
using Values = List<py::handle>;

// Python spells an enumerator as a string.
struct Enumeration {
  std::string_view annotation;
  Names names;
};

template <class Enum>
const Enumeration kEnumeration = {};

template <size_t kCount>
Names ToNames(const std::array<std::string_view, kCount>& names) {
  return {names.begin(), names.end()};
}

Names DTypeNames() {
  Names names;
  for (int i = 0; i < kNumDTypes; ++i)
    names.push_back(DTypeName(static_cast<DType>(i)));
  return names;
}

template <>
const Enumeration kEnumeration<DType> = {"DType", DTypeNames()};
template <>
const Enumeration kEnumeration<UnaryOp> = {"UnaryOp", ToNames(kUnaryOpNames)};
template <>
const Enumeration kEnumeration<BinaryOp> = {"BinaryOp",
                                            ToNames(kBinaryOpNames)};
template <>
const Enumeration kEnumeration<CompareOp> = {"CompareOp",
                                             ToNames(kCompareOpSymbols)};
template <>
const Enumeration kEnumeration<LogicalOp> = {"LogicalOp", {"&&", "||"}};
template <>
const Enumeration kEnumeration<ForKind> = {"ForKind",
                                           ToNames(text::kForKindNames)};
template <>
const Enumeration kEnumeration<Opaque> = {"Opaque",
                                          ToNames(text::kOpaqueNames)};
template <>
const Enumeration kEnumeration<VarKind> = {"VarKind",
                                           {"plain", "mut", "dataflow"}};
template <>
const Enumeration kEnumeration<Level> = {"Level", {"func", "kernel"}};
template <>
const Enumeration kEnumeration<Purity> = {"Purity", {"pure", "impure"}};

std::string ToText(py::handle value) {
  if (!PyUnicode_Check(value.ptr())) RaiseWrongClass("str", value);
  return value.cast<std::string>();
}

size_t PositionIn(const Enumeration& enumeration, py::handle value) {
  const std::string name = ToText(value);
  const auto found = std::ranges::find(enumeration.names, name);
  if (found != enumeration.names.end())
    return found - enumeration.names.begin();
  throw py::value_error(absl::StrCat("`", name, "` is no ",
                                     enumeration.annotation, "; choose from ",
                                     absl::StrJoin(enumeration.names, ", ")));
}

template <class Enum>
Enum To(py::handle name) {
  return static_cast<Enum>(PositionIn(kEnumeration<Enum>, name));
}

int ToIntWithin(py::handle value, int64_t least, int64_t most) {
  const int64_t number = ToNumber(value, DType::kIndex).As<IntConst>().value();
  if (number >= least && number <= most) return static_cast<int>(number);
  throw py::value_error(
      absl::StrCat("expected ", least, " to ", most, ", but got ", number));
}

int ToLanes(py::handle value) { return ToIntWithin(value, 1, kMaxLanes); }
bool ToFlag(py::handle value) { return ToIntWithin(value, 0, 1) == 1; }

template <class T>
py::object ToPython(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return py::cast(kEnumeration<T>.names[static_cast<size_t>(value)]);
  } else {
    return py::cast(value);
  }
}

// The field that the accessor `kGet` of a `T` reads.
template <class T, auto kGet>
Field Reading(std::string_view name, std::string_view annotation = {}) {
  using Value = std::remove_cvref_t<std::invoke_result_t<decltype(kGet), T>>;
  if constexpr (std::is_enum_v<Value>)
    annotation = kEnumeration<Value>.annotation;
  return {name, annotation,
          [](const Node& node) { return ToPython((node.As<T>().*kGet)()); }};
}

Field Last(Field field, py::object fallback = {}) {
  field.leads = false;
  field.fallback = std::move(fallback);
  return field;
}

// A node's header alone, for `WithChildren` to complete.
class Childless : public Node {
 public:
  template <class Tag = int>
  explicit Childless(Kind kind, Tag tag = 0, Node type = Node()) {
    Init(kind, static_cast<uint16_t>(tag), std::move(type));
  }
};

// For a kind whose tag is one enumerator.
template <class Enum>
Fields Tagged(Field field) {
  return {{std::move(field)}, [](Kind kind, Values v) -> Node {
            return Childless(kind, To<Enum>(v[0]));
          }};
}

// For a `Global` or an `Extern`.
template <class T>
Fields NamedFunction() {
  return {{Reading<T, &T::name>("name", "str"),
           Reading<T, &T::signature>("signature", "FunctionType")},
          [](Kind, Values v) -> Node {
            return T(ToText(v[0]), Expect<FunctionType>(v[1]));
          }};
}

// For a `Function` or a `FunctionType`.
template <class T>
Fields LevelAndPurity() {
  return {{Reading<T, &T::level>("level"),
           Last(Reading<T, &T::purity>("purity"), py::str("pure"))},
          [](Kind kind, Values v) -> Node {
            FunctionType signature(To<Level>(v[0]), To<Purity>(v[1]),
                                   Definitions(List<Var>()), {}, VoidType());
            if (kind == Kind::kFunctionType) return signature;
            return Function(signature, Nop());
          }};
}

Node MakeTensorType(Kind /*kind*/, Values values) {
  const std::optional<DType> dtype =
      values[0].is_none() ? std::nullopt : std::optional(To<DType>(values[0]));
  return ToFlag(values[1]) ? TensorType(dtype, {})
                           : TensorType::Unranked(dtype);
}

Node MakeNumber(Kind kind, Values values) {
  const auto dtype = To<DType>(values[0]);
  if (IsFloat(dtype) != (kind == Kind::kFloatConst)) {
    throw py::value_error(
        absl::StrCat(InfoOf(kind).name, " cannot hold ", DTypeName(dtype)));
  }
  return ToNumber(values[1], dtype);
}

// The array is copied, since nobody may change a constant.
Node MakeConstant(Kind /*kind*/, Values values) {
  return Constant(ValueOrRaise(
      BorrowedTensor().Read(values[0], "tensor", std::nullopt).Clone()));
}

Node MakeOp(Kind /*kind*/, Values values) {
  const std::string name = ToText(values[0]);
  const OpDefinition* const definition = FindOp(name);
  if (definition == nullptr)
    Raise(ErrorAt(Span(), "there is no op named ", name));
  return Op(*definition);
}

Fields TypeFields(Kind kind) {
  switch (kind) {
    case Kind::kScalarType:
      return {{Reading<Type, &Type::dtype>("dtype"),
               Last(Reading<Type, &Type::lanes>("lanes", "int"), py::int_(1))},
              [](Kind, Values v) -> Node {
                return ScalarType(To<DType>(v[0]), ToLanes(v[1]));
              }};
    case Kind::kTensorType:
      return {
          {{"dtype", "DType | None",
            [](const Node& node) {
              const auto& type = node.As<TensorType>();
              return type.has_dtype() ? ToPython(type.dtype()) : py::none();
            }},
           Last(Reading<TensorType, &TensorType::has_rank>("has_rank", "bool"),
                py::bool_(true))},
          &MakeTensorType};
    case Kind::kShapeType:
      return {
          {Last(Reading<ShapeType, &ShapeType::has_rank>("has_rank", "bool"),
                py::bool_(true))},
          [](Kind, Values v) -> Node {
            return ToFlag(v[0]) ? ShapeType(List<Expr>())
                                : ShapeType::Unranked();
          }};
    case Kind::kFunctionType:
      return LevelAndPurity<FunctionType>();
    case Kind::kOpaqueType:
      return Tagged<Opaque>(Reading<OpaqueType, &OpaqueType::which>("which"));
    default:
      return {};
  }
}

Fields ScalarFields(Kind kind) {
  const Field dtype = Reading<Expr, &Expr::dtype>("dtype");
  switch (kind) {
    case Kind::kVar:
      return {
          {Reading<Var, &Var::name>("name", "str"),
           Reading<Expr, &Expr::type>("type", "Type"),
           Last(Reading<Var, &Var::var_kind>("var_kind"), py::str("plain"))},
          [](Kind, Values v) -> Node {
            return Var(ToText(v[0]), Expect<Type>(v[1]), To<VarKind>(v[2]));
          }};
    case Kind::kIntConst:
      return {{dtype,
               {"value", "int",
                [](const Node& node) -> py::object {
                  return FromIntConst(node.As<IntConst>());
                }}},
              &MakeNumber};
    case Kind::kFloatConst:
      return {
          {dtype, Reading<FloatConst, &FloatConst::value>("value", "float")},
          &MakeNumber};
    case Kind::kString:
      return {{Reading<String, &String::value>("value", "str")},
              [](Kind, Values v) -> Node { return String(ToText(v[0])); }};
    case Kind::kUnary:
      return Tagged<UnaryOp>(Reading<Unary, &Unary::op>("op"));
    case Kind::kBinary:
      return Tagged<BinaryOp>(Reading<Binary, &Binary::op>("op"));
    case Kind::kCompare:
      return Tagged<CompareOp>(Reading<Compare, &Compare::op>("op"));
    case Kind::kLogical:
      return Tagged<LogicalOp>(Reading<Logical, &Logical::op>("op"));
    case Kind::kCast:
      return Tagged<DType>(dtype);
    case Kind::kRamp:
    case Kind::kBroadcast:
      return {{Last(Reading<Expr, &Expr::lanes>("lanes", "int"))},
              [](Kind kind, Values v) -> Node {
                return Childless(kind, ToLanes(v[0]));
              }};
    case Kind::kFor:
      return Tagged<ForKind>(
          Last(Reading<For, &For::for_kind>("for_kind"), py::str("serial")));
    default:
      return {};
  }
}

Fields GraphFields(Kind kind) {
  switch (kind) {
    case Kind::kConstant:
      return {{{"tensor", "NDArray[Any]",
                [](const Node& node) {
                  return ToArray(node.As<Constant>().tensor(), Access::kRead);
                }}},
              &MakeConstant};
    case Kind::kTupleItem:
      return {{Last(Reading<TupleItem, &TupleItem::index>("index", "int"))},
              [](Kind kind, Values v) -> Node {
                return Childless(kind,
                                 ToIntWithin(v[0], 0, TupleItem::kMaxIndex));
              }};
    case Kind::kTypeValue:
      return {{}, [](Kind, Values) -> Node { return TypeValue(VoidType()); }};
    case Kind::kGlobal:
      return NamedFunction<Global>();
    case Kind::kExtern:
      return NamedFunction<Extern>();
    case Kind::kOp:
      return {{{"name", "str",
                [](const Node& node) {
                  return py::cast(node.As<Op>().definition().name);
                }}},
              &MakeOp};
    case Kind::kCall:
      return {{Reading<Expr, &Expr::type>("type", "Type")},
              [](Kind kind, Values v) -> Node {
                return Childless(kind, 0, Expect<Type>(v[0]));
              }};
    case Kind::kFunction:
      return LevelAndPurity<Function>();
    default:
      return {};
  }
}

Fields DescribeFields(Kind kind) {
  for (const auto describe : {&TypeFields, &ScalarFields, &GraphFields}) {
    if (Fields fields = describe(kind); fields.make != nullptr) return fields;
  }
  const KindInfo& info = InfoOf(kind);
  WEFT_CHECK(info.payload.size == 0 && (info.typing == Typing::kNone ||
                                        info.typing == Typing::kDerived),
             info.name, " holds more than its slots, so it needs fields");
  return {{}, [](Kind kind, Values) -> Node { return Childless(kind); }};
}

template <class... Enums>
py::dict DescribeEach() {
  py::dict described;
  for (const Enumeration* each : {&kEnumeration<Enums>...}) {
    py::list names;
    for (const std::string_view name : each->names) names.append(name);
    described[py::cast(each->annotation)] = names;
  }
  return described;
}

}  // namespace

const Fields& FieldsOf(Kind kind) {
  // Never destroyed, since it holds Python objects.
  static const auto* const table = [] {
    auto* const all = new std::vector<Fields>;
    for (size_t i = 0; i < KindCount(); ++i)
      all->push_back(DescribeFields(static_cast<Kind>(i)));
    return all;
  }();
  return (*table)[static_cast<size_t>(kind)];
}

py::dict DescribeEnumerations() {
  return DescribeEach<DType, UnaryOp, BinaryOp, CompareOp, LogicalOp, ForKind,
                      Opaque, VarKind, Level, Purity>();
}

BinaryOp ToBinaryOp(py::handle name) { return To<BinaryOp>(name); }
Level ToLevel(py::handle name) { return To<Level>(name); }

}  // namespace weft::python
