// Loads and stores, and the checks on each element that they touch.

#include <algorithm>

#include "absl/strings/str_join.h"
#include "interp/activation.h"
#include "interp/fault.h"

namespace weft::interp {
namespace {

// Such as "a[1, 2]".
std::string FormatAccess(const Expr& buffer, List<Lane> subscripts) {
  const auto append = [](std::string* out, Lane lane) {
    absl::StrAppend(out, lane.value.i);
  };
  return absl::StrCat(buffer.Is<Var>() ? buffer.As<Var>().name() : "element ",
                      "[", absl::StrJoin(subscripts, ", ", append), "]");
}

[[noreturn, gnu::noinline]] void FailOutOfRange(Span span, const Expr& name,
                                                const Buffer& buffer,
                                                List<Lane> subscripts) {
  std::vector<int64_t> origins;
  for (size_t axis = 0; axis < subscripts.size(); ++axis) {
    origins.push_back(buffer.origin(axis));
  }
  std::string note;
  if (buffer.is_absent()) {
    note = ", which was not allocated";
  } else if (buffer.has_origins()) {
    note = absl::StrCat(" at [", absl::StrJoin(origins, ", "), "]");
  }
  Fail(span, FormatAccess(name, subscripts), " is out of range for ",
       buffer.TypeText(), note);
}

[[noreturn, gnu::noinline]] void FailDependence(Span span, const Expr& name,
                                                List<Lane> subscripts,
                                                const For& loop) {
  Fail(span, "the iterations of the loop over `", loop.var().name(),
       "` are not independent: one writes ", FormatAccess(name, subscripts),
       " and another touches it");
}

// The row-major position of an element. Each subscript must be in its own
// range.
int64_t PositionOf(Span span, const Expr& name, const Buffer& buffer,
                   List<Lane> subscripts) {
  if (!std::ranges::all_of(subscripts, &Lane::written)) {
    Fail(span, "a subscript is unwritten");
  }
  if (buffer.is_absent()) FailOutOfRange(span, name, buffer, subscripts);
  int64_t position = 0;
  for (size_t axis = 0; axis < subscripts.size(); ++axis) {
    const int64_t extent = buffer.shape()[axis];
    int64_t offset = 0;
    if (__builtin_sub_overflow(subscripts[axis].value.i, buffer.origin(axis),
                               &offset) ||
        offset < 0 || offset >= extent) {
      FailOutOfRange(span, name, buffer, subscripts);
    }
    position = (position * extent) + offset;
  }
  return position;
}

}  // namespace

Lane Activation::Read(const Load& load, const Buffer& buffer,
                      const Subscripts& subscripts, Reading reading, int lane) {
  const int64_t position =
      PositionOf(load.span(), load.buffer(), buffer, subscripts);
  if (run_.independence.active() && !buffer.is_read_only()) {
    if (const For* loop = run_.independence.Read(buffer.TouchesOf(position))) {
      FailDependence(load.span(), load.buffer(), subscripts, *loop);
    }
  }
  if (run_.copies.active() &&
      !run_.copies.Touch(buffer.IdentityOf(position), /*writes=*/false)) {
    Fail(load.span(), FormatAccess(load.buffer(), subscripts),
         " is read before the wait for its copy");
  }
  const Lane value = buffer.Get(position);
  if (run_.observer != nullptr) {
    run_.observer->Access(load, lane, buffer.ByteOffset(position));
    if (!value.written && run_.observer->has_skipped()) return {};
  }
  if (!value.written && reading == Reading::kStrict) {
    Fail(load.span(), FormatAccess(load.buffer(), subscripts),
         " is read, but is unwritten");
  }
  return value;
}

void Activation::Write(const Store& store, const Subscripts& subscripts,
                       Lane value, int lane) {
  const Buffer& buffer = BufferOf(store.buffer());
  const int64_t position =
      PositionOf(store.span(), store.buffer(), buffer, subscripts);
  if (run_.independence.active()) {
    if (const For* loop = run_.independence.Write(buffer.TouchesOf(position))) {
      FailDependence(store.span(), store.buffer(), subscripts, *loop);
    }
  }
  if (run_.copies.active() &&
      !run_.copies.Touch(buffer.IdentityOf(position), /*writes=*/true)) {
    Fail(store.span(), FormatAccess(store.buffer(), subscripts),
         " is written before the wait for its copy");
  }
  if (run_.options.on_trace) {
    Trace(store.span(), FormatAccess(store.buffer(), subscripts),
          ScalarDatum{buffer.dtype(), value}, ScalarType(buffer.dtype()));
  }
  if (run_.observer != nullptr)
    run_.observer->Access(store, lane, buffer.ByteOffset(position));
  buffer.Set(position, value);
}

Activation::Subscripts Activation::EvaluateSubscripts(List<Expr> indices) {
  Subscripts subscripts;
  for (const Expr& index : indices) subscripts.push_back(EvaluateScalar(index));
  return subscripts;
}

std::vector<Activation::Subscripts> Activation::EvaluateLaneSubscripts(
    List<Expr> indices, int lanes) {
  std::vector<Subscripts> by_lane(lanes);
  for (const Expr& index : indices) {
    const Lanes values = EvaluateLanes(index);
    for (int i = 0; i < lanes; ++i) {
      by_lane[i].push_back(values[i % values.size()]);
    }
  }
  return by_lane;
}

Lane Activation::LoadOne(const Load& load, Reading reading) {
  // Keeps alive a tensor that no variable holds.
  BufferRef computed;
  const auto* var = load.buffer().TryAs<Var>();
  if (var == nullptr) computed = std::get<BufferRef>(Evaluate(load.buffer()));
  const Subscripts subscripts = EvaluateSubscripts(load.indices());
  if (load.predicate() && !EvaluateCondition(load.predicate())) {
    return kUnwritten;
  }
  return Read(load, var != nullptr ? BufferOf(*var) : *computed, subscripts,
              reading);
}

Lanes Activation::LoadLanes(const Load& load, Reading reading) {
  const int lanes = load.lanes();
  const auto subscripts = EvaluateLaneSubscripts(load.indices(), lanes);
  const std::vector<bool> mask = EvaluateMask(load.predicate(), lanes);
  const Buffer& buffer = BufferOf(load.buffer().As<Var>());
  Lanes result(lanes, kUnwritten);
  for (int i = 0; i < lanes; ++i) {
    if (mask[i]) result[i] = Read(load, buffer, subscripts[i], reading, i);
  }
  return result;
}

Lane Activation::EvaluateStored(const Expr& value) {
  const auto* load = value.TryAs<Load>();
  return load != nullptr ? LoadOne(*load, Reading::kCopy)
                         : EvaluateScalar(value);
}

void Activation::StoreOne(const Store& store) {
  const Subscripts subscripts = EvaluateSubscripts(store.indices());
  const Lane value = EvaluateStored(store.value());
  if (store.predicate() && !EvaluateCondition(store.predicate())) return;
  Write(store, subscripts, value);
}

void Activation::StoreLanes(const Store& store) {
  const int lanes = store.value().lanes();
  const auto subscripts = EvaluateLaneSubscripts(store.indices(), lanes);
  const auto* load = store.value().TryAs<Load>();
  const Lanes values = load != nullptr ? LoadLanes(*load, Reading::kCopy)
                                       : EvaluateLanes(store.value());
  const std::vector<bool> mask = EvaluateMask(store.predicate(), lanes);
  for (int i = 0; i < lanes; ++i) {
    if (mask[i]) Write(store, subscripts[i], values[i], i);
  }
}

Lanes Activation::EvaluateChecked(const Checked& checked) {
  Lanes indices = EvaluateLanes(checked.index());
  const int64_t extent = EvaluateIndex(checked.extent());
  const Expr& predicate = checked.predicate();
  const std::vector<bool> mask =
      EvaluateMask(predicate, predicate ? predicate.lanes() : checked.lanes());
  for (size_t i = 0; i < mask.size(); ++i) {
    if (!mask[i]) continue;
    const Lane index = indices[i % indices.size()];
    if (!index.written) Fail(checked.span(), "a subscript is unwritten");
    if (index.value.i < 0 || index.value.i >= extent) {
      // No buffer has the greatest extent, so such a check is of an overflow.
      if (extent == INT64_MAX) Fail(checked.span(), "index overflow");
      Fail(checked.span(), "the subscript ", index.value.i,
           " is out of range for an extent of ", extent);
    }
  }
  return indices;
}

}  // namespace weft::interp
