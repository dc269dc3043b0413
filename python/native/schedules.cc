// Schedules by hand, for `weft.Schedule`.

#include <pybind11/stl.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/compile.h"
#include "python/native/bindings.h"
#include "python/native/node_object.h"
#include "transforms/hand/schedule.h"

namespace weft::python {
namespace {

using Remarks = std::vector<std::pair<Span, std::string>>;

struct OpenSchedule {
  Schedule schedule;
  std::shared_ptr<Remarks> remarks;
};

OpenSchedule Open(Module module, std::string_view kernel, bool strict_fp,
                  std::string cpu) {
  RequireValid(module);
  const auto remarks = std::make_shared<Remarks>();
  CompileOptions options;
  options.strict_fp = strict_fp;
  options.cpu = std::move(cpu);
  options.on_remark = [remarks](Span span, std::string_view text) {
    remarks->emplace_back(span, text);
  };
  return {ValueOrRaise(Schedule::Of(std::move(module), kernel,
                                    ValueOrRaise(MakePassContext(options)))),
          remarks};
}

// A method of `Schedule` that raises where it would give an error.
template <class... Operands>
auto Raising(absl::Status (Schedule::*step)(Operands...)) {
  return [step](OpenSchedule& self, Operands... operands) {
    RaiseIfError((self.schedule.*step)(operands...));
  };
}

template <class... Operands>
auto Raising(absl::StatusOr<std::string> (Schedule::*step)(Operands...)) {
  return [step](OpenSchedule& self, Operands... operands) {
    return ValueOrRaise((self.schedule.*step)(operands...));
  };
}

std::pair<std::string, std::string> Split(OpenSchedule& self,
                                          std::string_view loop, int64_t factor,
                                          const std::string& outer,
                                          const std::string& inner) {
  const Schedule::Parts parts =
      ValueOrRaise(self.schedule.Split(loop, factor, outer, inner));
  return {parts.outer, parts.inner};
}

std::pair<Module, Remarks> Finish(OpenSchedule& self) {
  Module module = ValueOrRaise(self.schedule.Finish());
  return {std::move(module), std::exchange(*self.remarks, {})};
}

}  // namespace

void BindSchedules(py::module_& module) {
  py::class_<OpenSchedule>(module, "Schedule")
      .def(py::init(&Open))
      .def("loops", [](OpenSchedule& self) { return self.schedule.Loops(); })
      .def("outline",
           [](OpenSchedule& self) { return self.schedule.Outline(); })
      .def("steps", [](OpenSchedule& self) { return self.schedule.Steps(); })
      .def("split", &Split)
      .def("reorder", Raising(&Schedule::Reorder))
      .def("fuse", Raising(&Schedule::Fuse))
      .def("unroll", Raising(&Schedule::Unroll))
      .def("vectorize", Raising(&Schedule::Vectorize))
      .def("parallel", Raising(&Schedule::Parallel))
      .def("stage", Raising(&Schedule::Stage))
      .def("compute_at", Raising(&Schedule::ComputeAt))
      .def("rfactor", Raising(&Schedule::RFactor))
      .def("use_instruction", Raising(&Schedule::UseInstruction))
      .def("automatic_plan",
           [](OpenSchedule& self) {
             return ValueOrRaise(self.schedule.AutomaticPlan());
           })
      .def("follow_plan", Raising(&Schedule::FollowPlan))
      .def("apply", Raising(&Schedule::Apply))
      .def("finish", &Finish);
}

}  // namespace weft::python
