#include "frontends/onnx/main_importer.h"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/graph_importer.h"
#include "ir/entry_attributes.h"
#include "ir/module.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "ops/formula/builder.h"
#include "ops/formula/known_values.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft::onnx_import {
namespace {

using DeclaredDims = std::optional<std::vector<ModelDimension>>;

// One of the tensors as which an input or an output passes.
struct DeclaredPort {
  std::string name;
  DType dtype;
  DeclaredDims dims;
};

std::vector<DeclaredPort> PortsOf(const std::string& name,
                                  const ValueType& type,
                                  const DeclaredDims& dims) {
  const ModelDimension any;
  std::vector<DeclaredPort> ports;
  const std::vector<std::string> names = type.PortNames(name);
  const auto add = [&](const ElementType* element, DeclaredDims own) {
    if (own && element->is_string()) own->push_back(any);
    ports.push_back({names[ports.size()], element->dtype, std::move(own)});
  };
  if (type.kind == ValueType::Kind::kTensor) {
    DeclaredDims own = dims;
    // An empty optional passes with sizes of 0, which must not bind a name.
    for (size_t d = 0; own && type.is_optional && d < own->size(); ++d) {
      if (std::holds_alternative<std::string>((*own)[d])) (*own)[d] = any;
    }
    add(type.element, own);
  } else if (type.kind == ValueType::Kind::kSequence) {
    add(type.element, {{any}});
    add(ElementTypeOf(DType::kI64),
        {{any, dims ? ModelDimension(std::ssize(*dims)) : any}});
  } else {
    add(type.key, {{any}});
    add(type.element,
        std::vector(type.kind == ValueType::Kind::kMap ? 1 : 2, any));
  }
  if (type.is_optional)
    add(ElementTypeOf(DType::kBool), std::vector<ModelDimension>());
  return ports;
}

// The attribute that lists the inputs or the outputs, if any is not plain.
class Groups {
 public:
  void Add(const std::string& name, const ValueType& type) {
    are_plain_ &= type.is_plain();
    groups_.push_back(Tuple({String(name), String(type.ToString())}));
  }
  Expr ToAttribute() const { return are_plain_ ? Expr() : Tuple(groups_); }

 private:
  std::vector<Expr> groups_;
  bool are_plain_ = true;
};

bool MayRefuse(const Function& function) {
  return Any(function, [](const Assert& check) {
    return check.message().value().starts_with(kRunTimeRefusal);
  });
}

class MainImporter {
 public:
  MainImporter(const Model& model, const OnnxSource& source)
      : model_(model),
        source_(source),
        assumptions_(source.assumed, source.guess),
        importer_(model, assumptions_, random_keys_) {}

  absl::StatusOr<ImportedMain> Import() {
    const absl::flat_hash_map<std::string, GraphValue> inputs = DeclareInputs();
    WEFT_RETURN_IF_ERROR(CheckSourceNamesExist());
    const GraphValues outputs = importer_.ImportMain(inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const ModelPort& port = model_.graph.outputs[i];
      importer_.Try("output " + Quote(port.name),
                    [&] { AddOutput(port, outputs[i]); });
    }
    if (importer_.needs_call())
      return ImportedMain{OnlySignature(), importer_.status(), {}};
    WEFT_RETURN_IF_ERROR(importer_.status());
    if (outputs.empty()) return Invalid("the model has no outputs");
    if (results_.size() < result_names_.size())
      return Invalid("an output of the model is left out");
    Attributes attributes = EntryAttributes();
    if (const Var& seed = random_keys_.seed_of_call()) {
      params_.push_back(seed);
      attributes =
          attributes.With(std::string(kTakesSeedAttribute), Bool(true));
    }
    Function main = builder_.Finish(
        params_, results_.size() == 1 ? results_[0] : Tuple(results_),
        attributes);
    if (MayRefuse(main))
      main.set_attributes(
          attributes.With(std::string(kMayRefuseAttribute), Bool(true)));
    return ImportedMain{std::move(main), absl::OkStatus(),
                        assumptions_.outcomes()};
  }

 private:
  // All symbols are made before any statement, so that the memory plan can use
  // what follows from them.
  absl::flat_hash_map<std::string, GraphValue> DeclareInputs() {
    absl::flat_hash_set<std::string> initialized;
    for (const ModelInitializer& initializer : model_.graph.initializers)
      initialized.insert(initializer.name);
    for (const ModelPort& port : model_.graph.inputs) {
      for (const ModelDimension& dim :
           port.dims.value_or(std::vector<ModelDimension>())) {
        if (const auto* name = std::get_if<std::string>(&dim))
          named_dimensions_.insert(*name);
      }
    }
    absl::flat_hash_map<std::string, GraphValue> inputs;
    std::vector<std::pair<const ModelPort*, Arrays>> declared;
    for (const ModelPort& port : model_.graph.inputs) {
      if (initialized.contains(port.name) && !source_.fed.contains(port.name)) {
        if (model_.has_defaults && !source_.constants.contains(port.name))
          defaults_.push_back(String(port.name));
        continue;
      }
      importer_.Try(PlaceOf(port), [&] {
        if (!inputs.try_emplace(port.name).second) Fail("it is defined twice");
        Arrays tensors = AddParameters(port);
        declared.emplace_back(&port, std::move(tensors));
      });
    }
    for (const auto& [port, tensors] : declared) {
      builder_.set_span(Span::Named(PlaceOf(*port)));
      importer_.Try(PlaceOf(*port), [&] {
        inputs[port->name] = ValueOf(*port->type, tensors);
      });
    }
    return inputs;
  }

  static std::string PlaceOf(const ModelPort& port) {
    return "input " + Quote(port.name);
  }

  Arrays AddParameters(const ModelPort& input) {
    input_groups_.Add(input.name, Check(input.type));
    Arrays tensors;
    for (const DeclaredPort& port :
         PortsOf(input.name, *input.type, input.dims)) {
      params_.push_back(
          WithSpan(Var(port.name, TypeOf(port)), Span::Named(PlaceOf(input))));
      builder_.Name(params_.back(), port.name);
      tensors.emplace_back(params_.back());
    }
    return tensors;
  }

  static GraphValue ValueOf(const ValueType& type, const Arrays& tensors) {
    if (!tensors[0].expr().type().As<TensorType>().has_rank())
      UnsupportedBeforeCall("an input of unknown rank, which --shape can give");
    if (type.kind != ValueType::Kind::kSequence)
      return GraphValue::FromPorts(type, tensors, {});
    const Array shapes = tensors[1].OfRank(2, "the shapes");
    const std::optional<int64_t> rank = AsInt(shapes.dim(1));
    if (!rank)
      UnsupportedBeforeCall(
          "a sequence of unknown rank, which --shape can give");
    if (*rank > static_cast<int64_t>(kMaxRank))
      Unsupported("a rank over ", kMaxRank);
    const Array sizes = shapes.Map("abs").Reduce("prod", {1}, false);
    Require(Eq(sizes.ReduceAll("sum").Element(),
               tensors[0].OfRank(1, "the elements").size()),
            "the shapes of the sequence do not account for its elements");
    // ONNX Runtime does not hold the items to their declared dimensions.
    return GraphValue::FromPorts(type, tensors, {Dims(*rank)});
  }

  Type TypeOf(DeclaredPort port) {
    if (const auto given = source_.shapes.find(port.name);
        given != source_.shapes.end()) {
      port.dims.emplace();
      for (const DeclaredSize& size : given->second)
        std::visit([&](const auto& each) { port.dims->emplace_back(each); },
                   size);
    }
    if (!port.dims) return TensorType::Unranked(port.dtype);
    if (port.dims->size() > kMaxRank) Unsupported("a rank over ", kMaxRank);
    std::vector<Expr> dims;
    for (const ModelDimension& dim : *port.dims) {
      const auto* name = std::get_if<std::string>(&dim);
      if (const auto* number = std::get_if<int64_t>(&dim)) {
        dims.push_back(Index(*number));
      } else if (name != nullptr && !name->empty()) {
        dims.push_back(SymbolNamed(*name));
      } else {
        dims.push_back(SymbolNamed(
            UnusedName(absl::StrCat(port.name, "_dim", dims.size()))));
      }
    }
    const absl::StatusOr<Type> type = ResultType(port.dtype, dims);
    if (!type.ok()) Fail("the shape ", FormatDims(dims), " is too large");
    return *type;
  }

  std::string UnusedName(std::string name) const {
    while (named_dimensions_.contains(name)) name += '_';
    return name;
  }

  Expr SymbolNamed(const std::string& name) {
    Expr& symbol = symbols_[name];
    if (!symbol)
      symbol = source_.dims.contains(name) ? Expr(Index(source_.dims.at(name)))
                                           : builder_.NewExtent(name);
    return symbol;
  }

  absl::Status CheckSourceNamesExist() const {
    const auto append = [](std::string* out, const auto& symbol) {
      *out += Escape(symbol.first);
    };
    for (const auto& [name, value] : source_.dims) {
      if (symbols_.contains(name)) continue;
      return Invalid("the model has no dimension `", name, "`; it has ",
                     symbols_.empty() ? "none that is symbolic"
                                      : absl::StrJoin(symbols_, ", ", append));
    }
    std::set<std::string> names;
    for (const Var& param : params_) names.insert(Escape(param.name()));
    for (const auto& [name, shape] : source_.shapes) {
      if (!names.contains(Escape(name)))
        return Invalid("the model has no input `", name, "`; it has ",
                       names.empty() ? "none" : absl::StrJoin(names, ", "));
    }
    return absl::OkStatus();
  }

  // A declared shape is often stale, and ONNX Runtime runs such a model. So
  // only the declared type counts. `value` is null if it could not be imported.
  void AddOutput(const ModelPort& port, GraphValue value) {
    if (absl::IsUnimplemented(port.type.status())) Check(port.type);
    if (value && port.type.ok())
      value = port.type->is_optional ? value.AsOptional() : value.Held();
    const ValueType type = port.type.value_or(
        value ? value.type()
              : ValueType{.element = ElementTypeOf(DType::kF32)});
    output_groups_.Add(port.name, type);
    for (const DeclaredPort& each : PortsOf(port.name, type, std::nullopt)) {
      result_names_.push_back(String(each.name));
      result_types_.push_back(TensorType::Unranked(each.dtype));
    }
    if (!value) return;
    if (type != value.type())
      Fail("it is declared as ", type.ToString(), ", but is computed as ",
           value.type().ToString());
    for (const Array& tensor : value.ToPorts())
      results_.push_back(formula::Materialized(tensor.expr()));
  }

  Attributes EntryAttributes() const {
    return Attributes()
        .With(std::string(kOutputNamesAttribute), Tuple(result_names_))
        .With(std::string(kInputGroupsAttribute), input_groups_.ToAttribute())
        .With(std::string(kOutputGroupsAttribute), output_groups_.ToAttribute())
        .With(std::string(kDefaultsAttribute),
              defaults_.empty() ? Expr() : Tuple(defaults_));
  }

  Function OnlySignature() const {
    return {Signature(Level::kGraph, params_,
                      result_types_.size() == 1 ? result_types_[0]
                                                : TupleType(result_types_)),
            Nop(), EntryAttributes()};
  }

  const Model& model_;
  const OnnxSource& source_;
  formula::Builder builder_;
  Assumptions assumptions_;
  RandomKeys random_keys_;
  GraphImporter importer_;
  absl::flat_hash_set<std::string> named_dimensions_;
  std::map<std::string, Expr> symbols_;
  std::vector<Var> params_;
  std::vector<Expr> defaults_;
  std::vector<Expr> results_;
  std::vector<Expr> result_names_;
  std::vector<Type> result_types_;
  Groups input_groups_;
  Groups output_groups_;
};

}  // namespace

absl::StatusOr<ImportedMain> ImportMain(const Model& model,
                                        const OnnxSource& source) {
  return MainImporter(model, source).Import();
}

}  // namespace weft::onnx_import
