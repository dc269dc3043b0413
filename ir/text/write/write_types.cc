// Prints types.

#include "absl/strings/str_cat.h"
#include "ir/text/write/writer.h"

namespace weft::text {

void Writer::WriteType(const Type& type) {
  if (!type.children().empty()) {
    return WriteOnce(type, false, [&] { WriteTypeInFull(type); });
  }
  ++nodes_written_;
  WriteTypeInFull(type);
}

void Writer::WriteTypeInFull(const Type& type) {
  switch (type.kind()) {
    case Kind::kScalarType:
      Write(DTypeName(type.dtype()));
      if (type.lanes() > 1) absl::StrAppend(&out_, "x", type.lanes());
      return;
    case Kind::kTensorType: {
      const auto& tensor = type.As<TensorType>();
      Write(tensor.has_dtype() ? DTypeName(tensor.dtype()) : "tensor");
      if (tensor.has_rank()) return WriteDims(tensor.dims());
      Write("[..");
      if (tensor.shape()) WriteName(tensor.shape());
      return Write("]");
    }
    case Kind::kShapeType:
      Write("shape");
      if (!type.As<ShapeType>().has_rank()) return Write("[..]");
      return WriteDims(type.As<ShapeType>().dims());
    case Kind::kTupleType:
      Write("(");
      WriteList(type.As<TupleType>().items(),
                [&](const Type& item) { WriteType(item); });
      return Write(type.children().size() == 1 ? ",)" : ")");
    case Kind::kFunctionType: {
      const auto& signature = type.As<FunctionType>();
      const size_t outer = names_.Mark();
      WriteLevel(signature);
      for (const Var& param : signature.params()) names_.Define(param);
      WriteSignature(signature);
      return names_.Restore(outer);
    }
    case Kind::kOpaqueType:
      return Write(kOpaqueNames[type.tag()]);
    default:
      return WriteGeneric(type);
  }
}

void Writer::WriteDims(List<Expr> dims) {
  Write("[");
  WriteExprs(dims, DType::kIndex);
  Write("]");
}

// `implied` is the kind that a variable defined here has unless it says so.
void Writer::WriteTypedName(const Var& var, VarKind implied) {
  WriteName(var);
  Write(": ");
  if (var.var_kind() != implied) {
    if (var.is_mutable()) Write("mut ");
    if (var.var_kind() == VarKind::kDataflow) Write("dataflow ");
  }
  WriteType(var.type());
}

}  // namespace weft::text
