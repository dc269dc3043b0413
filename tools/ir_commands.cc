// `weft opt`, `weft compile`, `weft passes` and `weft ops`.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "driver/file_extension.h"
#include "driver/library.h"
#include "driver/load.h"
#include "frontends/onnx/export/export.h"
#include "frontends/onnx/import.h"
#include "ir/op.h"
#include "ir/text/dot.h"
#include "ir/text/printer.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "tools/commands.h"
#include "tools/validating.h"
#include "transforms/registry.h"

namespace weft {
namespace {

// These commands work on the whole module, so only the flags that fix sizes
// need an entry.
absl::StatusOr<Module> LoadSpecialized(const Invocation& invocation,
                                       Console& console) {
  console.SetActivity(absl::StrCat("loading ", invocation.source.path));
  const ModelSource& source = invocation.source;
  if (source.entry.empty() && source.dims.empty() && source.shapes.empty() &&
      source.assumed.empty() && !source.changes_ports())
    return LoadModule(invocation.source.path);
  WEFT_ASSIGN_OR_RETURN(LoadedEntry loaded, LoadEntry(invocation.source));
  return std::move(loaded.module);
}

// The invocation's options, with the reports on passes that it asks for.
CompileOptions ReportingOptions(const Invocation& invocation,
                                Console& console) {
  CompileOptions options = invocation.options;
  if (invocation.remarks) {
    options.on_remark = [&](Span span, std::string_view remark) {
      console.Note(absl::StrCat(span.Location(), span.known() ? ": " : "",
                                "remark: ", remark, "\n"));
    };
  }
  options.on_report = [&](std::string_view report) {
    console.Note(absl::StrCat(report, "\n"));
  };
  options.on_warning = [&](std::string_view warning) {
    console.Note(absl::StrCat("warning: ", warning, "\n"));
  };
  options.pipeline.before_pass = [&](std::string_view pass) {
    console.SetActivity(pass);
  };
  options.pipeline.after_pass = [&](std::string_view pass, const Module& module,
                                    double seconds) {
    console.SetActivity("compiling");
    if (invocation.time_passes) {
      console.Note(
          absl::StrFormat("%10.3f ms  %s\n", seconds * 1e3, std::string(pass)));
    }
    if (std::ranges::any_of(invocation.print_after,
                            [&](const std::string& name) {
                              return name == pass || name == "all";
                            })) {
      console.Note(
          absl::StrCat("// After ", pass, ":\n",
                       Print(module, {invocation.options.elide_constants})));
    }
  };
  return options;
}

absl::Status ValidateIfAsked(const Module& module, ValidationOptions options,
                             const Invocation& invocation, Console& console) {
  if (!invocation.validates) return absl::OkStatus();
  if (!invocation.source.entry.empty() || !invocation.inputs.empty()) {
    WEFT_ASSIGN_OR_RETURN(options.entries.emplace_back(),
                          ChooseEntry(module, invocation.source.entry));
  }
  if (!invocation.inputs.empty()) {
    WEFT_ASSIGN_OR_RETURN(
        options.args,
        ArgumentsToValidateOn(*module.Find(options.entries[0]), invocation));
  }
  return ValidateAndReport(module, std::move(options), invocation, console);
}

absl::Status CompileLibrary(const Invocation& invocation, Console& console) {
  console.SetActivity(absl::StrCat("loading ", invocation.source.path));
  WEFT_ASSIGN_OR_RETURN(LoadedEntry loaded, LoadEntry(invocation.source));
  internal::KeepOnlyEntry(loaded.module, loaded.entry);
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(loaded.module));
  WEFT_RETURN_IF_ERROR(ValidateIfAsked(
      loaded.module, ValidationOfCompiling(invocation, Stage::kCfg), invocation,
      console));
  return WriteLibrary(std::move(loaded.module), loaded.entry,
                      ReportingOptions(invocation, console),
                      *invocation.library, invocation.library_name);
}

absl::Status WriteModule(const Module& module, const Invocation& invocation,
                         Console& console) {
  const std::string& path = *invocation.output;
  console.SetActivity(absl::StrCat("writing ", path));
  if (HasExtension(path, ".onnx")) {
    WEFT_ASSIGN_OR_RETURN(std::string entry,
                          ChooseEntry(module, invocation.source.entry));
    return ExportOnnx(module, path, {.entry = std::move(entry)});
  }
  const std::string text = Print(module, {invocation.options.elide_constants});
  return WriteFilesAtomically({{path, {text}}});
}

std::string Usage(const OpDefinition& op) {
  std::vector<std::string> parts;
  for (const OperandSpec& operand : op.operands) {
    parts.push_back(absl::StrCat(operand.name,
                                 operand.arity == Arity::kMaybe ? "?" : "",
                                 operand.arity == Arity::kMany ? "..." : ""));
  }
  for (const AttributeSpec& attribute : op.attributes) {
    const Expr& preset = attribute.default_value;
    parts.push_back(absl::StrCat(attribute.name, attribute.optional ? "?" : "",
                                 " = ", preset ? Print(preset) : "_"));
  }
  return absl::StrCat(op.name, "(", absl::StrJoin(parts, ", "), ")");
}

}  // namespace

absl::Status OptCommand(const Invocation& invocation, Console& console) {
  WEFT_ASSIGN_OR_RETURN(Module module, LoadSpecialized(invocation, console));
  const CompileOptions options = ReportingOptions(invocation, console);
  WEFT_ASSIGN_OR_RETURN(const PassContext context, MakePassContext(options));
  if (!invocation.passes.empty()) {
    WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  }
  WEFT_RETURN_IF_ERROR(ValidateIfAsked(
      module, {.pipeline = invocation.passes, .compile = invocation.options},
      invocation, console));
  if (!invocation.passes.empty()) {
    WEFT_RETURN_IF_ERROR(
        RunPipeline(invocation.passes, module, context, options.pipeline));
    WEFT_RETURN_IF_ERROR(
        WithContext(Verify(module), "the passes broke the module"));
  }
  if (invocation.output) return WriteModule(module, invocation, console);
  console.SetActivity("printing");
  console.Print(invocation.draws ? PrintDot(module)
                                 : Print(module, {options.elide_constants}));
  return absl::OkStatus();
}

absl::Status CompileCommand(const Invocation& invocation, Console& console) {
  if (invocation.library) return CompileLibrary(invocation, console);
  WEFT_ASSIGN_OR_RETURN(Module module, LoadSpecialized(invocation, console));
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  WEFT_RETURN_IF_ERROR(ValidateIfAsked(
      module, ValidationOfCompiling(invocation, invocation.stage), invocation,
      console));
  WEFT_ASSIGN_OR_RETURN(const std::string text,
                        EmitStage(std::move(module), invocation.stage,
                                  ReportingOptions(invocation, console)));
  console.Print(text);
  return absl::OkStatus();
}

void ListPasses(const Invocation& invocation, Console& console) {
  if (!invocation.passes.empty()) {
    console.Print(absl::StrCat(PrintPipeline(invocation.passes), "\n"));
    return;
  }
  for (const Pass& pass : AllPasses()) {
    std::vector<std::string_view> options = pass.options;
    for (const auto& more : {pass.float_options, pass.string_options})
      options.insert(options.end(), more.begin(), more.end());
    std::string usage(pass.name);
    if (!options.empty())
      absl::StrAppend(&usage, "(", absl::StrJoin(options, "=, "), "=)");
    console.Print(
        absl::StrFormat("%-26s %s\n", usage, std::string(pass.summary)));
  }
}

void ListOps(const Invocation& invocation, Console& console) {
  if (invocation.lists_onnx) {
    console.Print(OnnxOpTable());
    return;
  }
  for (const OpDefinition* op : AllOps()) {
    console.Print(absl::StrCat(Usage(*op), "\n    ", op->summary, "\n"));
  }
}

}  // namespace weft
