// Visitors and mutators whose hooks are Python's. Each object serves one
// traversal.

#include <pybind11/stl.h>

#include <memory>
#include <optional>

#include "ir/graph_mutator.h"
#include "ir/visitor.h"
#include "python/native/bindings.h"
#include "python/native/builder_rewriter.h"
#include "python/native/hooks.h"

namespace weft::python {
namespace {

const Expr& BoundValue(const Node& let) { return let.As<Let>().value(); }

class Visitation : private VisitorBase {
 public:
  explicit Visitation(py::handle hooks) : VisitorBase(table_), python_(hooks) {
    for (size_t i = 0; i < KindCount(); ++i) {
      if (python_.visit[static_cast<Kind>(i)]) table_.visit[i] = &OnNode;
      if (python_.binding[static_cast<Kind>(i)]) table_.binding[i] = &OnBinding;
    }
    if (python_.definition) {
      table_.definition = [](VisitorBase& self, const Var& var) {
        CallPython(HooksOf(self).definition, var);
      };
    }
    if (python_.span) {
      table_.span = [](VisitorBase& self, Span span) {
        CallPython(HooksOf(self).span, span);
      };
    }
    table_.sharing = python_.sharing;
  }

  VisitorBase& visitor() {
    python_.RequireOwnThread();
    return *this;
  }

 private:
  static const PythonHooks& HooksOf(VisitorBase& self) {
    return static_cast<Visitation&>(self).python_;
  }
  static void OnNode(VisitorBase& self, const Node& node) {
    CallPython(HooksOf(self).visit[node.kind()], node);
  }
  static void OnBinding(VisitorBase& self, const Node& let) {
    CallPython(HooksOf(self).binding[BoundValue(let).kind()], let,
               BoundValue(let));
  }

  Hooks table_;
  PythonHooks python_;
};

// `Base` is MutatorBase or GraphMutatorBase. While Python holds a node, that
// has a second owner, so neither of them edits it in place.
template <class Base>
class Hooked : public Base {
 public:
  template <class Table>
  Hooked(const Table& table, const PythonHooks& python)
      : Base(table), python_(python) {}

  static MutatorBase::Hooks TableFor(const PythonHooks& python) {
    MutatorBase::Hooks table;
    for (size_t i = 0; i < KindCount(); ++i) {
      if (python.visit[static_cast<Kind>(i)]) table.visit[i] = &OnVisit;
      if (python.leave[static_cast<Kind>(i)]) table.leave[i] = &OnLeave;
    }
    for (size_t i = 0; i < KindCount(); ++i) {
      if (python.binding[static_cast<Kind>(i)])
        table.visit[static_cast<size_t>(Kind::kLet)] = &OnLet;
    }
    if (python.definition) table.definition = &OnDefinition;
    if (python.span) table.span = &OnSpan;
    table.sharing = python.sharing;
    return table;
  }

 private:
  static const PythonHooks& HooksOf(MutatorBase& self) {
    return static_cast<Hooked&>(self).python_;
  }

  template <class... More>
  static void Replace(Node& node, const py::object& hook, const More&... more) {
    node = ExpectReplacement(CallPython(hook, node, more...), node, hook);
  }

  static void OnVisit(MutatorBase& self, Node& node) {
    Replace(node, HooksOf(self).visit[node.kind()]);
  }
  static void OnLeave(MutatorBase& self, Node& node) {
    Replace(node, HooksOf(self).leave[node.kind()]);
  }

  static void OnLet(MutatorBase& self, Node& let) {
    if (const py::object& hook =
            HooksOf(self).binding[BoundValue(let).kind()]) {
      Replace(let, hook, BoundValue(let));
    } else if (HooksOf(self).visit[Kind::kLet]) {
      OnVisit(self, let);
    } else {
      let = self.MutateChildren(std::move(let));
    }
  }

  static Var OnDefinition(MutatorBase& self, Var var) {
    const py::object result = CallPython(HooksOf(self).definition, var);
    const Node* const node = NodeIn(result);
    if (node == nullptr || !node->Is<Var>())
      RaiseWrongResult(HooksOf(self).definition, "Var", result);
    return node->As<Var>();
  }

  static Span OnSpan(MutatorBase& self, Span span) {
    const py::object result = CallPython(HooksOf(self).span, span);
    if (!py::isinstance<Span>(result))
      RaiseWrongResult(HooksOf(self).span, "Span", result);
    return result.cast<Span>();
  }

  const PythonHooks& python_;
};

// What plain mutators and graph mutators have in common.
class Mutation {
 public:
  explicit Mutation(py::handle hooks) : python_(hooks) {}
  virtual ~Mutation() = default;

  Node Mutate(Node node) {
    Descend([&] { mutator().Apply(node); });
    return node;
  }

  Node MutateChildren(Node node) {
    Descend([&] { node = mutator().MutateChildren(std::move(node)); });
    return node;
  }

  Node MutateSlot(Node node, std::string_view name) {
    const std::span<const Slot> slots = node.info().slots;
    const auto slot = std::ranges::find(slots, name, &Slot::name);
    if (slot == slots.end())
      throw py::value_error(
          absl::StrCat(node.info().name, " has no slot `", name, "`"));
    Descend([&] { mutator().MutateSlot(node, slot - slots.begin()); });
    return node;
  }

  Var MutateDefinition(Var var) {
    Descend([&] { var = mutator().MutateDefinition(var); });
    return var;
  }

  void Remap(const Var& var, const Expr& replacement) {
    Descend([&] { mutator().Remap(var, replacement); });
  }

 protected:
  const PythonHooks& python() const { return python_; }

 private:
  virtual MutatorBase& mutator() = 0;
  virtual void OnException() {}

  void Descend(absl::FunctionRef<void()> step) {
    python_.RequireOwnThread();
    try {
      step();
    } catch (...) {
      OnException();
      throw;
    }
  }

  PythonHooks python_;
};

class PlainMutation final : public Mutation {
 public:
  using Mutation::Mutation;

 private:
  MutatorBase& mutator() override { return mutator_; }

  const MutatorBase::Hooks table_ = Hooked<MutatorBase>::TableFor(python());
  Hooked<MutatorBase> mutator_{table_, python()};
};

class GraphMutation final : public Mutation {
 public:
  using Mutation::Mutation;

  Module Run(Module module) {
    RequireValid(module);
    // Here, so that the survey sees the variables that this adds.
    for (size_t i = 0; i < module.size(); ++i) {
      Function& function = module.function(i);
      if (!function.is_kernel())
        function = ValueOrRaise(Normalized(std::move(function)));
    }
    source_ = module;
    RaiseIfError(mutator_.Run(module));
    RequireValid(module);
    return module;
  }

  // These are for hooks, and so for while `Run` lasts.
  BlockBuilder& builder() { return mutator_.builder(); }
  Module& module() { return mutator_.module(); }

  std::optional<Captures> Match(const GraphPattern& pattern, const Expr& expr) {
    if (!survey_) survey_.emplace(source_);
    return MatchInBuilder(pattern, expr, builder(), *survey_);
  }

 private:
  MutatorBase& mutator() override { return mutator_; }

  // The scopes that the builder had open would stay so.
  void OnException() override {
    mutator_.Fail(
        absl::FailedPreconditionError("a GraphMutator cannot go on after an "
                                      "exception has left one of its hooks"));
  }

  const GraphMutatorBase::WrappedHooks table_{
      Hooked<GraphMutatorBase>::TableFor(python())};
  Hooked<GraphMutatorBase> mutator_{table_, python()};
  Module source_;
  std::optional<GraphSurvey> survey_;
};

}  // namespace

void BindTraversals(py::module_& module) {
  py::class_<Visitation>(module, "Visitation")
      .def(py::init<py::handle>())
      .def("traverse", [](Visitation& self,
                          const Node& node) { self.visitor().Traverse(node); })
      .def("traverse_children",
           [](Visitation& self, const Node& node) {
             self.visitor().TraverseChildren(node);
           })
      .def("traverse_definition", [](Visitation& self, const Var& var) {
        self.visitor().TraverseDefinition(var);
      });

  py::class_<Mutation>(module, "Mutation")
      .def("mutate", &Mutation::Mutate)
      .def("mutate_children", &Mutation::MutateChildren)
      .def("mutate_slot", &Mutation::MutateSlot)
      .def("mutate_definition", &Mutation::MutateDefinition)
      .def("remap", &Mutation::Remap);
  py::class_<PlainMutation, Mutation>(module, "PlainMutation")
      .def(py::init<py::handle>());
  py::class_<GraphMutation, Mutation>(module, "GraphMutation")
      .def(py::init<py::handle>())
      .def("run", &GraphMutation::Run)
      .def("builder", &GraphMutation::builder,
           py::return_value_policy::reference_internal)
      .def("module", &GraphMutation::module)
      .def("match", &GraphMutation::Match)
      .def("add_function", [](GraphMutation& self, std::string_view hint,
                              const Function& function) {
        return self.module().Add(hint, function);
      });
}

}  // namespace weft::python
