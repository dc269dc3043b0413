#include "checking/validation/bounded_kernel.h"

#include <functional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "checking/validation/bounded_expr.h"
#include "ir/arithmetic.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/substitute.h"
#include "transforms/loop/primitives/accumulation.h"

namespace weft::validation {
namespace {

FunctionType SignatureWithRadii(const FunctionType& signature,
                                const std::vector<bool>& has_radius) {
  std::vector<Var> params(signature.params().begin(), signature.params().end());
  for (size_t i = 0; i < has_radius.size(); ++i) {
    if (has_radius[i]) params.push_back(RadiusVariable(params[i]));
  }
  const Type& result = signature.result();
  return {Level::kKernel, signature.purity(), signature.symbols(), params,
          IsVoid(result) ? result : TupleType({result, RadiusType(result)})};
}

class KernelBounder {
 public:
  // `made` gets the kernels that are called.
  KernelBounder(const Module& source, Module& made)
      : source_(source), made_(made) {}

  Global Add(std::string_view name, const Function& original,
             const std::vector<bool>& has_radius) && {
    const Function kernel = Instantiate(original).As<Function>();
    const FunctionType signature =
        SignatureWithRadii(kernel.signature(), has_radius);
    size_t next = has_radius.size();
    for (size_t i = 0; i < has_radius.size(); ++i) {
      if (has_radius[i])
        exprs_.SetRadius(kernel.params()[i], signature.params()[next++]);
    }
    // A recursive call finds this, until the body is ready.
    made_.Set(name, Function(signature, Nop()));
    const Stmt body = Region(kernel.body());
    return made_.Set(name, Function(signature, body, kernel.attributes()));
  }

 private:
  Global Callee(const std::string& kernel,
                const std::vector<bool>& has_radius) {
    const std::string name = absl::StrCat(
        kernel, ".",
        absl::StrJoin(has_radius, "", [](std::string* out, bool has) {
          *out += has ? '1' : '0';
        }));
    if (made_.Find(name) != nullptr) return made_.Reference(name);
    return KernelBounder(source_, made_)
        .Add(name, *source_.Find(kernel), has_radius);
  }

  Stmt Region(const Stmt& stmt) {
    Bindings code;
    Emit(stmt, code);
    return code.AsStatement();
  }

  void Emit(const Stmt& stmt, Bindings& code) {
    for (const Stmt& each : StatementsOf(stmt))
      code.Append(WithStack([&] { return Rewritten(each, code); }));
  }

  // What it needs before it goes to `code`.
  Stmt Rewritten(const Stmt& stmt, Bindings& code) {
    return Match(
        stmt, [&](const Let& let) { return exprs_.BoundLet(let, code); },
        [&](const Evaluate& node) -> Stmt {
          exprs_.Bound(node.value(), code);
          return Nop();
        },
        [&](const Store& store) { return RewrittenStore(store, code); },
        [&](const Return& node) -> Stmt {
          if (!node.value() || IsVoid(node.value().type())) return node;
          return Return(Paired(exprs_.Bound(node.value(), code)));
        },
        [&](const Scope& scope) -> Stmt { return Scope(Region(scope.body())); },
        [&](const Annotate& node) -> Stmt {
          return Scope(Region(node.body()));
        },
        [&](const If& node) -> Stmt {
          const Expr condition = exprs_.Certain(node.condition(), code);
          return If(condition, Region(node.then_body()),
                    Region(node.else_body()));
        },
        [&](const For& loop) -> Stmt {
          return For(loop.var(), exprs_.CertainApart(loop.begin()),
                     exprs_.CertainApart(loop.end()),
                     exprs_.CertainApart(loop.step()), Region(loop.body()),
                     loop.for_kind());
        },
        [&](const While& loop) -> Stmt {
          return While(loop.var(), exprs_.CertainApart(loop.init()),
                       exprs_.CertainApart(loop.condition()),
                       exprs_.CertainApart(loop.next()), Region(loop.body()));
        },
        [&](const Alloc& alloc) {
          return Sequence({alloc, Alloc(exprs_.NewRadiusOf(alloc.buffer()),
                                        alloc.condition())});
        },
        [&](const Realize& node) {
          return Sequence({node, Realize(exprs_.NewRadiusOf(node.buffer()),
                                         node.origins())});
        },
        [&](const View& view) -> Stmt {
          const Expr offset = exprs_.Certain(view.offset(), code);
          if (const Expr radii = exprs_.RadiusOf(view.source())) {
            code.Append(View(exprs_.NewRadiusOf(view.buffer()), radii.As<Var>(),
                             offset));
          }
          return View(view.buffer(), view.source(), offset);
        },
        [&](const Cfg& cfg) { return RewrittenCfg(cfg); },
        [&](const Jump& jump) -> Stmt { return RewrittenJump(jump, code); },
        [&](const Branch& branch) -> Stmt {
          const Expr condition = exprs_.Certain(branch.condition(), code);
          return Branch(condition, JumpApart(branch.if_true()),
                        JumpApart(branch.if_false()));
        },
        [](const Stmt& other) { return other; });
  }

  Stmt RewrittenStore(const Store& store, Bindings& code) {
    std::vector<Expr> at;
    for (const Expr& index : store.indices())
      at.push_back(exprs_.Certain(index, code));
    const Expr predicate = exprs_.Certain(store.predicate(), code);
    const Var radii = exprs_.RadiusOf(store.buffer()).As<Var>();
    // A copy must stay one, since it may move what is unwritten.
    const auto* copied = store.value().TryAs<Load>();
    if (copied != nullptr && copied->buffer().As<Var>().is_mutable()) {
      std::vector<Expr> from;
      for (const Expr& index : copied->indices())
        from.push_back(exprs_.Certain(index, code));
      const Expr mask = exprs_.Certain(copied->predicate(), code);
      return Sequence(
          {Store(radii, at, Load(exprs_.RadiusOf(copied->buffer()), from, mask),
                 predicate),
           Store(store.buffer(), at, Load(copied->buffer(), from, mask),
                 predicate)});
    }
    const std::optional<Accumulation> step = AsAccumulation(store);
    const bool adds_up =
        step && step->op == BinaryOp::kAdd && IsFloat(store.value().dtype());
    const Bounded x =
        adds_up ? exprs_.BoundAccumulation(store.value().As<Binary>(), code)
                : exprs_.Bound(store.value(), code);
    return Sequence(
        {Store(radii, at, CastTo(radii.dtype(), RadiusOrZero(x)), predicate),
         Store(store.buffer(), at, x.value, predicate)});
  }

  // Each parameter of a block becomes a pair.
  Stmt RewrittenCfg(const Cfg& cfg) {
    std::vector<BasicBlock> blocks;
    for (const BasicBlock& block : cfg.blocks()) {
      Bindings code;
      std::vector<Var> pairs;
      for (const Var& param : block.params()) {
        const Bounded x = Unpaired(
            pairs.emplace_back(
                "pair", TupleType({param.type(), RadiusType(param.type())})),
            code);
        code.Append(Let(param, x.value));
        exprs_.SetRadius(param, x.radius);
      }
      Emit(block.body(), code);
      blocks.emplace_back(block.label(), pairs, code.AsStatement());
    }
    return Cfg(blocks);
  }

  Jump RewrittenJump(const Jump& jump, Bindings& code) {
    std::vector<Expr> pairs;
    for (const Bounded& arg : exprs_.BoundAll(jump.args(), code))
      pairs.push_back(Paired(arg));
    return {jump.label(), pairs};
  }

  Jump JumpApart(const Jump& jump) {
    std::vector<Expr> pairs;
    for (const Expr& arg : jump.args()) {
      Bindings inner;
      const Bounded x = exprs_.Bound(arg, inner);
      pairs.push_back(inner.Before(Paired(x)));
    }
    return {jump.label(), pairs};
  }

  const Module& source_;
  Module& made_;
  ExprBounder exprs_{std::bind_front(&KernelBounder::Callee, this)};
};

}  // namespace

Module WithRadii(const Module& module, std::string_view kernel,
                 const std::vector<bool>& has_radius) {
  Module made;
  KernelBounder(module, made).Add(kernel, *module.Find(kernel), has_radius);
  return made;
}

}  // namespace weft::validation
