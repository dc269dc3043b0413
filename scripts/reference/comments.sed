# Turns a header's plain comments into Doxygen's.

/NOLINT|clang-format|IWYU|\/\/ namespace|^#/b
1s|^// |// @file \n// |
# An example is indented by two columns, and Markdown wants four.
s|^( *)//   |\1//       |
s|^( *)//|\1///|Mg
s|([^ /]  +)// |\1///< |
