// Compiling models, and calling them.

#include <pybind11/stl.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/fixed_array.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "driver/compile.h"
#include "driver/inputs/input_remedy.h"
#include "driver/load.h"
#include "driver/model.h"
#include "driver/model_format.h"
#include "driver/target_names.h"
#include "ir/stack.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/device_arrays.h"
#include "python/native/external_functions.h"
#include "python/native/gil.h"
#include "python/native/interruption.h"
#include "python/native/node_object.h"
#include "python/native/python_passes.h"
#include "runtime/cancellation.h"
#include "runtime/device_storage.h"
#include "runtime/system/thread_pool.h"

namespace weft::python {
namespace {

constexpr int kCancelAttempts = 100;
constexpr std::chrono::microseconds kCancelPause(200);

absl::Status WithRemedy(const absl::Status& status,
                        const std::vector<Port>& ports,
                        absl::Span<const Tensor> inputs) {
  if (absl::IsCancelled(status)) return status;
  std::string message(status.message());
  for (size_t i = 0; i < ports.size(); ++i) {
    const std::string remedy = RemedyFor(ports[i], inputs[i]);
    if (!remedy.empty())
      absl::StrAppend(&message, "\nTo make `", ports[i].name, "` fit, ", remedy,
                      ".");
  }
  return {status.code(), message};
}

// The pass that a compilation has reached, which another thread may ask for.
class Activity {
 public:
  void Set(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    text_ = text;
  }
  std::string Get() {
    const std::scoped_lock lock(mutex_);
    return text_;
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

// A model, and the contexts of the calls that have ended. Only the GIL guards
// them, so a forked child never finds them locked.
class CallableModel {
 public:
  CallableModel(absl::StatusOr<std::shared_ptr<const Model>> model, int threads)
      : model_(ValueOrRaise(std::move(model))), threads_(threads) {
    idle_.push_back(NewCaller());
  }
  CallableModel(const CallableModel&) = delete;
  CallableModel& operator=(const CallableModel&) = delete;

  const Model& model() const { return *model_; }
  void set_seed(std::optional<uint64_t> seed) { seed_ = seed; }
  // The model reads these bytes if it is compiled again.
  void Keep(py::object contents) { contents_ = std::move(contents); }

  std::unique_ptr<CallableModel> WithInputs(
      const std::vector<std::string>& names) const {
    std::unique_ptr<CallableModel> fed;
    {
      const WithoutGil released;
      fed = WithStack([&] {
        return std::make_unique<CallableModel>(model_->with_inputs(names),
                                               threads_);
      });
    }
    fed->Keep(contents_);
    return fed;
  }

  std::unique_ptr<CallableModel> NewSession() const {
    auto session = std::make_unique<CallableModel>(model_, threads_);
    session->Keep(contents_);
    return session;
  }

  // A model with state has one caller, which holds that.
  TensorCaller& IdleCaller() {
    if (idle_.empty() && !model_->interface.state.empty())
      Raise(
          absl::InvalidArgumentError("the model has state, and is in use; give "
                                     "each thread its own with `new_session`"));
    if (idle_.empty()) idle_.push_back(NewCaller());
    return *idle_.back();
  }

  // `destinations` is empty, or has for each output an array, None, or
  // the class `DeviceArray`. `group`
  // is None, or an object by which `Cancel` knows the call, and whose
  // `terminate` refuses it.
  py::tuple Run(const py::tuple& arguments, const py::tuple& destinations,
                py::handle group) {
    const Interface& ports = model_->interface;
    RaiseIfError(CheckPortCounts(
        ports, arguments.size(),
        destinations.empty() ? ports.outputs.size() : destinations.size()));
    absl::FixedArray<Tensor, 8> inputs(ports.inputs.size());
    absl::FixedArray<Tensor, 8> outputs(ports.outputs.size());
    absl::FixedArray<BorrowedTensor, 8> borrowed(inputs.size() +
                                                 destinations.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Tensor* const on_device = HandleOfDeviceArray(arguments[i]);
      inputs[i] = on_device != nullptr
                      ? *on_device
                      : borrowed[i].Read(arguments[i], ports.inputs[i].name,
                                         ports.inputs[i].dtype);
    }
    const auto is_given = [&](size_t i) {
      return !destinations.empty() && !destinations[i].is_none();
    };
    const auto stays = [&](size_t i) {
      return is_given(i) && py::handle(destinations[i]).is(DeviceArrayClass());
    };
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (is_given(i))
        outputs[i] = stays(i) ? PlaceOnDevice()
                              : borrowed[inputs.size() + i].Write(
                                    destinations[i], ports.outputs[i].name);
    }

    if (const absl::Status status =
            RunWithoutGil(inputs, absl::MakeSpan(outputs), group);
        !status.ok())
      Raise(WithRemedy(status, ports.inputs, inputs));

    py::tuple results(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      results[i] = stays(i) ? ToDeviceArray(outputs[i])
                   : is_given(i)
                       ? py::object(destinations[i])
                       : ToArray(std::move(outputs[i]), Access::kWrite);
    }
    return results;
  }

  // Stops the calls of `group`, or with None, all of them.
  bool Cancel(py::handle group) {
    bool is_any_stopped = false;
    for (Call* const call : calls_) {
      if (group.is_none() || group.is(call->group))
        is_any_stopped |= call->Cancel();
    }
    return is_any_stopped;
  }

 private:
  struct Call {
    absl::Status Run(absl::Span<const Tensor> inputs,
                     absl::Span<Tensor> outputs) {
      is_running = true;
      const absl::Cleanup end = [&] { is_running = false; };
      // A call that a signal stopped may be started again.
      return is_cancelled ? Cancellation::Error()
                          : caller->Run(inputs, outputs);
    }

    bool Cancel() {
      is_cancelled = true;
      // A context ignores a request that comes just before it starts. A library
      // of version 1 ignores them all, so the attempts are counted.
      for (int attempts = 0; is_running && attempts < kCancelAttempts;
           ++attempts) {
        if (caller->Cancel()) return true;
        std::this_thread::sleep_for(kCancelPause);
      }
      return false;
    }

    std::unique_ptr<TensorCaller> caller;
    py::handle group;
    std::atomic<bool> is_cancelled = false;
    std::atomic<bool> is_running = false;
  };

  std::unique_ptr<TensorCaller> NewCaller() const {
    return std::make_unique<TensorCaller>(
        ValueOrRaise(TensorCaller::Make(model_, threads_)));
  }

  absl::Status RunWithoutGil(absl::Span<const Tensor> inputs,
                             absl::Span<Tensor> outputs, py::handle group) {
    IdleCaller();
    Call call = {std::move(idle_.back()), group};
    idle_.pop_back();
    call.caller->SetSeed(seed_);
    calls_.push_back(&call);
    const absl::Cleanup end = [&] {
      std::erase(calls_, &call);
      idle_.push_back(std::move(call.caller));
    };
    // It is read once the call is listed, so that no request is missed.
    if (!group.is_none() && group.attr("terminate").cast<bool>())
      return Cancellation::Error();
    const auto run = [&] { return call.Run(inputs, outputs); };
    const auto cancel = [&] { call.caller->Cancel(); };
    int64_t size = 0;
    bool donates = false;
    for (const Tensor& input : inputs) {
      size += input.size();
      donates |= input.size() > 0 &&
                 std::ranges::count(outputs, input.data(), &Tensor::data) > 0;
    }
    return donates || !model_->interface.state.empty() || HasExternalFunctions()
               ? interruptible_.RunOnce(size, run, cancel)
               : interruptible_.Run(run, cancel);
  }

  py::object contents_;
  std::shared_ptr<const Model> model_;
  int threads_;
  std::optional<uint64_t> seed_;
  std::vector<std::unique_ptr<TensorCaller>> idle_;
  std::vector<Call*> calls_;
  InterruptibleCalls interruptible_;
};

// From a `weft._options.Options`.
CompileOptions ToCompileOptions(py::handle given) {
  const auto name = given.attr("target").cast<std::string>();
  const auto* const target =
      std::ranges::find(kTargets, name, &NamedTarget::name);
  if (target == kTargets.end())
    throw py::value_error("there is no target `" + name +
                          "`; choose cpu, opencl or interp");
  CompileOptions options;
  options.target = target->target;
  options.threads = given.attr("threads").cast<std::optional<int>>().value_or(
      DefaultThreadCount());
  options.cpu = given.attr("cpu").cast<std::string>();
  options.strict_fp = given.attr("strict_fp").cast<bool>();
  options.optimize = given.attr("optimize").cast<bool>();
  options.opencl.device = given.attr("device").cast<std::string>();
  if (!given.attr("weights").is_none()) {
    const auto weights = given.attr("weights").cast<std::string>();
    const std::optional<WeightFormat> format = WeightFormatNamed(weights);
    if (!format)
      throw py::value_error("there is no weight format `" + weights +
                            "`; choose f16, bf16, int8 or int4");
    options.weights = *format;
  }
  options.passes = given.attr("passes").cast<std::string>();
  if (options.passes != "default")
    options.own_passes = AllPythonPasses(Checker::kCaller);
  if (given.attr("cache").cast<bool>())
    options.cache_folder = DefaultCacheFolder();
  if (const char* const limit = std::getenv("WEFT_CACHE_MEGABYTES");
      limit != nullptr && *limit != '\0') {
    uint64_t megabytes = 0;
    if (!absl::SimpleAtoi(limit, &megabytes))
      throw py::value_error(
          "WEFT_CACHE_MEGABYTES must be a whole number of 0 or more");
    options.cache_bytes = std::min<uint64_t>(megabytes, UINT32_MAX) << 20;
  }
  return options;
}

template <class Make>
std::unique_ptr<CallableModel> MakeWithoutGil(py::handle given,
                                              Activity& activity, Make make) {
  CompileOptions options = ToCompileOptions(given);
  options.pipeline.before_pass = [&](std::string_view pass) {
    activity.Set(pass);
  };
  if (options.passes != "default") {
    options.on_warning = [](std::string_view warning) {
      const py::gil_scoped_acquire acquired;
      if (PyErr_WarnEx(PyExc_UserWarning, std::string(warning).c_str(), 1) != 0)
        throw py::error_already_set();
    };
  }
  const WithoutGil released;
  return WithStack([&] {
    return std::make_unique<CallableModel>(make(options), options.threads);
  });
}

// A `weft._source.Source`, whose bytes and arrays this borrows.
class BorrowedSource {
 public:
  explicit BorrowedSource(py::handle given)
      : contents_(given.attr("contents")),
        borrowed_(py::len(given.attr("constants"))) {
    source_.path = given.attr("path").cast<std::string>();
    if (!contents_.is_none())
      source_.bytes = std::string_view(py::bytes(contents_));
    source_.entry = given.attr("entry").cast<std::string>();
    source_.dims = py::dict(given.attr("dims")).cast<DimValues>();
    source_.state = given.attr("state").cast<StatePairs>();
    source_.last_rows =
        given.attr("last_rows").cast<std::vector<std::string>>();
    BorrowedTensor* next = borrowed_.data();
    for (const auto& [key, array] : py::dict(given.attr("constants"))) {
      const auto name = key.cast<std::string>();
      source_.constants[name] = next++->Read(array, name, std::nullopt);
    }
  }

  const ModelSource& get() const { return source_; }
  const py::object& contents() const { return contents_; }

 private:
  py::object contents_;
  absl::FixedArray<BorrowedTensor> borrowed_;
  ModelSource source_;
};

py::tuple Open(py::handle source, py::handle given, Activity& activity) {
  const BorrowedSource borrowed(source);
  std::string declaration;
  std::unique_ptr<CallableModel> model =
      MakeWithoutGil(given, activity, [&](const CompileOptions& options) {
        // Python's object owns the bytes, and the callable model keeps that.
        OpenedModel opened = ValueOrRaise(
            OpenModel(borrowed.get(), options, std::make_shared<bool>()));
        declaration = std::move(opened.declaration);
        return opened.model;
      });
  if (model->model().with_inputs) model->Keep(borrowed.contents());
  return py::make_tuple(std::move(model), declaration);
}

// Its size, or else its name, or else None.
py::object DescribeDim(const Port::Dim& dim) {
  if (dim.size >= 0) return py::cast(dim.size);
  if (dim.name.empty()) return py::none();
  return py::cast(dim.name);
}

py::list DescribePorts(const std::vector<Port>& ports) {
  py::list described;
  for (const Port& port : ports) {
    py::list dims;
    for (const Port::Dim& dim : port.dims.value_or(std::vector<Port::Dim>())) {
      dims.append(DescribeDim(dim));
    }
    described.append(py::make_tuple(
        port.name, DTypeName(port.dtype),
        port.dims ? py::object(py::tuple(dims)) : py::object(py::none())));
  }
  return described;
}

py::list DescribeGroups(const std::vector<PortGroup>& groups) {
  py::list described;
  for (const auto& [name, type, port_count] : groups)
    described.append(py::make_tuple(name, type, port_count));
  return described;
}

}  // namespace

void BindModels(py::module_& module) {
  BindDeviceArrays(module);
  py::class_<CallableModel>(module, "Model")
      .def("run", &CallableModel::Run)
      .def("cancel", &CallableModel::Cancel)
      .def("inputs",
           [](const CallableModel& self) {
             return DescribePorts(self.model().interface.inputs);
           })
      .def("outputs",
           [](const CallableModel& self) {
             return DescribePorts(self.model().interface.outputs);
           })
      .def("groups",
           [](const CallableModel& self) {
             const Interface& interface = self.model().interface;
             return py::make_tuple(DescribeGroups(interface.input_groups),
                                   DescribeGroups(interface.output_groups));
           })
      .def("defaults",
           [](const CallableModel& self) {
             return self.model().with_inputs ? self.model().interface.defaults
                                             : std::vector<std::string>();
           })
      .def("with_inputs", &CallableModel::WithInputs)
      .def("new_session", &CallableModel::NewSession)
      .def("state_length",
           [](CallableModel& self) { return self.IdleCaller().StateLength(); })
      .def("rewind",
           [](CallableModel& self, int64_t length) {
             RaiseIfError(self.IdleCaller().Rewind(length));
           })
      .def("set_seed", &CallableModel::set_seed)
      .def("awaits_call",
           [](const CallableModel& self) {
             return self.model().with_inputs && self.model().image == nullptr;
           })
      .def("save", [](const CallableModel& self) {
        return py::bytes(ValueOrRaise(SaveModel(self.model())));
      });

  py::class_<Activity>(module, "Activity")
      .def(py::init())
      .def("get", &Activity::Get);

  module.def("open_model", &Open);
  module.def("read_declaration", [](py::handle source) {
    const BorrowedSource borrowed(source);
    const WithoutGil released;
    RaiseIfError(
        FormatOfModel(borrowed.get().path, borrowed.get().bytes).status());
    return ValueOrRaise(
        WithStack([&] { return ReadOnnxDeclaration(borrowed.get()); }));
  });
  module.def("compile_module", [](Module source, py::handle settings,
                                  py::handle given, Activity& activity) {
    const BorrowedSource borrowed(settings);
    const ModelSource& wanted = borrowed.get();
    return MakeWithoutGil(given, activity, [&](const CompileOptions& options) {
      RequireValid(source);
      const std::string entry = ValueOrRaise(ChooseEntry(source, wanted.entry));
      RaiseIfError(BindSymbols(source, entry, wanted.dims));
      RaiseIfError(ChangePorts(source, entry, wanted));
      return CompileModel(std::move(source), entry, options);
    });
  });
  module.def("expand_passes", [](py::handle given) {
    const CompileOptions options = ToCompileOptions(given);
    return PrintPipeline(ValueOrRaise(ParsePipeline(options.passes, options)));
  });
  module.def("restore_model", [](const py::bytes& bytes, py::handle given) {
    const std::string_view saved = bytes;
    Activity unwatched;
    return MakeWithoutGil(given, unwatched, [&](const CompileOptions& options) {
      return RestoreModel(saved, options);
    });
  });
}

}  // namespace weft::python
