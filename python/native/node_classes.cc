// Derives a Python class from each entry of the kind table: its attributes, its
// constructor, and the description from which its stub is written.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/functors/hook_table.h"
#include "python/native/bindings.h"
#include "python/native/node_fields.h"

namespace weft::python {
namespace {

// An attribute, and the argument of the constructor that sets it: a slot or a
// field.
struct Member {
  std::string name;
  // Among the kind's slots, or its fields.
  size_t position = 0;
  const Slot* slot = nullptr;
  const Field* field = nullptr;
  // The class that a slot holds, and its category.
  std::string_view element = {};
  Category category = Category::kPart;
  PyGetSetDef descriptor = {};

  py::handle fallback() const {
    if (field != nullptr) return field->fallback;
    return slot->arity == Arity::kMaybe ? py::handle(Py_None) : py::handle();
  }

  // This gives the order of the constructors in C++: `For(var, begin, ...)`.
  int rank() const {
    if (fallback()) return field != nullptr ? 5 : 4;
    if (field != nullptr) return field->leads ? 0 : 3;
    return slot->role == Role::kDefinition && slot->arity == Arity::kOne ? 1
                                                                         : 2;
  }
};

// A slot states what it holds only as a test, which looks at a node's kind.
bool Holds(bool (*test)(const Node&), Kind kind) {
  internal::NodeData header;
  header.kind = kind;
  return test(internal::NodeEditor::Immortal(header));
}

Member SlotMember(const Slot& slot, size_t position) {
  Member member = {
      .name = std::string(slot.name), .position = position, .slot = &slot};
  for (size_t i = 0; i < KindCount(); ++i) {
    if (!Holds(slot.accepts, static_cast<Kind>(i))) continue;
    const KindInfo& held = InfoOf(static_cast<Kind>(i));
    member.element =
        member.element.empty() ? held.name : CategoryName(held.category);
    member.category = held.category;
  }
  return member;
}

std::vector<Member> DeriveMembers(Kind kind) {
  std::vector<Member> members;
  for (const Slot& slot : InfoOf(kind).slots)
    members.push_back(SlotMember(slot, members.size()));
  const std::vector<Field>& fields = FieldsOf(kind).fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    members.push_back({.name = std::string(fields[i].name),
                       .position = i,
                       .field = &fields[i]});
  }
  std::ranges::sort(members, {}, [](const Member& member) {
    return std::pair(member.rank(), member.position);
  });
  return members;
}

// In the order of the constructor's arguments.
std::vector<Member>& MembersOf(Kind kind) {
  static auto* const table = new std::array<std::vector<Member>, kMaxKinds>;
  std::vector<Member>& members = (*table)[static_cast<size_t>(kind)];
  if (members.empty()) members = DeriveMembers(kind);
  return members;
}

PyObject* GetMember(PyObject* self, void* closure) {
  return ReturnToPython([&]() -> py::object {
    const Member& member = *static_cast<const Member*>(closure);
    const Node& node = *NodeIn(self);
    if (member.field != nullptr) return member.field->get(node);
    const KindInfo& info = node.info();
    const size_t many = node.children().size() + 1 - info.slots.size();
    if (member.position == info.variadic_slot)
      return WrapAll(node.children().subspan(member.position, many));
    return Wrap(node.children()[member.position < info.variadic_slot
                                    ? member.position
                                    : member.position + many - 1]);
  });
}

using Arguments = absl::InlinedVector<py::handle, 8>;

struct BoundArguments {
  Arguments slots;
  Arguments fields;
};

BoundArguments BindArguments(Kind kind, PyObject* positional, PyObject* named) {
  const std::vector<Member>& members = MembersOf(kind);
  const auto fail = [&](const auto&... pieces) {
    throw py::type_error(
        absl::StrCat(InfoOf(kind).name, "(",
                     absl::StrJoin(members, ", ",
                                   [](std::string* out, const Member& member) {
                                     *out += member.name;
                                   }),
                     ") ", pieces...));
  };
  const auto count = static_cast<size_t>(PyTuple_GET_SIZE(positional));
  if (count > members.size()) fail("got ", count, " arguments");
  BoundArguments bound = {Arguments(InfoOf(kind).slots.size()),
                          Arguments(FieldsOf(kind).fields.size())};
  Py_ssize_t unused = named != nullptr ? PyDict_GET_SIZE(named) : 0;
  for (size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    py::handle value = i < count ? PyTuple_GET_ITEM(positional, i) : nullptr;
    if (!value && unused > 0) {
      value = PyDict_GetItemString(named, member.name.c_str());
      if (value) --unused;
    }
    if (!value) value = member.fallback();
    if (!value) fail("needs `", member.name, "`");
    (member.slot != nullptr ? bound.slots : bound.fields)[member.position] =
        value;
  }
  if (unused > 0) fail("got an unknown or repeated argument");
  return bound;
}

Node ToChild(py::handle value, Kind kind, const Member& member) {
  Node child = Coerce(value, member.category);
  if ((child || value.is_none()) && member.slot->accepts(child)) return child;
  throw py::type_error(absl::StrCat(InfoOf(kind).name, ".", member.name,
                                    " holds ", member.element, ", but got ",
                                    ClassNameOf(value)));
}

// Keeps what the constructors in C++ promise, and the verifier takes on trust.
Node Canonical(Node node) {
  if (const auto* attributes = node.TryAs<Attributes>())
    return Attributes(attributes->entries());
  if (const auto* type = node.TryAs<TensorType>()) {
    if (type->has_rank() ? static_cast<bool>(type->shape())
                         : !type->dims().empty()) {
      throw py::value_error(
          "a TensorType has `dims` only with a rank, and `shape` only without "
          "one");
    }
  }
  if (node.Is<ShapeType>() && !node.As<ShapeType>().has_rank() &&
      !node.children().empty()) {
    throw py::value_error("a ShapeType has `dims` only with a rank");
  }
  return node;
}

Node MakeNode(Kind kind, const BoundArguments& arguments) {
  Node header = FieldsOf(kind).make(kind, arguments.fields);
  if (arguments.slots.empty()) return header;
  absl::InlinedVector<Node, 8> children;
  for (const Slot& slot : InfoOf(kind).slots) {
    const Member& member =
        *std::ranges::find(MembersOf(kind), &slot, &Member::slot);
    const py::handle value = arguments.slots[member.position];
    if (slot.arity != Arity::kMany) {
      children.push_back(ToChild(value, kind, member));
      continue;
    }
    for (const py::handle item : value)
      children.push_back(ToChild(item, kind, member));
  }
  return Canonical(header.WithChildren(children));
}

PyObject* Construct(PyTypeObject* type, PyObject* positional, PyObject* named) {
  return ReturnToPython([&] {
    const Kind kind = KindOfClass(reinterpret_cast<PyObject*>(type));
    return Wrap(MakeNode(kind, BindArguments(kind, positional, named)));
  });
}

// The docstring of the attribute.
const char* DescribeRole(const Member& member) {
  if (member.slot == nullptr) return "Data of the node itself, and no child.";
  switch (member.slot->role) {
    case Role::kUse:
      return "A use, which is evaluated once.";
    case Role::kDefinition:
      return "A definition, which is visible in what follows it.";
    case Role::kRegion:
      return "A scope of its own, which is evaluated any number of times.";
    case Role::kAttribute:
      return "A description, which is not evaluated.";
  }
  return nullptr;
}

// A kind that has methods of its own is in `bases` by its name.
py::object MakeClass(Kind kind, const py::dict& bases) {
  const KindInfo& info = InfoOf(kind);
  std::string_view base = CategoryName(info.category);
  if (Holds(&ScalarArithmetic::Matches, kind)) base = "ScalarArithmetic";
  if (bases.contains(py::cast(info.name))) base = info.name;
  py::list names;
  for (const Member& member : MembersOf(kind)) names.append(member.name);
  const py::object type = py::type::of(py::type::of(names))(
      info.name, py::make_tuple(bases[py::cast(base)]),
      py::dict(py::arg("__module__") = "weft.ir",
               py::arg("__slots__") = py::tuple(),
               py::arg("__match_args__") = py::tuple(names)));
  for (Member& member : MembersOf(kind)) {
    member.descriptor = {member.name.c_str(), &GetMember, nullptr,
                         DescribeRole(member), &member};
    type.attr(member.name.c_str()) =
        py::reinterpret_steal<py::object>(PyDescr_NewGetSet(
            reinterpret_cast<PyTypeObject*>(type.ptr()), &member.descriptor));
  }
  return type;
}

// Each member's name, its annotation or that of its elements, whether it is a
// slot, whether it holds many, whether that may be None, and its default if
// any.
py::list DescribeMembers(py::handle type) {
  py::list described;
  for (const Member& member : MembersOf(KindOfClass(type))) {
    const Slot* const slot = member.slot;
    described.append(py::make_tuple(
        member.name,
        slot != nullptr ? member.element : member.field->annotation,
        slot != nullptr, slot != nullptr && slot->arity == Arity::kMany,
        slot != nullptr && slot->accepts(Node()),
        member.fallback() ? py::repr(member.fallback()) : py::str()));
  }
  return described;
}

}  // namespace

void BindNodeClasses(py::module_& module) {
  module.attr("Handle") = MakeBaseClass(&Construct);
  module.def("make_node_classes", [](const py::dict& bases) {
    py::list made;
    for (size_t i = 0; i < KindCount(); ++i) {
      const py::object type = MakeClass(static_cast<Kind>(i), bases);
      SetClassOf(static_cast<Kind>(i), type);
      made.append(type);
    }
    return made;
  });
  module.def("describe_members", &DescribeMembers);
  module.def("describe_enumerations", &DescribeEnumerations);
}

}  // namespace weft::python
