// The parser's state. It descends recursively, and its methods are split by
// subject: parser.cc has modules and functions, reader.cc tokens and names,
// recovery.cc what follows an error, and read_*.cc the rest. Errors are thrown,
// as ParseError.

#ifndef WEFT_IR_TEXT_READ_READER_H_
#define WEFT_IR_TEXT_READ_READER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "ir/module.h"
#include "ir/stack.h"
#include "ir/text/read/bare_numbers.h"
#include "ir/text/read/lexer.h"
#include "ir/text/read/name_table.h"
#include "ir/text/read/parse_error.h"

namespace weft::text {

class Reader {
 public:
  Reader(const SourceText& source, Faults& faults)
      : source_(source),
        faults_(faults),
        lexer_(source, faults, source.text.data()) {}

  // The result is of no use if `faults` then lists an error.
  Module ReadModule();

 private:
  using Exprs = absl::InlinedVector<Expr, 4>;
  // Collects the symbols that a type defines. Null where it may define none.
  using Symbols = std::vector<Var>*;

  struct Arguments {
    absl::InlinedVector<MaybeBare, 4> operands;
    Attributes attributes;
  };
  struct Head {
    Level level;
    Purity purity;
  };
  // A jump, whose numbers get their types once its target has been read.
  struct OpenJump {
    Token target;
    Arguments arguments;
  };
  struct OpenBlock {
    Var label;
    std::vector<Var> params;
    std::vector<Stmt> stmts;
    Span exit_span;
    Expr condition;
    std::vector<OpenJump> jumps;
  };
  // The state at the start of a statement or a declaration.
  struct Checkpoint {
    const char* at;
    size_t depth;
    size_t names;
    size_t chain;
    Type returned;
    Level level;
    bool in_pattern;
  };

  // reader.cc
  void Rewind();
  bool At(TokenKind kind) const { return token_.kind == kind; }
  // The keyword here, unless a variable hides it.
  Keyword KeywordHere() const;
  Token Take() {
    const Token taken = std::exchange(token_, next_);
    lexer_.Next(next_);
    return taken;
  }
  bool Accept(TokenKind kind) {
    if (!At(kind)) return false;
    Take();
    return true;
  }
  bool Accept(std::string_view word);
  Token Expect(TokenKind kind, std::string_view what) {
    if (!At(kind)) FailExpecting(what);
    return Take();
  }
  void Expect(std::string_view word);
  uint64_t TakeIndex();
  Token ExpectNewName();
  const Var& Lookup(const Token& name) const;
  Var ReadVariable();
  static Var NewVariable(const Token& name, Type type,
                         VarKind kind = VarKind::kPlain);
  void Define(const Token& name, const Var& var);
  Node ReadLabelUse();
  void DefineLabel(const Token& label, Node node, bool is_body = false);
  [[noreturn]] void FailExpecting(std::string_view what) const;
  [[noreturn]] void FailUnknown(std::string_view what, const Token& name,
                                List<std::string_view> known) const;

  // recovery.cc
  // Calls `read` for a statement or a declaration. If that fails, lists the
  // error, skips to the end of the line, and returns false.
  template <class F>
  bool Recovering(F read) {
    const Checkpoint start = {
        token_.text.data(), Depth(), names_.Mark(), chain_,
        returned_,          level_,  in_pattern_};
    try {
      read();
      return true;
    } catch (const ParseError& error) {
      Recover(start, error.status);
      return false;
    }
  }
  void Recover(const Checkpoint& start, const absl::Status& error);
  // The number of brackets that are open before the current token.
  size_t Depth() const;
  void SkipLine(size_t depth);
  bool DoubtNames(const Checkpoint& start);
  void DoubtGlobal(const Token& name);
  // Fails with no message if skipped text may have defined `name`.
  void FailIfInDoubt(const Token& name) const;
  const Var* FindVariable(const Token& name) const {
    const Var* const var = names_.Find(name.text);
    if (var != nullptr && *var == unreadable_) throw ParseError();
    return var;
  }

  // parser.cc
  bool AtDeclaration() const;
  void ReadDefinitionInto(Module& module);
  void Survey();
  void ReadDeclaration();
  void DeclareGlobal(const Token& name, Expr global);
  Expr ReadGlobal();
  Head ReadHead();
  FunctionType ReadSignature(Head head);
  Function ReadFunction(Head head, std::optional<Token> self, Span span);
  Expr ReadClosure();

  // read_affine.cc
  bool AtAffineMap() const {
    return token_.text == "map" || token_.text == "set";
  }
  std::pair<Token, Function> ReadAffineMap();
  // The results of a call of a map, or else `value` alone.
  Exprs Spread(Expr value);

  // read_types.cc
  Type ReadType(Symbols symbols = nullptr);
  Type ReadNamedType(Symbols symbols);
  Type ReadParenthesizedType(Symbols symbols);
  Type ReadDimensions(const Token& name, std::optional<DType> dtype,
                      Symbols symbols);
  Expr ReadDimension(Symbols symbols);
  static ScalarType ScalarTypeNamed(const Token& name);
  Var ReadTypeOf(const Token& name, VarKind kind, Symbols symbols = nullptr);
  Var ReadDefinition();

  // read_exprs.cc
  Expr ReadExpr(const Type& wanted = Type());
  MaybeBare ReadOperand(Precedence least = Precedence::kOr);
  MaybeBare ApplyInfix(const Token& op, MaybeBare lhs, MaybeBare rhs);
  MaybeBare ReadPrefixed();
  MaybeBare ReadSuffix(MaybeBare base, Span start);
  MaybeBare ReadPrimary();
  MaybeBare ReadWord();
  bool AtNumber() const;
  Literal ReadLiteral();
  MaybeBare ReadParenthesized();
  MaybeBare ReadTuple(MaybeBare first, Span span);
  Expr ReadLabelled();
  Exprs ReadIndexList();
  Expr ReadShape();
  Load ReadLoad(Expr buffer, Span span);
  MaybeBare ReadConditional();
  MaybeBare ReadBracedValue(bool always_block);

  // read_calls.cc
  Arguments ReadArguments();
  Attributes ReadAttributes();
  Exprs SettleArguments(Arguments& arguments, List<Var> params);
  Expr ReadCall(Expr callee, Span span);
  Expr CallOp(const Token& name, Arguments arguments);
  MaybeBare ReadNamedCall();
  MaybeBare ApplyOperator(Kind kind, uint16_t tag, Span span,
                          Arguments arguments);
  Expr ReadCast();
  MaybeBare ReadSelect();
  MaybeBare ReadVector();
  Expr ReadShuffle();
  Expr ReadChecked();
  Expr ReadReduce();
  Axis ReadAxis();
  Combiner ReadCombiner(const Type& running);

  // read_constants.cc
  TensorType ReadStaticType();
  Expr ReadInlineConstant();
  void ReadElements(DType dtype, List<int64_t> shape, std::vector<Scalar>& out);
  void ReadConstantDefinition();
  Expr ReadConstantUse();

  // read_stmts.cc
  void OpenBraces();
  void SkipSeparators();
  bool AtStatementEnd() const;
  void EndStatement();
  void NextStatement();
  static Stmt SequenceAt(List<Stmt> stmts, Span span);
  Stmt ReadBraces(VarKind bound = VarKind::kPlain);
  Stmt ReadScope();
  bool AtStatement() const;
  Stmt ReadStatement(VarKind bound = VarKind::kPlain);
  Stmt ReadAnyStatement(VarKind bound);
  Stmt ReadStore(MaybeBare target);
  Stmt ReadLabelledStatement();
  std::pair<Var, Expr> ReadBinding(VarKind kind);
  Stmt ReadLet(VarKind kind);
  Stmt ReadMatchCast(VarKind kind);
  Stmt ReadDataflow();
  Stmt ReadAssert();
  Stmt ReadIf();
  Stmt ReadFor();
  Stmt ReadGeneralFor();
  Stmt ReadAnnotate();
  Stmt ReadAlloc();
  Stmt ReadRealize();
  Stmt ReadView();
  Stmt ReadPrefetch();

  // read_cfg.cc
  Stmt ReadCfg();
  OpenBlock ReadBasicBlock(const Token& name);
  OpenJump ReadJump();

  // read_generic.cc
  Kind KindNamed(const Token& name) const;
  Node ReadGeneric();
  template <class T>
  T ReadGenericAs(std::string_view what) {
    if (InfoOf(KindNamed(next_)).category != T::kCategory) {
      Fail(next_.span, "expected ", what, ", which ", next_.text, " is not");
    }
    return ReadGeneric().As<T>();
  }
  std::vector<Node> ReadSlots(const KindInfo& info);
  Node ReadChild(const Slot& slot);
  Node ReadAnyChild(Role role);

  // Reads items up to and with `closer`. A last comma is optional.
  template <class F>
  void ReadList(TokenKind closer, F read_item) {
    while (!Accept(closer)) {
      read_item();
      if (!At(closer) && !Accept(TokenKind::kComma)) FailInList(closer);
    }
  }
  [[noreturn]] void FailInList(TokenKind closer) const;

  // For recursion that opens no bracket, and so escapes the lexer's limit.
  template <class F>
  auto Chained(F read) {
    if (++chain_ > kMaxNesting) {
      Fail(token_.span, "nested too deeply: the limit is ", kMaxNesting);
    }
    auto result = WithStack(read);
    --chain_;
    return result;
  }

  const SourceText& source_;
  Faults& faults_;
  Lexer lexer_;
  Token token_;
  Token next_;
  size_t chain_ = 0;

  // What `Survey` finds.
  absl::flat_hash_map<std::string, Expr> globals_;
  absl::flat_hash_map<std::string, Constant> constants_;
  absl::flat_hash_set<std::string> maps_;
  // Where an `if` or a `{` starts the last item in braces.
  absl::flat_hash_set<const char*> last_items_;

  NameTable names_;
  BareNumbers numbers_;
  absl::flat_hash_map<std::string_view, Node> labels_;
  Level level_ = Level::kGraph;
  Type returned_;
  bool in_pattern_ = false;  // In a type that may define symbols.
  // The variables that dataflow variables hide until their block ends.
  std::vector<std::pair<std::string_view, Var>> hidden_by_dataflow_;

  // Where the declarations start that the survey could not read.
  absl::flat_hash_set<const char*> broken_declarations_;
  // Names that skipped text may have defined: in the module, and in the current
  // function.
  absl::flat_hash_set<std::string_view> doubtful_globals_;
  absl::flat_hash_set<std::string_view> doubtful_locals_;
  // What a name stands for if its definition has an error.
  Var unreadable_;
  size_t recoveries_ = 0;
  size_t bytes_read_again_ = 0;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_READER_H_
