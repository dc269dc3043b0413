#include "interp/datum.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "interp/fault.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/text/printer.h"

namespace weft::interp {
namespace {

// A `Value` is a tree that is destroyed by plain recursion, whereas a datum of
// type `object` may be nested and shared without limit.
constexpr int kMaxResultDepth = 256;
constexpr int kMaxResultItems = 1 << 20;

template <class Variant, class... Lambdas>
auto Visit(const Variant& subject, Lambdas... lambdas) {
  return std::visit(internal::Overloaded{std::move(lambdas)...},
                    static_cast<const Variant::variant&>(subject));
}

// The deleter of a `Closure`'s state, by whose type we know our own closures.
struct ClosureKeeper {
  CallableRef callable;
  Module module;

  void operator()(const void* /*state*/) const {}
};

std::string DescribeToDepth(const Datum& datum, int depth) {
  constexpr size_t kItemsShown = 8;
  return Visit(
      datum,
      [](const ScalarDatum& scalar) {
        return std::string(DTypeName(scalar.dtype));
      },
      [](const Lanes&) { return std::string("a vector"); },
      [](const BufferRef& buffer) { return buffer->TypeText(); },
      [&](const TupleRef& tuple) {
        std::vector<std::string> items;
        for (const Datum& item : tuple->items()) {
          const bool is_cut = depth == 0 || items.size() == kItemsShown;
          items.push_back(is_cut ? "..." : DescribeToDepth(item, depth - 1));
          if (is_cut) break;
        }
        return absl::StrCat("(", absl::StrJoin(items, ", "), ")");
      },
      [](const CallableRef& callable) { return Print(callable->code.type()); },
      [](const ShapeValue& shape) {
        return absl::StrCat("shape[", absl::StrJoin(shape.dims, ", "), "]");
      },
      [](const std::string&) { return std::string("a string"); },
      [](const TypeName&) { return std::string("a type"); },
      [](const Handle&) { return std::string("a handle"); });
}

class Exporter {
 public:
  Exporter(const Module& module, std::string_view what)
      : module_(module), what_(what) {}

  Value Export(const Datum& datum, int depth) {
    if (depth > kMaxResultDepth || ++items_ > kMaxResultItems) {
      Fail(Span(), what_, " is too large: tuples may nest ", kMaxResultDepth,
           " deep and hold ", kMaxResultItems, " items");
    }
    return Visit(
        datum,
        [](const ScalarDatum& scalar) -> Value {
          return ScalarValue{scalar.dtype, scalar.lane.value};
        },
        [&](const Lanes&) -> Value {
          Fail(Span(), what_, " is a vector, which only a kernel can receive");
        },
        [&](const BufferRef& buffer) -> Value { return ExportBuffer(*buffer); },
        [&](const TupleRef& tuple) -> Value {
          TupleValue result;
          for (const Datum& item : tuple->items()) {
            result.items.push_back(
                WithStack([&] { return Export(item, depth + 1); }));
          }
          return result;
        },
        [&](const CallableRef& callable) -> Value {
          return Closure{{callable.get(), ClosureKeeper{callable, module_}}};
        },
        [](const auto& plain) -> Value { return plain; });
  }

 private:
  Tensor ExportBuffer(const Buffer& buffer) const {
    if (const std::optional<int64_t> position = buffer.FirstUnwritten()) {
      Fail(Span(), what_, " holds a tensor of type ", buffer.TypeText(),
           " whose element ", FormatPosition(buffer, *position),
           " is unwritten");
    }
    return ValueOrFail(buffer.AsTensor().Clone(), Span());
  }

  const Module& module_;
  std::string_view what_;
  int items_ = 0;
};

}  // namespace

TupleDatum::TupleDatum(std::vector<Datum> items)
    : items_(std::move(items)),
      has_unwritten_lane_(std::ranges::any_of(items_, HasUnwrittenLane)) {}

// Tuples and closures form chains as long as the program likes.
TupleDatum::~TupleDatum() {
  WithStack([&] { items_.clear(); });
}

Callable::~Callable() {
  WithStack([&] { captures.clear(); });
}

Datum MakeBuffer(Buffer buffer) {
  return std::make_shared<const Buffer>(std::move(buffer));
}

Datum MakeTuple(std::vector<Datum> items) {
  return std::make_shared<const TupleDatum>(std::move(items));
}

bool HasUnwrittenLane(const Datum& datum) {
  return Visit(
      datum, [](const ScalarDatum& scalar) { return !scalar.lane.written; },
      [](const Lanes& lanes) {
        return !std::ranges::all_of(lanes, &Lane::written);
      },
      [](const TupleRef& tuple) { return tuple->has_unwritten_lane(); },
      [](const auto&) { return false; });
}

std::string Describe(const Datum& datum) { return DescribeToDepth(datum, 3); }

std::string FormatPosition(const Buffer& buffer, int64_t position) {
  std::vector<int64_t> subscripts(buffer.shape().size());
  for (size_t axis = subscripts.size(); axis-- > 0;) {
    subscripts[axis] = buffer.origin(axis) + position % buffer.shape()[axis];
    position /= buffer.shape()[axis];
  }
  return absl::StrCat("[", absl::StrJoin(subscripts, ", "), "]");
}

Datum FromValue(const Value& value, const Module& module) {
  return Visit(
      value,
      [](const ScalarValue& scalar) -> Datum {
        return ScalarDatum{scalar.dtype, {scalar.scalar}};
      },
      [](const Tensor& tensor) -> Datum {
        if (!tensor.defined()) {
          Fail(Span(), "an argument is an undefined tensor");
        }
        return MakeBuffer(Buffer::Borrow(tensor));
      },
      [&](const TupleValue& tuple) -> Datum {
        std::vector<Datum> items;
        for (const Value& item : tuple.items) {
          items.push_back(WithStack([&] { return FromValue(item, module); }));
        }
        return MakeTuple(std::move(items));
      },
      [&](const Closure& closure) -> Datum {
        const auto* keeper = std::get_deleter<ClosureKeeper>(closure.state);
        if (keeper == nullptr || !StructuralEqual(keeper->module, module)) {
          Fail(Span(), "an argument is a closure that another program made");
        }
        return keeper->callable;
      },
      [](const auto& plain) -> Datum { return plain; });
}

Value ToValue(const Datum& datum, const Module& module, std::string_view what) {
  return Exporter(module, what).Export(datum, 0);
}

}  // namespace weft::interp
