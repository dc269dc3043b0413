// Writes one function of OpenCL C from structured statements. Its methods are
// in the files write_*.cc.

#ifndef WEFT_BACKENDS_OPENCL_FUNCTION_WRITER_H_
#define WEFT_BACKENDS_OPENCL_FUNCTION_WRITER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "analysis/facts.h"
#include "backends/opencl/barriers.h"
#include "backends/opencl/parameters.h"
#include "backends/opencl/source.h"
#include "backends/opencl/stages.h"
#include "backends/opencl/term_builder.h"
#include "ir/module.h"
#include "ir/nodes.h"
#include "ir/substitute.h"

namespace weft::opencl {

// A scalar, a vector or a tuple, in order. A part is a native vector if its
// type is a sized integer, `f32` or `f64` with an even number of lanes, and
// otherwise one lane.
using Parts = std::vector<Text>;

// The type of each part.
struct PartType {
  DType dtype;
  int width = 1;
};
std::vector<PartType> PartTypesOf(const Type& type);

// The widest native vector that divides so many lanes.
int NativeWidth(int lanes);
// The bytes that an offset in elements is proved to keep of `alignment`.
int64_t AlignmentAt(const Facts& facts, int64_t alignment, const Expr& offset,
                    DType dtype);
// One lane of a native vector.
Text LaneOf(const Text& vector, int lane);

// The kernels that other kernels call, each written once.
struct Callees {
  const Module& module;
  // Empty while one is being written.
  std::map<std::string, std::string> names = {};
};

class FunctionWriter {
 public:
  FunctionWriter(Source& source, Callees& callees, const Function& kernel);

  // Each writer is used for one of these two.
  //
  // Gives the text of a `__kernel`. With `may_assume`, it indexes in 32 bits
  // and takes its tensors for aligned, and the stage says what the host must
  // check.
  std::pair<Stage, std::string> WriteStage(const std::string& name,
                                           const StagePlan& plan,
                                           bool may_assume);
  // Adds a function to the source.
  void WriteCallee(const std::string& name);

 private:
  struct Buffer {
    std::string name;
    std::string space;  // An address space, and `const` if it is read-only.
    Var root;
    // Empty if it surely has its elements.
    std::string is_present = {};
    // Its first subscript is always the work-item's number, and is left out.
    bool is_one_row = false;
    // Its start is a multiple of this many bytes.
    int64_t alignment = 1;
  };
  // Where the lanes of a load or a store are.
  struct Access {
    Buffer buffer;
    DType dtype;
    // If the lanes are consecutive, only the first is listed.
    std::vector<Text> offsets;
    // The first lane is at a multiple of this many bytes.
    int64_t alignment = 1;
  };
  // Which work-items run the statement at hand.
  enum class Runs : uint8_t { kAlone, kAsWholeGroup, kAsItem };

  // write_functions.cc
  std::vector<std::string> BindCalleeParameters();
  // A stage takes a slot when it first uses it.
  void BindScalarSlot(const Var& var);
  Buffer BufferOf(const Expr& expr);
  Signature StageSignature(bool is_guarded);
  void BindGroups(List<Loop> groups);
  void BindIndices(List<Loop> loops, const Text& number, int64_t count);
  std::string FunctionText(const std::string& head,
                           const Signature& signature) const;
  Parts WriteCall(const Call& call);
  void CheckArguments(const Call& call, List<Replacement> bindings);
  void WriteReturn(const Return& exit);

  // write_stmts.cc
  void Line(std::string_view text);
  void Braced(std::string_view head, absl::FunctionRef<void()> inside);
  // The lines that `write` adds, one level deeper, in place of adding them.
  std::string Captured(absl::FunctionRef<void()> write);
  std::string NewName(std::string_view like) {
    return Identifier(like, names_++);
  }
  std::string Declare(const std::string& type, std::string_view like,
                      const std::string& value, bool is_constant = true);
  // The message shows a value between each two pieces.
  void Require(const Text& condition, std::vector<std::string> pieces,
               const Parts& values = {});
  void Write(const Stmt& stmt);
  void WriteRegion(const Stmt& body);
  void WriteStmt(const Stmt& stmt);
  void WriteStmt(const Let& let);
  void WriteStmt(const If& branch);
  void WriteStmt(const For& loop);
  void WriteStmt(const While& loop);
  void WriteStmt(const Cfg& graph);
  void WriteStmt(const Jump& jump);
  void WriteLoop(const Var& var, const Expr& begin, const Expr& end,
                 const Expr& step, absl::FunctionRef<void()> body);
  void WriteItems(const For& loop);

  // write_exprs.cc
  Parts Value(const Expr& expr);
  Text Scalar(const Expr& expr) { return Value(expr).front(); }
  Parts Compute(const Expr& expr);
  Parts Compute(const Unary& unary);
  Parts Compute(const Binary& binary);
  Parts Compute(const Select& select);
  Parts Compute(const Checked& checked);
  Parts Compute(const Ramp& ramp);
  Parts Compute(const Reduce& reduce);
  Parts Lazily(const Expr& condition, const Expr& if_true, const Expr& if_false,
               const Type& type);
  // The same value, each part in a variable or a literal.
  Parts Named(const Type& type, Parts parts, std::string_view like = "t");
  // `expr`, evaluated now, as an expression that can be repeated.
  Expr Pinned(const Expr& expr);
  // Between the parts of a vector and its lanes. A scalar is repeated.
  Parts LanesOf(const Expr& expr, int lanes);
  Parts FromLanes(const Type& type, const Parts& lanes);
  // Variables that can be assigned, and a simultaneous assignment to them.
  Parts NewVariables(const Type& type, std::string_view like,
                     const Parts& initial = {});
  void Assign(const Parts& variables, const Parts& values);

  // write_indices.cc
  Parts ComputeIndices(const Binary& binary);
  Text ComputeIndex(const Binary& binary);
  std::vector<Expr> ScalarsOf(const Expr& vector);
  // Null if the plain operator is the best there is.
  std::optional<Text> Divide(const Binary& division, const Text& x,
                             const Text& y, bool is_narrow);
  Text Chosen(const Text& condition, const Text& if_true, const Text& if_false);
  Text IndexLiteral(int64_t value);
  bool FitsInt(const Expr& index) const;
  // The term of an `index` that the host can compute.
  std::optional<TermId> ExactTerm(const Expr& index);
  std::optional<TermId> ExactTerm(const Expr& index, int& budget);
  // Whether the term is sure to fit an `int`, or the launch will check it.
  bool AssumeFits(TermId term);
  // `term`, or the constant range of `index` if that serves as well.
  TermId Simplest(const Expr& index, std::optional<TermId> term);
  // A parameter of the form kInt or kReciprocal.
  Text FromHost(Argument::Form form, TermId term, std::string_view like);

  // write_buffers.cc
  void WriteStmt(const Alloc& alloc);
  void WriteStmt(const View& view);
  void WriteStmt(const Store& store);
  Parts Compute(const Load& load);
  Access Locate(const Expr& buffer, List<Expr> indices, int lanes);
  // Evaluates the predicate, which may be null, for each lane.
  Parts MaskOf(const Access& access, const Expr& predicate, int lanes);
  Text Element(const Access& access, int lane);
  // The stored vector from that lane on as a variable, if it can be one.
  std::optional<Text> VectorAt(const Access& access, int lane, int width);
  Text LoadVector(const Access& access, int lane, int width);
  void StoreVector(const Access& access, int lane, int width,
                   const Text& value);
  std::string PointerType(const Buffer& buffer, DType dtype);
  // -1 if a dimension is negative. It exceeds the limit of a tensor if the
  // nonzero dimensions do.
  Text CheckedCount(const Var& buffer);
  std::string PlaceOnHeap(const Alloc& alloc, const std::string& is_present);

  Source& source_;
  Callees& callees_;
  const Function& kernel_;
  // Then a load is named at once, since a call may change what it reads.
  const bool has_calls_;
  Facts facts_;
  absl::flat_hash_map<Expr, Parts> values_;
  absl::flat_hash_map<Expr, Buffer> buffers_;
  // The lets of subscripts that are ramps, so that their accesses stay whole.
  absl::flat_hash_map<Expr, Expr> ramps_;

  std::string body_;
  int depth_ = 1;
  size_t names_ = 0;
  int64_t nodes_ = 0;
  // Local memory is declared at the top of the function.
  std::string top_;
  // The variables of a `cfg`'s blocks are declared before it, at this depth.
  std::string* hoisted_ = nullptr;
  int hoisted_depth_ = 0;
  struct Target {
    std::string selector;
    size_t number;
    const BasicBlock* block;
  };
  absl::flat_hash_map<Expr, Target> targets_;

  // Null in a function that is called.
  const StagePlan* plan_ = nullptr;
  Stage stage_;
  bool may_assume_ = false;
  absl::flat_hash_map<Expr, int32_t> slots_;
  TermBuilder terms_;
  Parameters parameters_;
  std::map<std::pair<Argument::Form, TermId>, std::string> from_host_;
  Barriers barriers_;
  // Whether work-items pass values to each other in global memory.
  bool has_global_barrier_ = false;
  Runs runs_ = Runs::kAlone;
  // How code goes on after an error, and whether it ever has to.
  std::string leave_;
  bool leaves_ = false;
  bool uses_heap_ = false;
  bool shares_heap_ = false;
};

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_FUNCTION_WRITER_H_
