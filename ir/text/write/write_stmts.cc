// Prints statements.

#include <algorithm>

#include "ir/text/write/writer.h"

namespace weft::text {
namespace {

// Deeper lines are indented no further, which keeps the text's size linear.
constexpr size_t kMaxIndentLevels = 24;

// Whether the parser is sure to give `var` its type without being told. It
// infers a call's type anew, and might then write the dimensions another way.
bool TypeIsEvident(const Var& var, const Expr& value) {
  if (!value) return false;
  const Type& type = var.type();
  if (type.Is<ScalarType>() && type == value.type()) return true;
  const bool is_plain =
      type.Is<ScalarType>() ||
      (type.Is<OpaqueType>() && !IsOpaque(type, Opaque::kObject));
  return (is_plain || value.Is<Function>()) &&
         StructuralEqual(type, value.type());
}

bool IsOutput(const Var& var, VarKind implied) {
  return implied == VarKind::kDataflow && var.var_kind() == VarKind::kPlain;
}

}  // namespace

void Writer::NewLine() {
  out_ += '\n';
  out_.append(2 * std::min(depth_, kMaxIndentLevels), ' ');
}

// `implied` is the kind of variable that a `let` among them defines.
void Writer::WriteLines(const Stmt& body, VarKind implied) {
  names_.Reserve(StatementsOf(body).size());
  for (const Stmt& stmt : StatementsOf(body)) {
    NewLine();
    WriteStmt(stmt, implied);
  }
}

void Writer::WriteBraces(const Stmt& body, VarKind implied) {
  if (IsNop(body)) return Write("{}");
  // Statements that define variables can be shared only as a whole body.
  const bool is_shareable = body.info().exports && implied == VarKind::kPlain;
  if (const size_t label = is_shareable ? shared_.LabelOf(body) : 0) {
    nodes_written_ += SharedNodes::kMaxUnlabelledSize;
    return Write(absl::StrCat("{ #", label, " }"));
  }
  Write("{");
  const size_t begin = out_.size();
  const size_t nodes_before = nodes_written_;
  ++depth_;
  WriteLines(body, implied);
  --depth_;
  if (is_shareable) {
    RememberIfLarge(body, nodes_before, begin, SharedNodes::Form::kBody);
  }
  NewLine();
  Write("}");
}

void Writer::WriteScope(const Stmt& body) {
  const size_t outer = names_.Mark();
  WriteBraces(body);
  names_.Restore(outer);
}

void Writer::WriteStmt(const Stmt& stmt, VarKind implied) {
  if (!stmt) return Write("?");
  if (stmt.info().exports || stmt.Is<Jump>() || stmt.Is<Branch>()) {
    ++nodes_written_;
    return WithStack([&] { WriteStmtInFull(stmt, implied); });
  }
  WriteOnce(stmt, false, [&] { WriteStmtInFull(stmt, implied); });
}

void Writer::WriteStmtInFull(const Stmt& stmt, VarKind implied) {
  switch (stmt.kind()) {
    case Kind::kScope:
      return WriteScope(stmt.As<Scope>().body());
    case Kind::kLet: {
      const auto& let = stmt.As<Let>();
      const bool is_output = IsOutput(let.var(), implied);
      Write(is_output ? "output " : "let ");
      return WriteBinding(let.var(), let.value(),
                          is_output ? VarKind::kPlain : implied);
    }
    case Kind::kMatchCast:
      return WriteMatchCast(stmt.As<MatchCast>(), implied);
    case Kind::kDataflow:
      Write("dataflow ");
      return WriteBraces(stmt.As<Dataflow>().body(), VarKind::kDataflow);
    case Kind::kEvaluate: {
      // Alone, these would read as statements.
      const Expr& value = stmt.As<Evaluate>().value();
      return WriteExpr(value, std::nullopt, Precedence::kOr);
    }
    case Kind::kAssert:
      Write("assert ");
      WriteExpr(stmt.As<Assert>().condition());
      Write(", ");
      return WriteExpr(stmt.As<Assert>().message());
    case Kind::kReturn:
      if (!stmt.As<Return>().value()) return Write("return");
      Write("return ");
      return WriteExpr(stmt.As<Return>().value(), returned_);
    case Kind::kIf:
      return WriteIf(stmt.As<If>());
    case Kind::kFor:
      return WriteFor(stmt.As<For>());
    case Kind::kWhile:
      return WriteWhile(stmt.As<While>());
    case Kind::kAnnotate:
      Write("with(");
      WriteAttributes(stmt.As<Annotate>().attributes());
      Write(") ");
      return WriteScope(stmt.As<Annotate>().body());
    case Kind::kAlloc: {
      const auto& alloc = stmt.As<Alloc>();
      WriteBuffer("alloc ", alloc.buffer());
      if (alloc.condition()) {
        Write(" if ");
        WriteExpr(alloc.condition(), std::nullopt, Precedence::kOr);
      }
      if (!alloc.allocator()) return;
      Write(" using ");
      return WriteExpr(alloc.allocator());
    }
    case Kind::kRealize:
      WriteBuffer("realize ", stmt.As<Realize>().buffer());
      Write(" at ");
      return WriteDims(stmt.As<Realize>().origins());
    case Kind::kView: {
      const auto& view = stmt.As<View>();
      WriteBuffer("view ", view.buffer());
      Write(" = ");
      WriteName(view.source());
      Write(" at ");
      return WriteExpr(view.offset(), DType::kIndex);
    }
    case Kind::kFree:
      Write("free ");
      return WriteName(stmt.As<Free>().buffer());
    case Kind::kStore: {
      const auto& store = stmt.As<Store>();
      WriteName(store.buffer());
      WriteSubscripts(store.indices(), store.predicate());
      Write(" = ");
      return WriteExpr(store.value(), store.buffer().dtype());
    }
    case Kind::kPrefetch:
      Write("prefetch ");
      WriteName(stmt.As<Prefetch>().buffer());
      return WriteDims(stmt.As<Prefetch>().indices());
    case Kind::kCfg:
      return WriteCfg(stmt.As<Cfg>());
    case Kind::kJump:
      Write("goto ");
      return WriteJump(stmt.As<Jump>());
    case Kind::kBranch:
      Write("branch ");
      WriteExpr(stmt.As<Branch>().condition());
      Write(", ");
      WriteJump(stmt.As<Branch>().if_true());
      Write(", ");
      return WriteJump(stmt.As<Branch>().if_false());
    default:
      return WriteGeneric(stmt);
  }
}

void Writer::WriteBinding(const Var& var, const Expr& value, VarKind implied) {
  names_.Define(var);
  const bool is_evident =
      var.var_kind() == implied && TypeIsEvident(var, value);
  is_evident ? WriteName(var) : WriteTypedName(var, implied);
  Write(" = ");
  WriteExpr(value, is_evident ? std::nullopt : BareTypeOf(var.type()));
}

void Writer::WriteMatchCast(const MatchCast& cast, VarKind implied) {
  names_.Define(cast.var());
  for (const Var& symbol : cast.symbols()) names_.Define(symbol);
  Write(IsOutput(cast.var(), implied) ? "output match_cast " : "match_cast ");
  WriteTypedName(cast.var(), implied);
  Write(" = ");
  WriteExpr(cast.value());
}

void Writer::WriteIf(const If& branch) {
  Write("if ");
  WriteExpr(branch.condition(), std::nullopt, Precedence::kOr);
  Write(" ");
  WriteScope(branch.then_body());
  if (IsNop(branch.else_body())) return;
  Write(" else ");
  if (branch.else_body().Is<If>()) return WriteStmt(branch.else_body());
  WriteScope(branch.else_body());
}

void Writer::WriteFor(const For& loop) {
  const size_t outer = names_.Mark();
  names_.Define(loop.var());
  Write("for ");
  WriteName(loop.var());
  Write(" in ");
  WriteExpr(loop.begin(), DType::kIndex, Precedence::kOr);
  Write("..");
  WriteExpr(loop.end(), DType::kIndex, Precedence::kOr);
  if (AsInt(loop.step()) != 1 || loop.step().dtype() != DType::kIndex) {
    Write(" step ");
    WriteExpr(loop.step(), DType::kIndex, Precedence::kOr);
  }
  if (loop.for_kind() != ForKind::kSerial) {
    Write(" ");
    Write(kForKindNames[loop.tag()]);
  }
  Write(" ");
  WriteBraces(loop.body());
  names_.Restore(outer);
}

void Writer::WriteWhile(const While& loop) {
  const size_t outer = names_.Mark();
  if (loop.var()) {
    Write("for ");
    WriteBinding(loop.var(), loop.init(), VarKind::kPlain);
    Write("; ");
    WriteExpr(loop.condition());
    Write("; ");
    WriteExpr(loop.next(), BareTypeOf(loop.var().type()), Precedence::kOr);
  } else {
    Write("while ");
    WriteExpr(loop.condition(), std::nullopt, Precedence::kOr);
  }
  Write(" ");
  WriteBraces(loop.body());
  names_.Restore(outer);
}

void Writer::WriteBuffer(std::string_view keyword, const Var& buffer) {
  names_.Define(buffer);
  Write(keyword);
  WriteTypedName(buffer, VarKind::kMutable);
}

void Writer::WriteCfg(const Cfg& cfg) {
  const size_t outer = names_.Mark();
  for (const Var& label : cfg.labels().vars()) names_.Define(label);
  Write("cfg {");
  ++depth_;
  for (const BasicBlock& block : cfg.blocks()) {
    NewLine();
    WriteName(block.label());
    if (!block.params().empty()) {
      Write("(");
      WriteList(block.params(), [&](const Var& param) {
        names_.Define(param);
        WriteTypedName(param);
      });
      Write(")");
    }
    Write(":");
    ++depth_;
    WriteLines(block.body());
    --depth_;
  }
  --depth_;
  NewLine();
  Write("}");
  names_.Restore(outer);
}

void Writer::WriteJump(const Jump& jump) {
  WriteName(jump.label());
  if (jump.args().empty()) return;
  Write("(");
  WriteExprs(jump.args());
  Write(")");
}

}  // namespace weft::text
