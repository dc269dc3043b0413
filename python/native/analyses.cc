// What `weft.analysis` asks of the analyses: facts and dependences at a place
// in a function, and uses and definitions.

#include <pybind11/stl.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "analysis/loops/dependences.h"
#include "analysis/loops/surroundings.h"
#include "analysis/use_def.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"
#include "ir/walk.h"
#include "python/native/bindings.h"
#include "python/native/node_object.h"
#include "transforms/simplify/simplify.h"

namespace weft::python {
namespace {

using Question = absl::FunctionRef<py::object(Surroundings&)>;

// Goes through a function as a loop pass does, and asks its question just ahead
// of one node.
class Approach {
 public:
  Approach(const Function& function, const Node& place, Question question)
      : around_(function), place_(place), question_(question) {
    // As in the simplifier, `index` arithmetic is taken not to overflow.
    around_.facts() = Facts(IndexData::kIsExact);
    around_.facts().LearnParameters(function);
  }

  // Null if the place is not in `body`.
  py::object Ask(const Stmt& body) && {
    Visit(body);
    return std::move(answer_);
  }

 private:
  void Visit(const Node& node) {
    if (!node || answer_ || node.Is<Type>()) return;
    if (node == place_) {
      answer_ = question_(around_);
    } else if (const auto* cfg = node.TryAs<Cfg>()) {
      around_.ForEachBlock(*cfg, [&](size_t at) {
        const BasicBlock& block = cfg->blocks()[at];
        Visit(block == place_ ? Node(block) : Node(block.body()));
      });
      around_.Learn(node);
    } else if (!node.children().empty()) {
      around_.ForEachSlot(node, [&](size_t slot) { VisitSlot(node, slot); });
      around_.Learn(node);
    }
  }

  void VisitSlot(const Node& node, size_t slot) {
    const Role role = node.info().slots[slot].role;
    if (role == Role::kAttribute || role == Role::kDefinition) return;
    const auto [first, count] = ChildrenInSlot(node, slot);
    for (const Node& child : node.children().subspan(first, count))
      WithStack([&] { Visit(child); });
  }

  Surroundings around_;
  const Node& place_;
  Question question_;
  py::object answer_;
};

// The function and the assumptions were verified.
py::object AskAt(const Function& function, const Node& place,
                 const std::vector<Expr>& assumptions, Question question) {
  size_t count = 0;
  Walk(function.body(),
       [&](const Node& node) { count += node == place ? 1 : 0; });
  if (count > 1) {
    throw py::value_error(
        absl::StrCat("this ", place.info().name, " stands in ", count,
                     " places of the function; give a statement around it"));
  }
  const auto assuming = [&](Surroundings& around) {
    const Surroundings::Scope scope(around);
    for (const Expr& condition : assumptions)
      around.Learn(Assert(condition, ""));
    return question(around);
  };
  py::object answer = Approach(function, place, assuming).Ask(function.body());
  if (answer) return answer;
  throw py::value_error(absl::StrCat(
      "this ", place.info().name,
      " is not in the function's body; a rewritten node is another node"));
}

// Intervals are tried first, and then isl, as for a subscript.
py::object Prove(const Expr& condition, Surroundings& around) {
  if (around.facts().CanProve(condition)) return py::bool_(true);
  const Expr fails = Not(around.Pin(condition));
  IntegerSet failures = around.Reached(IndexData::kIsExact);
  failures.Require(fails);
  return py::bool_(failures.HasPoint() == false);
}

py::tuple Ends(const Interval& range) {
  return py::make_tuple(range.min, range.max);
}

py::object Bound(const Expr& expr, Surroundings& around) {
  const Interval range = around.facts().Bounds(expr);
  if (expr.dtype() != DType::kIndex) return Ends(range);
  const Expr pinned = around.Pin(expr);
  return Ends(
      range.Intersection(around.Reached(IndexData::kIsExact).RangeOf(pinned)));
}

py::object SimplifyAt(const Expr& expr, Surroundings& around) {
  return Wrap(SimplifyExpr(expr, around.facts()));
}

py::tuple Describe(const Dependence& dependence) {
  const weft::Access& source = *dependence.source;
  const weft::Access& sink = *dependence.sink;
  py::list distances;
  for (const Interval& range : dependence.distances)
    distances.append(Ends(range));
  return py::make_tuple(source.is_write, sink.is_write, source.root,
                        source.node, sink.node, dependence.carrier,
                        CommonLoops(source, sink), distances,
                        dependence.is_certain, dependence.Describe());
}

py::object ListDependences(const Stmt& stmt, Surroundings& around) {
  const Accesses accesses = CollectAccesses(stmt, around);
  if (!accesses.is_complete) {
    Raise(absl::UnimplementedError(
        "cannot list the dependences of a statement that is too large, or that "
        "holds a DMA copy; give one of its loops as `at`"));
  }
  py::list found;
  for (const weft::Access& source : accesses.list) {
    for (const weft::Access& sink : accesses.list) {
      // There may be very many pairs.
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      for (const Dependence& each : DependencesBetween(source, sink, around))
        found.append(Describe(each));
    }
  }
  return found;
}

template <class Subject, py::object (*kAnswer)(const Subject&, Surroundings&)>
py::object Query(const Subject& subject, const Function& function,
                 const Node& place, const std::vector<Expr>& assumptions) {
  return AskAt(function, place, assumptions,
               [&](Surroundings& around) { return kAnswer(subject, around); });
}

}  // namespace

void BindAnalyses(py::module_& module) {
  module.def("require_valid", &RequireValid);
  module.def("prove", &Query<Expr, &Prove>);
  module.def("bounds", &Query<Expr, &Bound>);
  module.def("simplify", &Query<Expr, &SimplifyAt>);
  module.def("dependences", &Query<Stmt, &ListDependences>);
  py::class_<UseDef>(module, "UseDef")
      .def(py::init<const Node&>())
      .def("definition", &UseDef::DefinitionOf)
      .def("value", &UseDef::ValueOf)
      .def("users", [](const UseDef& self, const Var& var) {
        const List<Stmt> users = self.UsersOf(var);
        return std::vector<Stmt>(users.begin(), users.end());
      });
}

}  // namespace weft::python
