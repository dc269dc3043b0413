load("//third_party:cc.bzl", "cc_library")

# Each file uses only those before it.
LIBRARY = [
    "f16.cl",
    "f32.cl",
    "wide.cl",
    "f64.cl",
    "f64_functions.cl",
]

genrule(
    name = "library",
    srcs = LIBRARY,
    outs = ["library.cc"],
    cmd = """{
        echo '#include <string_view>'
        echo 'namespace weft::opencl { extern const std::string_view kLibrary = R"cl('
        for file in $(SRCS); do cat $$file && echo; done
        echo ')cl"; }'
    } >$@""",
)

cc_library(
    name = "routines",
    srcs = [
        "library.cc",
        "routines.cc",
    ],
    hdrs = ["routines.h"],
    visibility = ["//backends/opencl:__pkg__"],
    deps = ["//third_party:absl"],
)
