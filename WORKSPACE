workspace(name = "weft")

load("//third_party:python.bzl", "python_headers")
load("//third_party:repositories.bzl", "weft_repositories", "weft_stand_ins")

weft_stand_ins()

weft_repositories()

# Only the Python package needs it.
python_headers(name = "system_python")
