// The printer's state. Its methods are split by subject: printer.cc has modules
// and functions, and write_*.cc the rest.

#ifndef WEFT_IR_TEXT_WRITE_WRITER_H_
#define WEFT_IR_TEXT_WRITE_WRITER_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/algebra/affine_map.h"
#include "ir/module.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/text/printer.h"
#include "ir/text/spelling.h"
#include "ir/text/write/shared_nodes.h"
#include "ir/text/write/unique_names.h"

namespace weft::text {

// The dtype that a bare number would take at some place; if none, `index` or
// `f32`. Only constants rely on it. Any other node's text has the same type
// wherever it stands, since a label may carry it elsewhere.
using BareType = std::optional<DType>;
// No number is a bool, so this makes every number state its type.
inline constexpr BareType kNeverBare = DType::kBool;

inline BareType BareTypeOf(const Type& type) {
  return type.Is<ScalarType>() ? BareType(type.dtype()) : std::nullopt;
}

class Writer {
 public:
  explicit Writer(const PrintOptions& options) : options_(options) {}

  std::string ModuleText(const Module& module);
  std::string NodeText(const Node& node);

 private:
  // An infix operator whose left operand is being written.
  struct OpenOperator {
    const Binary* binary;
    size_t begin = 0;
    size_t nodes_before = 0;
    BareType rhs_bare = std::nullopt;
    bool in_parentheses = false;
  };

  // printer.cc
  void WriteFunction(const Function& function, std::string_view global = "");
  void WriteAffineMap(const AffineMap& map, std::string_view global);
  void WriteLevel(const FunctionType& signature);
  void WriteSignature(const FunctionType& signature);
  void WriteAttributes(const Attributes& attributes);
  void WriteExtern(const Extern& external);
  void WriteConstant(const Constant& constant);
  void WriteExternDeclarations();
  void WriteConstantDefinitions();
  void WriteGeneric(const Node& node);
  void WriteGenericChild(const Node& child, Role role);
  void FinishDeclaration();
  bool MayRepeat(const Node& node);

  // write_types.cc
  void WriteType(const Type& type);
  void WriteTypeInFull(const Type& type);
  void WriteDims(List<Expr> dims);
  void WriteTypedName(const Var& var, VarKind implied = VarKind::kPlain);

  // write_exprs.cc
  void WriteExpr(const Expr& expr, BareType bare = std::nullopt,
                 Precedence least = Precedence::kBraced);
  void WriteExprInFull(const Expr& expr, BareType bare);
  void WriteExprs(List<Expr> exprs, BareType bare = std::nullopt);
  void WriteNumber(DType dtype, Scalar value, BareType bare);
  void WriteUnary(const Unary& unary, BareType bare);
  void WriteInfix(const Binary& root, BareType bare);
  void WriteBinary(const Binary& binary, BareType bare);
  void WritePair(const Expr& lhs, std::string_view between, const Expr& rhs,
                 BareType bare, Precedence precedence = Precedence::kBraced);
  void WriteConditional(const Conditional& conditional, BareType bare);
  void WriteBlock(const Block& block, BareType bare);
  void WriteBracedValue(const Expr& value, BareType bare);
  void WriteSubscripts(List<Expr> indices, const Expr& predicate);
  void WriteReduce(const Reduce& reduce);
  void WriteCombiner(const Combiner& combiner, const Type& running);
  void WriteCall(const Call& call);
  void WriteTypeValue(const Type& type);

  // write_stmts.cc
  void WriteLines(const Stmt& body, VarKind implied = VarKind::kPlain);
  void WriteBraces(const Stmt& body, VarKind implied = VarKind::kPlain);
  void WriteScope(const Stmt& body);
  void WriteStmt(const Stmt& stmt, VarKind implied = VarKind::kPlain);
  void WriteStmtInFull(const Stmt& stmt, VarKind implied);
  void WriteBinding(const Var& var, const Expr& value, VarKind implied);
  void WriteMatchCast(const MatchCast& cast, VarKind implied);
  void WriteIf(const If& branch);
  void WriteFor(const For& loop);
  void WriteWhile(const While& loop);
  void WriteBuffer(std::string_view keyword, const Var& buffer);
  void WriteCfg(const Cfg& cfg);
  void WriteJump(const Jump& jump);
  void NewLine();

  void Write(std::string_view text) { out_ += text; }
  void WriteName(const Var& var) { names_.AppendSpelling(var, out_); }

  template <class T, class F>
  void WriteList(List<T> items, F write_item) {
    for (size_t i = 0; i < items.size(); ++i) {
      if (i > 0) Write(", ");
      write_item(items[i]);
    }
  }

  // Writes the label of `node` if it has one, and otherwise calls `write`.
  template <class F>
  void WriteOnce(const Node& node, bool in_parentheses, F write) {
    if (const size_t label = shared_.LabelOf(node)) {
      nodes_written_ += SharedNodes::kMaxUnlabelledSize;
      Write("#" + std::to_string(label));
      return;
    }
    if (in_parentheses) Write("(");
    const size_t begin = out_.size();
    const size_t nodes_before = nodes_written_++;
    WithStack(write);
    const bool adds_parentheses =
        !in_parentheses && (node.Is<Expr>() || node.Is<Type>());
    RememberIfLarge(node, nodes_before, begin,
                    adds_parentheses ? SharedNodes::Form::kInParentheses
                                     : SharedNodes::Form::kBare);
    if (in_parentheses) Write(")");
  }

  void RememberIfLarge(const Node& node, size_t nodes_before, size_t begin,
                       SharedNodes::Form form) {
    if (nodes_written_ - nodes_before > SharedNodes::kMaxUnlabelledSize &&
        MayRepeat(node)) {
      shared_.Remember(node, {begin, out_.size(), form});
    }
  }

  const PrintOptions options_;
  std::string out_;
  size_t depth_ = 0;
  size_t nodes_written_ = 0;
  // The function of the module that is being written, if any.
  const Function* outermost_ = nullptr;
  // Whether any node of it could be met twice. That takes a walk, so it is
  // found only when a large node has been written.
  std::optional<bool> has_sharing_ = true;
  SharedNodes shared_;
  UniqueNames names_{shared_};
  BareType returned_;
  std::vector<OpenOperator> open_operators_;

  // Null when a node is printed alone.
  const Module* module_ = nullptr;
  std::vector<Extern> externs_;
  absl::flat_hash_map<Node, std::string, StructuralHasher, StructuralEquality>
      extern_names_;
  absl::flat_hash_set<std::string> taken_extern_names_;
  std::vector<std::pair<Constant, std::string>> constants_;
  absl::flat_hash_set<std::string> taken_constant_names_;
  absl::flat_hash_map<const void*, size_t> constant_numbers_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_WRITE_WRITER_H_
