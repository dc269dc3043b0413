# What a compiled module needs in order to run. No IR, and no LLVM.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_runtime"])

cc_library(
    name = "check",
    srcs = ["check.cc"],
    hdrs = ["check.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "dtype",
    srcs = ["dtype.cc"],
    hdrs = ["dtype.h"],
)

cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    deps = [
        ":check",
        ":status_macros",
        ":tensor",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scalar",
    srcs = ["scalar.cc"],
    hdrs = ["scalar.h"],
    deps = [":dtype"],
)

cc_library(
    name = "status_macros",
    hdrs = ["status_macros.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "tensor",
    srcs = ["tensor.cc"],
    hdrs = ["tensor.h"],
    deps = [
        ":check",
        ":dtype",
        ":scalar",
        ":status_macros",
        "//runtime/system:memory_limit",
        "//runtime/system:pages",
        "//third_party:absl",
    ],
)

cc_test(
    name = "errors_test",
    size = "small",
    srcs = [
        "check_test.cc",
        "status_macros_test.cc",
    ],
    deps = [
        ":check",
        ":status_macros",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "npy_test",
    size = "small",
    srcs = ["npy_test.cc"],
    deps = [
        ":npy",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "values_test",
    size = "small",
    srcs = [
        "dtype_test.cc",
        "scalar_test.cc",
        "tensor_test.cc",
    ],
    deps = [
        ":dtype",
        ":scalar",
        ":tensor",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "value",
    srcs = ["value.cc"],
    hdrs = ["value.h"],
    deps = [
        ":dtype",
        ":scalar",
        ":tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "externs",
    srcs = ["externs.cc"],
    hdrs = ["externs.h"],
    deps = [
        ":dtype",
        ":scalar",
        ":status_macros",
        ":value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "value_text",
    srcs = ["value_text.cc"],
    hdrs = ["value_text.h"],
    deps = [
        ":value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "context",
    hdrs = ["context.h"],
    deps = [
        ":rehearsal",
        ":status_macros",
        ":value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dlpack",
    srcs = ["dlpack.cc"],
    hdrs = ["dlpack.h"],
    deps = [
        ":status_macros",
        ":tensor",
        "//third_party:absl",
        "//third_party:dlpack",
    ],
)

cc_library(
    name = "interface",
    hdrs = ["interface.h"],
    deps = [
        ":dtype",
    ],
)

cc_library(
    name = "device_storage",
    srcs = ["device_storage.cc"],
    hdrs = ["device_storage.h"],
    deps = [
        ":context",
        ":status_macros",
        ":value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "device_tensor",
    srcs = ["device_tensor.cc"],
    hdrs = ["device_tensor.h"],
    deps = [
        ":device_storage",
        ":status_macros",
        ":tensor",
        ":value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = [
        ":context",
        ":device_storage",
        ":interface",
        ":status_macros",
        ":tensor_forms",
        ":value_text",
        "//runtime/machine:object_pool",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tensor_forms",
    srcs = ["tensor_forms.cc"],
    hdrs = ["tensor_forms.h"],
    deps = [
        ":interface",
        ":status_macros",
        ":value",
        ":value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cancellation",
    hdrs = ["cancellation.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "rehearsal",
    hdrs = ["rehearsal.h"],
)

# What a compiled library holds. See runtime/library/BUILD.
filegroup(
    name = "standalone_sources",
    srcs = glob(["*.h"]) + [
        "device_storage.cc",
        "device_tensor.cc",
        "dlpack.cc",
        "dtype.cc",
        "externs.cc",
        "model.cc",
        "scalar.cc",
        "seeds.cc",
        "state.cc",
        "tensor.cc",
        "tensor_forms.cc",
        "value.cc",
        "value_text.cc",
    ],
    visibility = ["//runtime/library:__pkg__"],
)

cc_library(
    name = "strings",
    srcs = ["strings.cc"],
    hdrs = ["strings.h"],
    deps = [
        ":status_macros",
        ":tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "seeds",
    srcs = ["seeds.cc"],
    hdrs = ["seeds.h"],
    deps = [":model"],
)

cc_library(
    name = "state",
    srcs = ["state.cc"],
    hdrs = ["state.h"],
    deps = [
        ":device_storage",
        ":model",
        ":status_macros",
        ":tensor_forms",
        "//runtime/system:pages",
        "//third_party:absl",
    ],
)

cc_library(
    name = "c_function",
    srcs = ["c_function.cc"],
    hdrs = ["c_function.h"],
    linkopts = ["-ldl"],
    deps = [
        ":c_prototype",
        ":externs",
        ":status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "c_prototype",
    srcs = ["c_prototype.cc"],
    hdrs = ["c_prototype.h"],
    deps = [
        ":dtype",
        ":status_macros",
        "//third_party:absl",
    ],
)
