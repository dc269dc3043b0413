alias(
    name = "dashboard",
    actual = "//benchmarks/dashboard",
)
