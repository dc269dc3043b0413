# `./dev reference` runs these. The tests share its idea of what is public.

exports_files(
    ["public_api.py"],
    visibility = ["//tests/python:__pkg__"],
)
