// The values that the interpreter computes with. Unlike a runtime `Value`, one
// may be a vector or be unwritten, and is cheap to copy.

#ifndef WEFT_INTERP_DATUM_H_
#define WEFT_INTERP_DATUM_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "interp/buffer.h"
#include "ir/module.h"
#include "runtime/value.h"

namespace weft::interp {

struct Datum;
class TupleDatum;
struct Callable;

struct ScalarDatum {
  DType dtype;
  Lane lane;
};
using Lanes = std::vector<Lane>;
using BufferRef = std::shared_ptr<const Buffer>;
using TupleRef = std::shared_ptr<const TupleDatum>;
using CallableRef = std::shared_ptr<const Callable>;

struct Datum
    : std::variant<ScalarDatum, Lanes, BufferRef, TupleRef, CallableRef,
                   ShapeValue, std::string, TypeName, Handle> {
  using variant::variant;
};

class TupleDatum {
 public:
  explicit TupleDatum(std::vector<Datum> items);
  ~TupleDatum();

  const std::vector<Datum>& items() const { return items_; }
  bool has_unwritten_lane() const { return has_unwritten_lane_; }

 private:
  std::vector<Datum> items_;
  bool has_unwritten_lane_;
};

struct Callable {
  ~Callable();

  // A `Function` or an `Extern`.
  Expr code;
  // For messages.
  std::string name;
  std::vector<std::pair<Var, Datum>> captures = {};
};

Datum MakeBuffer(Buffer buffer);
Datum MakeTuple(std::vector<Datum> items);

// Looks into tuples, but not into buffers.
bool HasUnwrittenLane(const Datum& datum);
// What the datum is, such as "f32[2, 3]", for a message.
std::string Describe(const Datum& datum);
// "[1, 2]" for the element at a row-major position.
std::string FormatPosition(const Buffer& buffer, int64_t position);

// Tensors are borrowed. A closure must come from an equal module.
Datum FromValue(const Value& value, const Module& module);
// Tensors are copied. Fails if an element is unwritten, and calls the datum
// `what` then.
Value ToValue(const Datum& datum, const Module& module, std::string_view what);

}  // namespace weft::interp

#endif  // WEFT_INTERP_DATUM_H_
