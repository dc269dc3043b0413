// Round trips of random kernels that are built as a pass might build them: with
// clashing names, shared nodes, and variables that are defined several times.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <random>
#include <vector>

#include "ir/text/round_trip_testing.h"
#include "ir/walk.h"

namespace weft {
namespace {

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  Module NewModule() {
    const Var size = NewVar(IndexType());
    buffer_ = NewVar(TensorType(NewType().dtype(), {size}), VarKind::kMutable);
    in_scope_ = {size};
    const Type result = NewType();
    const Stmt body = Sequence({NewStmt(4), NewStmt(4)});
    return KernelModule({buffer_}, Sequence({body, Return(NewExpr(result, 5))}),
                        result);
  }

 private:
  size_t Below(size_t limit) { return random_() % limit; }

  Type NewType() {
    // The types of bare numbers are where mistakes hide.
    if (Below(2) == 0) {
      return Below(2) == 0 ? IndexType() : ScalarType(DType::kF32);
    }
    return ScalarType(static_cast<DType>(Below(kNumDTypes)));
  }

  Var NewVar(Type type, VarKind kind = VarKind::kPlain) {
    constexpr std::array kNames = {"x", "x_1", "x_2",  "let",   "f32",  "min",
                                   "",  "é 1", "step", "where", "init", "type"};
    return {kNames[Below(kNames.size())], std::move(type), kind};
  }

  // A variable to define: a new one, or one whose scope has ended.
  Var NextDefined(const Type& type) {
    if (retired_.empty() || retired_.back().type() != type) return NewVar(type);
    Var var = retired_.back();
    retired_.pop_back();
    return var;
  }

  template <class F>
  auto InScopeOf(const Var& var, F build) {
    const size_t mark = in_scope_.size();
    in_scope_.push_back(var);
    auto result = build();
    if (Below(2) == 0) retired_.push_back(var);
    in_scope_.resize(mark);
    return result;
  }

  Expr NewNumber(DType dtype) {
    const uint64_t bits = Below(2) == 0 ? random_() : Below(5) - 2;
    if (!IsFloat(dtype)) return IntConst(dtype, static_cast<int64_t>(bits));
    return FloatConst(dtype, Below(2) == 0
                                 ? std::bit_cast<double>(bits)
                                 : static_cast<int32_t>(bits) / 1024.0);
  }

  Expr NewExpr(const Type& type, int depth) {
    const Expr& known = in_scope_[Below(in_scope_.size())];
    if (known.type() == type && Below(2) == 0) return known;
    if (depth == 0 && type.lanes() == 1) return NewNumber(type.dtype());
    Expr expr = type.lanes() > 1 ? NewVector(type, std::max(depth - 1, 0))
                                 : NewScalar(type, depth - 1);
    // A node that defines variables could be reused inside their scope.
    if (!Contains<Definition>(expr)) in_scope_.push_back(expr);
    return expr;
  }

  Expr NewVector(const Type& type, int depth) {
    const ScalarType element(type.dtype());
    const Expr a = NewExpr(element, depth);
    if (depth == 0) return Broadcast(a, type.lanes());
    if (IsInteger(type.dtype()) && Below(2) == 0) {
      return Ramp(a, NewExpr(element, depth), type.lanes());
    }
    return Binary(BinaryOp::kMin, Broadcast(a, type.lanes()),
                  NewExpr(type, depth));
  }

  Expr NewScalar(const Type& type, int depth) {
    const auto another = [&] { return NewExpr(type, depth); };
    const auto condition = [&] { return NewExpr(BoolType(), depth); };
    switch (Below(12)) {
      case 0:
        return Cast(type.dtype(), NewExpr(NewType(), depth));
      case 1:
        return Select{condition(), another(), another()};
      case 2:
        return Conditional{condition(), another(), another()};
      case 3: {
        const Expr value = NewExpr(NewType(), depth);
        const Var var = NextDefined(value.type());
        return Block(Below(4) == 0
                         ? Sequence({Let(var, value), Evaluate(value)})
                         : Let(var, value),
                     InScopeOf(var, another));
      }
      case 4:
        return TupleItem(Tuple({NewExpr(NewType(), depth), another()}), 1);
      case 5:
        return Shuffle({NewExpr(ScalarType(type.dtype(), 4), depth), another()},
                       Shape::Of({4}));
      case 6: {
        const Expr init = another();
        const Expr end = NewExpr(IndexType(), depth);
        const Var var = NextDefined(IndexType());
        const Var a = NewVar(type);
        const Var b = NewVar(type);
        return Reduce(
            init, Combiner({a, b}, Binary(BinaryOp::kMax, Below(2) ? a : b, b)),
            {Axis(var, Index(0), end)}, InScopeOf(var, another));
      }
      case 7:
        if (type.dtype() != buffer_.dtype()) return Block(Nop(), another());
        return Load{buffer_, {NewExpr(IndexType(), depth)}, condition()};
      default:
        return NewOperation(type, depth);
    }
  }

  Expr NewOperation(const Type& type, int depth) {
    const auto another = [&] { return NewExpr(type, depth); };
    const bool is_unary = Below(4) == 0;
    if (type.dtype() != DType::kBool) {
      const bool is_float = IsFloat(type.dtype());
      if (is_unary) {
        return Unary(static_cast<UnaryOp>(1 + Below(is_float ? 14 : 2)),
                     another());
      }
      return Binary{static_cast<BinaryOp>(Below(is_float ? 5 : 10)), another(),
                    another()};
    }
    if (is_unary) return Unary(UnaryOp::kNot, another());
    if (Below(2) == 0) {
      return Logical{static_cast<LogicalOp>(Below(2)), another(), another()};
    }
    const Type compared = NewType();
    return Compare{static_cast<CompareOp>(Below(6)), NewExpr(compared, depth),
                   NewExpr(compared, depth)};
  }

  Stmt NewStmt(int depth) {
    const auto another = [&] { return NewStmt(depth - 1); };
    const auto index = [&] { return NewExpr(IndexType(), 2); };
    switch (depth == 0 ? Below(2) : Below(8)) {
      case 0:
        return Store{
            buffer_, {index()}, NewExpr(ScalarType(buffer_.dtype()), 4)};
      case 1:
        return Evaluate(NewExpr(NewType(), 4));
      case 2:
        return If{NewExpr(BoolType(), 2), another(), another()};
      case 3: {
        const Stmt shared = another();
        return Sequence({shared, another(), shared});
      }
      case 4: {
        const Expr value = NewExpr(NewType(), 3);
        const Var var = NextDefined(value.type());
        return Scope(Sequence({Let(var, value), InScopeOf(var, another)}));
      }
      case 5: {
        const Expr init = NewExpr(NewType(), 2);
        const Var var = NextDefined(init.type());
        return InScopeOf(var, [&] {
          return While{var, init, NewExpr(BoolType(), 2),
                       NewExpr(var.type(), 2), another()};
        });
      }
      default: {
        // Two loops over one variable, with one body.
        const std::array bounds = {index(), index(), index()};
        const Var var = NextDefined(IndexType());
        const Stmt body = InScopeOf(var, another);
        return Sequence({For(var, bounds[0], bounds[1], bounds[2], body,
                             static_cast<ForKind>(Below(10))),
                         For(var, bounds[1], body)});
      }
    }
  }

  std::mt19937_64 random_;
  Var buffer_;
  // Variables, and expressions that mention no others.
  std::vector<Expr> in_scope_;
  std::vector<Var> retired_;
};

TEST(RandomModuleTest, PrintsAndParsesBackEqual) {
  int with_labels = 0;
  for (uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    with_labels += ExpectRoundTrip(Generator(seed).NewModule()).find("#1") !=
                   std::string::npos;
  }
  EXPECT_GT(with_labels, 100);
}

}  // namespace
}  // namespace weft
