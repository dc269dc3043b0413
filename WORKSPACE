workspace(name = "weft")

load("//third_party:system_libraries.bzl", "absl_library", "llvm_library")

# Bazel would download these before building anything. See third_party/stand_ins/README.md.
[
    local_repository(
        name = name,
        path = "third_party/stand_ins/" + name,
    )
    for name in [
        "bazel_skylib",
        "remote_coverage_tools",
        "rules_cc",
        "rules_java",
        "rules_python",
    ]
]

absl_library(
    name = "system_absl",
    debian_package = "libabsl-dev",
    modules = [
        "absl_btree",
        "absl_flat_hash_map",
        "absl_flat_hash_set",
        "absl_random_random",
        "absl_statusor",
        "absl_str_format",
        "absl_synchronization",
        "absl_time",
    ],
)

llvm_library(
    name = "system_llvm",
    debian_package = "llvm-22-dev",
    llvm_config = "llvm-config-22",
)

llvm_library(
    name = "system_mlir",
    debian_package = "libmlir-22-dev",
    header_folders = ["mlir"],
    library = "MLIR",
    llvm_config = "llvm-config-22",
)
