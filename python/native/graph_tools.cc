// The block builder and the graph patterns.

#include <pybind11/stl.h>

#include <string>
#include <tuple>
#include <vector>

#include "ir/graph_mutator.h"
#include "python/native/bindings.h"
#include "python/native/hooks.h"
#include "transforms/rewrite/graph_pattern.h"
#include "transforms/rewrite/greedy.h"

namespace weft::python {
namespace {

void BindBlockBuilder(py::module_& module) {
  py::class_<BlockBuilder>(module, "BlockBuilder")
      .def(py::init<>())
      .def("open_scope",
           [](BlockBuilder& self, const std::vector<Var>& params) {
             self.OpenScope(params);
           })
      .def("open_dataflow", &BlockBuilder::OpenDataflow)
      .def("close", &BlockBuilder::Close)
      .def("append", &BlockBuilder::Append)
      .def("lookup", &BlockBuilder::Lookup)
      .def("is_non_negative", &BlockBuilder::IsNonNegative)
      .def("emit",
           [](BlockBuilder& self, const Expr& value, const std::string& name,
              bool is_output) {
             return ValueOrRaise(is_output ? self.EmitOutput(value, name)
                                           : self.Emit(value, name));
           })
      .def("atomize",
           [](BlockBuilder& self, const Expr& value) {
             return ValueOrRaise(self.Atomize(value));
           })
      .def(
          "emit_match_cast",
          [](BlockBuilder& self, const Expr& value, const Type& type,
             const std::vector<Var>& symbols, const std::string& name) {
            return ValueOrRaise(self.EmitMatchCast(value, type, symbols, name));
          });
}

// A rule is a name, a pattern, and a callable from captures to a replacement.
using Rule = std::tuple<std::string, GraphPattern, py::object>;

Pattern ToPattern(const Rule& rule) {
  const auto& [name, pattern, build] = rule;
  return MakeGraphPattern(
      name, pattern,
      [&build](const Captures& captures, Rewriter& /*rewriter*/) {
        const py::object result = CallPython(build, Captures(captures));
        if (result.is_none()) return Expr();
        const Node* const node = NodeIn(result);
        if (node == nullptr || !node->Is<Expr>())
          RaiseWrongResult(build, "Expr or None", result);
        return node->As<Expr>();
      });
}

Module ApplyRules(Module module, const std::vector<Rule>& rules) {
  RequireValid(module);
  Patterns patterns;
  for (const Rule& rule : rules) patterns.push_back(ToPattern(rule));
  const GreedyRewrite rewrite(std::move(patterns));
  for (size_t i = 0; i < module.size(); ++i) {
    Function& function = module.function(i);
    if (function.is_kernel()) continue;
    // A name can be captured twice only if it stands for no nested call.
    function = ValueOrRaise(Normalized(function));
    function = ValueOrRaise(rewrite(function, PassContext()));
    function = ValueOrRaise(Normalized(function));
  }
  RequireValid(module);
  return module;
}

void BindPatterns(py::module_& module) {
  py::class_<Captures>(module, "Captures",
                       "What the names in a pattern stand for.")
      .def("get", &Captures::operator[])
      .def("__contains__",
           [](const Captures& self, const std::string& name) {
             return static_cast<bool>(self[name]);
           })
      .def("__getitem__", [](const Captures& self, const std::string& name) {
        if (!self[name]) throw py::key_error(name);
        return self[name];
      });
  py::class_<GraphPattern>(
      module, "Pattern",
      "Matches graphs, looking through variables to their values.")
      .def("named", &GraphPattern::As, py::arg("name"),
           "Also captures the matched expression.")
      .def("__or__", &GraphPattern::operator|, py::is_operator())
      .def(
          "where",
          [](const GraphPattern& self, const py::function& test) {
            return self.Where(
                [test](const Expr& value, const Captures& captures) {
                  return static_cast<bool>(
                      py::bool_(CallPython(test, value, Captures(captures))));
                });
          },
          py::arg("test"),
          "Also tests the matched expression's value, given the captures so "
          "far.");
  module.def("match_any", [] { return match::Any(); });
  module.def("match_known", &match::Known);
  module.def("match_splat", &match::Splat);
  module.def("match_call", &match::CallOf);
  module.def("match_item", &match::ItemOf);
  module.def("match_one_use", &match::OneUse);
  module.def("apply_rules", &ApplyRules);
}

}  // namespace

void BindGraphTools(py::module_& module) {
  BindBlockBuilder(module);
  BindPatterns(module);
}

}  // namespace weft::python
