"""Bazel rules for users of Weft. See docs/deploying.md."""

def _compiled_model(ctx):
    arguments = ["compile", ctx.file.model.path, "-o", ctx.outputs.archive.path]
    ctx.actions.run(
        executable = ctx.executable._weft,
        arguments = arguments + ctx.attr.flags,
        inputs = [ctx.file.model] + ctx.files.data,
        outputs = [ctx.outputs.archive, ctx.outputs.header],
        mnemonic = "WeftCompile",
        progress_message = "Compiling the model " + ctx.file.model.short_path,
    )

_compile_model = rule(
    implementation = _compiled_model,
    attrs = {
        "archive": attr.output(),
        "data": attr.label_list(allow_files = True),
        "flags": attr.string_list(),
        "header": attr.output(),
        "model": attr.label(allow_single_file = True),
        # Another configuration would build the whole compiler a second time.
        "_weft": attr.label(default = Label("//:weft"), executable = True, cfg = "target"),
    },
)

def weft_library(name, model, data = [], cpu = "x86-64-v3", dims = {}, entry = None, flags = [], **attributes):
    """A `cc_library` that holds a compiled model. Its header is `NAME.h`.

    Args:
      name: also starts the name of the function `NAME_library`.
      model: a `.onnx` or `.weft` file.
      data: the model's external data.
      cpu: the processor. It is never the host's by default, so that every machine builds the same bytes.
      dims: a size for each symbolic dimension that is to be fixed.
      entry: the function to compile, if there are several.
      flags: more arguments for `weft compile`.
      **attributes: for the `cc_library`, such as `visibility`.
    """
    _compile_model(
        name = name + "_compiled",
        model = model,
        data = data,
        archive = name + ".a",
        header = name + ".h",
        flags = ["--cpu", cpu] + (["--entry", entry] if entry else []) +
                ["--dim=%s=%d" % dim for dim in dims.items()] + flags,
        testonly = attributes.get("testonly"),
        tags = attributes.get("tags"),
    )
    native.cc_library(
        name = name,
        srcs = [name + ".a"],
        hdrs = [name + ".h"],
        linkopts = ["-pthread"] + attributes.pop("linkopts", []),
        **attributes
    )
