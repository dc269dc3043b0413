"""Builds the runtime as one object file, which Weft carries and copies into each library."""

_SUBSET = "runtime/library/abseil_subset.h"

def _standalone_runtime(ctx):
    sources = [file for file in ctx.files.srcs if file.extension == "cc"]

    # One translation unit parses the standard headers once, and lets all but the API be local.
    whole = ctx.actions.declare_file(ctx.label.name + "/whole.cc")
    ctx.actions.write(whole, "".join(['#include "%s"\n' % file.path for file in sources]))
    stand_ins = [
        ctx.actions.declare_file("%s/absl/%s.h" % (ctx.label.name, header))
        for header in ctx.attr.abseil_headers
    ]
    for stand_in in stand_ins:
        ctx.actions.write(stand_in, '#include "%s"\n' % _SUBSET)

    root = ctx.label.workspace_root or "."
    output = ctx.actions.declare_file(ctx.label.name + ".o")
    flags = [
        "--target=%s-linux-gnu" % ctx.attr.architecture,
        "-O2",
        "-fPIC",
        "-ffp-contract=off",
        "-fvisibility=hidden",
    ] + ctx.attr.copts
    front_end = ["-std=c++20", "-Xclang", "-disable-llvm-passes", "-I" + whole.dirname, "-I" + root, "-I."]

    # The same bytes, whether Weft is the main workspace or another's dependency.
    front_end += ["-ffile-prefix-map=%s/=" % root, "-ffile-prefix-map=./%s/=" % root]
    ctx.actions.run_shell(
        command = " | ".join([
            "set -o pipefail; clang-22 {flags} {front_end} -emit-llvm -c -xc++ - -o - <{whole}",
            "opt-22 -passes=internalize,globaldce '-internalize-public-api-list=weft_*'",
            "clang-22 {flags} -c -xir - -o {output}",
        ]).format(
            flags = " ".join(flags),
            front_end = " ".join(front_end),
            whole = whole.path,
            output = output.path,
        ),
        inputs = ctx.files.srcs + stand_ins + [whole],
        outputs = [output],
        mnemonic = "StandaloneRuntime",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

standalone_runtime = rule(
    doc = "An object file whose only global symbols start with `weft_`.",
    implementation = _standalone_runtime,
    attrs = {
        "abseil_headers": attr.string_list(default = [
            "cleanup/cleanup",
            "container/flat_hash_map",
            "container/inlined_vector",
            "status/status",
            "status/statusor",
            "strings/ascii",
            "strings/escaping",
            "strings/match",
            "strings/numbers",
            "strings/str_cat",
            "strings/str_join",
            "strings/str_split",
            "types/span",
        ]),
        "architecture": attr.string(default = "x86_64"),
        "copts": attr.string_list(),
        "srcs": attr.label_list(allow_files = True),
    },
)

def system_archive(name, architecture, runtimes):
    """An archive of all that lld needs to make a shared library of a runtime and its kernels.

    Args:
      name: the archive is this with `.ar`.
      architecture: `x86_64` or `aarch64`.
      runtimes: the object files whose calls of the compiler's helpers it must serve.
    """
    stubs = Label("//third_party/stubs:" + architecture)
    native.genrule(
        name = name,
        srcs = runtimes + [stubs],
        outs = [name + ".ar"],
        cmd = """
            locate() {{ clang-22 --target={architecture}-linux-gnu -print-file-name=$$1; }}
            support=$$(mktemp -d)/support.o
            ld.lld-22 --relocatable -o $$support \\
                $$(llvm-nm-22 --undefined-only --just-symbol-name {runtimes} | sed -n 's/^[^:]*[^:]$$/-u&/p') \\
                $$(locate crtbeginS.o) $$(locate libgcc.a) $$(locate libc_nonshared.a) $$(locate crtendS.o)
            llvm-ar-22 qcSD $@ $$support $(locations {stubs})
            rm -r $$(dirname $$support)
        """.format(
            architecture = architecture,
            runtimes = " ".join(["$(location %s)" % runtime for runtime in runtimes]),
            stubs = stubs,
        ),
    )

def embedded_files(name, files):
    """An object file in which the bytes of each file lie from a symbol to that symbol with `_end`.

    Args:
      name: the object file is this with `.pic.o`.
      files: a label for each symbol.
    """
    lines = ['.section .note.GNU-stack,""', ".section .rodata"]
    for symbol, label in files.items():
        lines += [
            ".globl {0}, {0}_end".format(symbol),
            ".hidden {0}, {0}_end".format(symbol),
            ".balign 16",
            '{0}: .incbin "$(location {1})"'.format(symbol, label),
            symbol + "_end:",
        ]
    native.genrule(
        name = name,
        srcs = files.values(),
        outs = [name + ".pic.o"],
        cmd = "printf '%%s\\n' %s | clang-22 -c -xassembler - -o $@" % " ".join(["'%s'" % line for line in lines]),
    )
