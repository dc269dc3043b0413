// What a node holds besides its slots: in its tag, its payload or its stated
// type. The kind table does not name those, so they are named here.

#ifndef WEFT_PYTHON_NATIVE_NODE_FIELDS_H_
#define WEFT_PYTHON_NATIVE_NODE_FIELDS_H_

#include <string_view>
#include <vector>

#include "python/native/node_object.h"

namespace weft::python {

struct Field {
  std::string_view name;
  // In Python's notation.
  std::string_view annotation;
  py::object (*get)(const Node&);
  // Whether a constructor takes it before the slots, or after them.
  bool leads = true;
  // Null if it must be given.
  py::object fallback = {};
};

struct Fields {
  std::vector<Field> fields;
  // Takes a value for each field, and gives a node that lacks only children.
  Node (*make)(Kind, List<py::handle> values);
};

const Fields& FieldsOf(Kind kind);

// The names that each enumeration among the annotations allows.
py::dict DescribeEnumerations();

BinaryOp ToBinaryOp(py::handle name);
Level ToLevel(py::handle name);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_NODE_FIELDS_H_
