// Tensor ops as data. The interpreter and the back ends all work from an op's
// one definition, so a new op touches one file under ops/.

#ifndef WEFT_IR_OP_H_
#define WEFT_IR_OP_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/nodes.h"

namespace weft {

enum class OperandKind : uint8_t {
  kTensor,  // With a dtype and all its dimensions.
  kScalar,
  kShape,  // With all its dimensions.
  kType,   // A `TypeValue`.
  kAny,
};

struct OperandSpec {
  std::string_view name;
  OperandKind kind = OperandKind::kTensor;
  // Optional operands come last. A repeated one comes last, and once or more
  // unless it follows an optional one.
  Arity arity = Arity::kOne;
};

// Attribute values are constants: a bool, an integer, a number, a `Shape` of
// integers, a string or a `TypeValue`.
enum class AttributeKind : uint8_t {
  kBool,
  kInt,
  kFloat,
  kInts,
  kString,
  kType
};

struct AttributeSpec {
  std::string_view name;
  AttributeKind kind;
  // If null, a call must give the attribute unless it is `optional`.
  Expr default_value = Expr();
  bool optional = false;
};

// The operands and attributes of one call, already checked against the specs.
class OpCall {
 public:
  OpCall(const OpDefinition& op, List<Expr> args, const Attributes& attributes,
         Span span = Span())
      : op_(op), args_(args), attributes_(attributes), span_(span) {}
  explicit OpCall(const Call& call)
      : OpCall(*call.op(), call.args(), call.attributes(), call.span()) {}

  const OpDefinition& op() const { return op_; }
  List<Expr> args() const { return args_; }
  const Attributes& attributes() const { return attributes_; }
  Span span() const { return span_; }
  // The dimensions of a tensor operand, or the values of a shape operand.
  List<Expr> dims(size_t arg) const;
  DType dtype(size_t arg) const { return args_[arg].dtype(); }

  // The given value, else the default, else null.
  Expr Find(std::string_view name) const;
  bool Flag(std::string_view name) const { return Int(name) != 0; }
  int64_t Int(std::string_view name) const;
  double Float(std::string_view name) const;
  std::vector<int64_t> Ints(std::string_view name) const;
  std::string Text(std::string_view name) const;
  Type TypeArgument(std::string_view name) const;

 private:
  const OpDefinition& op_;
  List<Expr> args_;
  const Attributes& attributes_;
  Span span_;
};

// How an op's result depends on its operands, which decides what may fuse.
enum class OpPattern : uint8_t {
  kElementwise,  // Reads each operand at the result's subscripts, broadcast.
  kInjective,    // Reads one element for each that it writes.
  kReduction,    // Its element holds a `Reduce`.
  kComposite,    // Has `compose` in place of `element`.
  kSequential,   // Has `kernel` in place of `element`.
  kIntrinsic,    // Has none: whatever runs a `func` knows it.
};

// Gives the element of tensor operand `arg` at `indices`. When ops are fused,
// that is the producer's own expression, so call it once for each value needed.
using ReadElement = absl::FunctionRef<Expr(size_t arg, List<Expr> indices)>;

// Where an op such as `concat` inserts whole operands into its result. Whatever
// computes such an operand can store it straight there.
struct Insertions {
  struct Box {
    std::vector<Expr> origin;
    std::vector<Expr> extents;
  };

  // One for each of the call's first operands.
  std::vector<Box> operands;
  // The rest of the result. It holds `filler`, a tensor of rank 0, or else 0.
  std::vector<Box> border;
  Expr filler;
};

struct OpDefinition {
  std::string_view name;
  std::string_view summary;
  OpPattern pattern = OpPattern::kElementwise;
  std::vector<OperandSpec> operands = {};
  std::vector<AttributeSpec> attributes = {};

  // The result's type, or what is wrong with the call. A call that passes never
  // reads out of range, or else its symbols are checked when it runs.
  std::function<absl::StatusOr<Type>(const OpCall&)> infer = nullptr;
  // The result's element at `indices`, as a scalar expression. It may use a
  // scalar operand, and any operand's dimensions, directly.
  std::function<Expr(const OpCall&, List<Expr> indices, ReadElement read)>
      element = nullptr;
  // The result as a block or a nest of calls of other ops, in which a shared
  // subexpression is computed once. `Composite` in ops/formula.h makes it.
  std::function<Expr(const OpCall&)> compose = nullptr;
  // The text of one kernel, for an op whose elements depend on each other. It
  // takes the operands that are tensors, and then the result. Any other operand
  // only shapes the result.
  std::function<std::string(const OpCall&)> kernel = nullptr;

  // The attributes that give the result, transposed by `order`, when every
  // tensor operand is transposed by `order`; or nothing if none do. Elementwise
  // ops need no such rule.
  std::function<std::optional<Attributes>(const OpCall&, List<int64_t> order)>
      permute = nullptr;

  // What a call needs of its symbolic dimensions, beyond that its result
  // exists. `infer` refuses the same faults where the dimensions are numbers.
  // The interpreter and compiled code check these before the op runs.
  std::function<std::vector<Assert>(const OpCall&)> preconditions = nullptr;

  // Its kernel takes the other operands and then the first, which it changes
  // into the result. That needs no copy where nothing else holds the operand.
  bool updates = false;
  // Its last operand holds subscripts, so a call can fail on its data.
  bool takes_subscripts = false;
  // It is a reduction that reads each element once, so computing its operand
  // on the way repeats no work.
  bool reads_once = false;
  // It is not elementwise, but broadcasts its operand as those ops do.
  bool broadcasts = false;
  // Gives nothing for a call that does more than insert its operands.
  std::function<std::optional<Insertions>(const OpCall&)> insertions = nullptr;
};

inline std::optional<Insertions> InsertionsOf(const Call& call) {
  return call.op()->insertions ? call.op()->insertions(OpCall(call))
                               : std::nullopt;
}

// The op's preconditions that are not known to hold, at the call's place.
std::vector<Assert> PreconditionsOf(const OpCall& call);

// Call it in a static initialiser. The names must be new. Returns true.
bool RegisterOps(std::vector<OpDefinition> definitions);
// Null if there is none.
const OpDefinition* FindOp(std::string_view name);
// Sorted by name.
std::vector<const OpDefinition*> AllOps();

// `expr` as a call of the op `name`, or null.
inline const Call* AsCallOf(const Expr& expr, std::string_view name) {
  const auto* call = expr.TryAs<Call>();
  return call != nullptr && call->op() != nullptr && call->op()->name == name
             ? call
             : nullptr;
}

}  // namespace weft

#endif  // WEFT_IR_OP_H_
