#include "checking/fuzz/random_graph.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace weft {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::Substitute;

struct Matrix {
  std::string text;
  std::string rows;
  std::string columns;
  // It ends with its dataflow block.
  bool is_local = false;
};

class GraphWriter {
 public:
  explicit GraphWriter(Dice& dice)
      : dice_(dice), dtype_(dice.Pick({"f32", "f32", "i32", "f64"})) {}

  std::string Write() {
    values_ = {{"a", "r", "c"}, {"b", "r", "c"}};
    std::string text =
        Substitute("func @mix(a: $0, b: $0) -> $0 with(private = true) {\n",
                   TypeOf(values_[0]));
    text += Bindings(1);
    StrAppend(&text, "return ", Elementwise(values_[0]).text, "\n}\n");

    can_call_ = true;
    const std::string rows = dice_.Pick({"n", "n", "3", "1"});
    const std::string columns = dice_.Pick({"m", "4", "17"});
    values_ = {{"x", rows, columns},
               {"y", rows, columns},
               {"w", columns, dice_.Pick({"k", "5", "1"})}};
    const std::string params =
        Substitute("x: $0, y: $0, w: $1, flag: bool", TypeOf(values_[0]),
                   TypeOf(values_[2]));
    std::string body = Bindings(2);
    body += Bindings(2);
    const Matrix first = dice_.Pick(values_);
    const Matrix last = values_.back();
    return Substitute(
        "$0func @main($1) -> ($2[?, ?], $2[?, ?]) {\n$3return ($4, $5)\n}\n",
        text, params, dtype_, body, first.text, last.text);
  }

 private:
  std::string TypeOf(const Matrix& value) const {
    return Substitute("$0[$1, $2]", dtype_, value.rows, value.columns);
  }

  Matrix Like(const Matrix& model) {
    std::vector<Matrix> alike = {model};
    for (const Matrix& value : values_) {
      if (value.rows == model.rows && value.columns == model.columns) {
        alike.push_back(value);
      }
    }
    return dice_.Pick(alike);
  }

  std::string Constant() {
    return Substitute("const $0[] $1", dtype_, dice_.Pick({0, 1, 1, 2, -3}));
  }

  Matrix Elementwise(const Matrix& x) {
    const std::string y = Like(x).text;
    const std::string constant = Constant();
    const char* const form = dice_.Pick(
        {"add($0, $1)", "sub($0, $1)", "mul($0, $1)", "relu($0)", "neg($0)",
         "op abs($0)", "mul($0, $2)", "add($2, $0)", "sub($0, $2)",
         "mul($0, add($2, $2))", "where(less($0, $1), $0, $2)", "$0",
         "cast(cast($0, to = f64), to = $3)", "neg(neg($0))", "relu(relu($0))",
         "add(mul($0, $1), mul($0, $1))", "($0, $1).1"});
    return {Substitute(form, x.text, y, constant, dtype_), x.rows, x.columns};
  }

  Matrix Operation() {
    const Matrix x = dice_.OneIn(2) ? values_.back() : dice_.Pick(values_);
    switch (dice_.Below(14)) {
      case 0:
        return {Substitute("transpose($0, order = [1, 0])", x.text), x.columns,
                x.rows};
      case 1:
        return {Substitute("reshape($0, [$1, $2])", x.text, x.columns, x.rows),
                x.columns, x.rows};
      case 2:
        return {Substitute("concat($0, $1, axis = 0)", x.text, Like(x).text),
                Substitute("(2 * $0)", x.rows), x.columns};
      case 3:
        return {
            Substitute("reduce_sum($0, axes = [1], keep_dims = true)", x.text),
            x.rows, "1"};
      case 4:
        return {
            Substitute("sub($0, reduce_sum($0, axes = [0], keep_dims = true))",
                       x.text),
            x.rows, x.columns};
      case 5:
        for (const Matrix& y : values_) {
          if (y.rows == x.columns) {
            return {Substitute("matmul($0, $1)", x.text, y.text), x.rows,
                    y.columns};
          }
        }
        break;
      case 7:
        for (const Matrix& y : values_) {
          if (y.rows == x.columns) {
            return {
                Substitute(
                    "crop(relu(matmul($0, $1)), [$2 - 1, 0], [1, 1], [1, $3])",
                    x.text, y.text, x.rows, y.columns),
                "1", y.columns};
          }
        }
        break;
      case 8:
        // Whether this works in place depends on what else uses the matrix.
        return {Substitute("scatter($0, reduce_sum($0, axes = [0], keep_dims = "
                           "true), const i64[1] [0])",
                           x.text),
                x.rows, x.columns};
      case 6:
        if (!can_call_) break;
        return {Substitute("@mix($0, $1)", x.text, Like(x).text), x.rows,
                x.columns};
      default:
        break;
    }
    return Elementwise(x);
  }

  std::string Define(Matrix value, bool is_local = false) {
    value.text = StrCat("t", ++names_);
    value.is_local = is_local;
    values_.push_back(value);
    return value.text;
  }

  std::string Dataflow() {
    std::string text = "dataflow {\n";
    for (int left = dice_.Between(1, 5); left > 0; --left) {
      const Matrix value = Operation();
      const bool is_local = left > 1 && !dice_.OneIn(4);
      StrAppend(&text, is_local ? "let " : "output ", Define(value, is_local),
                " = ", value.text, "\n");
    }
    std::erase_if(values_, [](const Matrix& value) { return value.is_local; });
    return text + "}\n";
  }

  // Bindings, and then a value like `model`.
  std::pair<std::string, std::string> Region(const Matrix& model, int depth) {
    const size_t mark = values_.size();
    std::string bindings = Bindings(depth - 1);
    std::string result = Elementwise(Like(model)).text;
    values_.resize(mark);
    return {std::move(bindings), std::move(result)};
  }

  std::string Binding(int depth) {
    const Matrix x = dice_.Pick(values_);
    const std::string fresh = StrCat("u", ++names_);
    switch (dice_.Below(depth > 0 ? 12 : 10)) {
      case 0:
      case 1:
      case 2:
        return Dataflow();
      case 3: {
        const std::string y = Like(x).text;
        return Substitute(
            "let $0 = ($1, $2)\nlet $0b = ($0.0, $0.1)\nlet $3 = $0b.1\n",
            fresh, x.text, y, Define(x));
      }
      case 4: {
        const Matrix cast = {"", dice_.OneIn(2) ? fresh : x.rows, x.columns};
        return Substitute("match_cast $0: $1 = $2\n", Define(cast),
                          TypeOf(cast), x.text);
      }
      case 10: {
        const std::string condition =
            can_call_ ? dice_.Pick({"flag", "!flag", "true"}) : "r > 2";
        const auto [first, a] = Region(x, depth);
        const auto [second, b] = Region(x, depth);
        return Substitute("let $0 = if $1 {\n$2$3\n} else {\n$4$5\n}\n",
                          Define(x), condition, first, a, second, b);
      }
      case 11: {
        values_.push_back({fresh + "p", x.rows, x.columns});
        const auto [body, result] = Region(x, depth);
        values_.pop_back();
        if (dice_.OneIn(2)) {
          return Substitute(
              "let $0 = func($0i: index, $0p: $1) -> (bool, index, $1) "
              "{\n$2return ($0i < 1, $0i + 1, $3)\n}\n"
              "let $4 = loop($0, true, 0, $5).2\n",
              fresh, TypeOf(x), body, result, Define(x), x.text);
        }
        return Substitute(
            "let $0 = func($0p: $1) -> $1 {\n$2return $3\n}\nlet $4 = "
            "$0($0($5))\n",
            fresh, TypeOf(x), body, result, Define(x), x.text);
      }
      default: {
        const Matrix value = Operation();
        return Substitute("let $0 = $1\n", Define(value), value.text);
      }
    }
  }

  std::string Bindings(int depth) {
    std::string text;
    for (int left = dice_.Between(0, 2 + depth); left > 0; --left) {
      text += Binding(depth);
    }
    return text;
  }

  Dice& dice_;
  std::string dtype_;
  std::vector<Matrix> values_;
  bool can_call_ = false;
  int names_ = 0;
};

}  // namespace

std::string RandomGraph(Dice& dice) { return GraphWriter(dice).Write(); }

}  // namespace weft
