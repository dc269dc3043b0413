// What the conformance cases do not reach: bad files, older opsets, symbolic
// shapes, and the ways in which exporters lay out a graph.

#include "frontends/onnx/import.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analysis/verifier.h"
#include "frontends/onnx/test_data.h"
#include "interp/interpreter.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using absl::StrCat;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> Words(const std::string& text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

// These give pieces of a GraphProto in protobuf's text format.
std::string Input(const std::string& name, const std::string& dims,
                  int type = onnx::TensorProto::FLOAT) {
  std::string shape;
  for (const std::string& dim : Words(dims)) {
    int64_t number = 0;
    shape += absl::SimpleAtoi(dim, &number)
                 ? StrCat("dim { dim_value: ", dim, " }")
                 : StrCat("dim { dim_param: '", dim, "' }");
  }
  return StrCat("input { name: '", name,
                "' type { tensor_type { elem_type: ", type, " shape { ", shape,
                " } } } }");
}

std::string Output(const std::string& name) {
  return StrCat("output { name: '", name, "' }");
}

std::string Ints(const std::string& name, const std::string& values) {
  return StrCat("initializer { name: '", name,
                "' data_type: 7 dims: ", Words(values).size(), " int64_data: [",
                absl::StrJoin(Words(values), ","), "] }");
}

// The node is named after its first output.
std::string Op(const std::string& type, const std::string& inputs,
               const std::string& outputs, const std::string& more = "") {
  std::string text =
      StrCat("node { op_type: '", type, "' name: '", Words(outputs)[0], "' ");
  for (const std::string& name : Words(inputs)) text += "input: '" + name + "'";
  for (const std::string& name : Words(outputs)) {
    text += "output: '" + name + "'";
  }
  return StrCat(text, more, " }");
}

std::string Attr(const std::string& name, const std::string& type_and_value) {
  return StrCat("attribute { name: '", name, "' type: ", type_and_value, " }");
}

std::string Graph(const std::string& name, const std::string& graph) {
  return Attr(name, "GRAPH g { " + graph + " }");
}

// `graph` may close itself, and go on with a function of the model.
std::string Serialized(int opset, const std::string& graph) {
  onnx::ModelProto model;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      StrCat("ir_version: 8 opset_import { version: ", opset, " } graph { ",
             graph, " }"),
      &model));
  return model.SerializeAsString();
}

Tensor Filled(DType dtype, const std::vector<int64_t>& shape, double first) {
  Tensor tensor = *Tensor::Allocate(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = first + static_cast<double>(i);
    tensor.Set(i, IsFloat(dtype) ? Scalar{.f = value}
                                 : Scalar{.i = static_cast<int64_t>(value)});
  }
  return tensor;
}

// 1, 2, 3, ...
Tensor Counting(const std::vector<int64_t>& shape) {
  return Filled(DType::kF32, shape, 1);
}

std::string Format(const Value& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    return FormatTensorElements(*tensor, 100);
  }
  std::vector<std::string> items;
  for (const Value& item : std::get<TupleValue>(value).items) {
    items.push_back(Format(item));
  }
  return absl::StrJoin(items, "; ");
}

class ImportTest : public testing::Test {
 protected:
  ImportTest() { fs::create_directories(root_ / "model"); }
  ~ImportTest() override { fs::remove_all(root_); }

  std::string Write(const std::string& name, const std::string& bytes) {
    const fs::path path = root_ / "model" / name;
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  absl::StatusOr<Module> Import(int opset, const std::string& graph) {
    return ImportOnnx(Write("m.onnx", Serialized(opset, graph)));
  }

  std::string ErrorIn(const std::string& bytes) {
    const absl::Status status = ImportOnnx(Write("m.onnx", bytes)).status();
    EXPECT_FALSE(absl::IsUnimplemented(status));
    return status.ToString();
  }

  // The results, or the error with its code.
  std::string Run(int opset, const std::string& graph,
                  const std::vector<Value>& args = {}) {
    const absl::StatusOr<Module> module = Import(opset, graph);
    if (!module.ok()) return module.status().ToString();
    EXPECT_EQ(Verify(*module), absl::OkStatus());
    const absl::StatusOr<Module> parsed = ParseModule(Print(*module), "m.weft");
    EXPECT_TRUE(parsed.ok() && StructuralEqual(*parsed, *module))
        << parsed.status() << Print(*module);
    const absl::StatusOr<Value> result = Interpret(*module, "main", args);
    return result.ok() ? Format(*result) : result.status().ToString();
  }

  const fs::path root_ = fs::path(testing::TempDir()) / "weft_import_test";
  const std::string y_ = Output("y");
};

TEST_F(ImportTest, HalfFloatsRoundOnlyAfterTheBias) {
  constexpr int kHalf = onnx::TensorProto::FLOAT16;
  // 300 * 300 is too large for an f16, and 90000 - 50016 is not.
  for (const auto& [op, dims] : {std::pair{"Gemm", "1 1"}, {"Conv", "1 1 1"}}) {
    const std::vector<int64_t> shape(Words(dims).size(), 1);
    EXPECT_THAT(Run(13,
                    Input("x", dims, kHalf) + Input("b", "1", kHalf) +
                        Op(op, "x x b", "y") + y_,
                    {Filled(DType::kF16, shape, 300),
                     Filled(DType::kF16, {1}, -50000)}),
                HasSubstr("[[40000.0]]"));
  }
}

TEST_F(ImportTest, CallsBadFilesWhatTheyAre) {
  EXPECT_THAT(ErrorIn(""), HasSubstr("m.onnx: the file is empty"));
  EXPECT_THAT(ErrorIn("version https://git-lfs.github.com/spec/v1\n"
                      "oid sha256:00\nsize 12\n"),
              HasSubstr("Git LFS pointer"));
  for (const char* other : {"<!DOCTYPE html><html></html>", "PK\3\4 an archive",
                            "{\"a\": 1}", "\x93NUMPY\1", "hello"}) {
    EXPECT_THAT(ErrorIn(other), HasSubstr("not an ONNX model")) << other;
  }
  const std::string model =
      Serialized(13, Input("x", "2") + Op("Relu", "x", "y") + y_);
  for (size_t size = 2; size < model.size(); ++size) {
    EXPECT_THAT(ErrorIn(model.substr(0, size)), HasSubstr("truncated")) << size;
  }
}

TEST_F(ImportTest, ListsAllThatIsUnsupportedAtOnce) {
  EXPECT_THAT(
      Run(17, Input("x", "2") + Input("s", "n", 7) + Input("z", "1", 14) +
                  Op("TfIdfVectorizer", "x", "a") + Op("Relu", "a", "b") +
                  Op("MaxRoiPool", "b", "c") + Op("TfIdfVectorizer", "c", "d") +
                  Op("Relu", "d", "e", "domain: 'com.acme'") +
                  Op("Reshape", "x s", "y") + y_),
      AllOf(
          HasSubstr("UNIMPLEMENTED"), HasSubstr("opset 17"),
          HasSubstr(
              R"(the op TfIdfVectorizer: node "a" (TfIdfVectorizer), node "d")"),
          HasSubstr("the op MaxRoiPool"),
          HasSubstr("domain \"com.acme\": node \"e\""),
          HasSubstr("--shape fixes it: node \"y\""),
          HasSubstr("the element type complex64: input \"z\""),
          Not(HasSubstr("node \"b\""))));
  EXPECT_THAT(Run(99, Input("y", "1") + y_), HasSubstr("unsupported opset 99"));
}

TEST_F(ImportTest, RefusesMalformedGraphs) {
  const std::string x = Input("x", "1 1 2");
  const auto run = [&](const std::string& nodes) { return Run(9, x + nodes); };
  const std::string kernel = Attr("kernel_shape", "INTS ints: 1");
  EXPECT_THAT(
      run(Op("MaxPool", "x", "y", kernel + Attr("ceil_mode", "INT i: 1")) + y_),
      HasSubstr("node \"y\" (MaxPool): MaxPool of opset 9 has no attribute "
                "\"ceil_mode\""));
  EXPECT_THAT(run(Op("Elu", "x", "y", Attr("alpha", "INT i: 1")) + y_),
              HasSubstr("\"alpha\" has the wrong type"));
  EXPECT_THAT(run(Op("Relu", "x x", "y") + y_), HasSubstr("has no input 1"));
  EXPECT_THAT(run(Op("Relu", "x", "y z") + y_), HasSubstr("has no output 1"));
  EXPECT_THAT(run(Op("MatMul", "x", "y") + y_),
              HasSubstr("input 1 is missing"));
  EXPECT_THAT(run(Op("MatMul", "x x", "y") + y_), HasSubstr("cannot multiply"));
  EXPECT_THAT(run(Op("Relu", "t", "y") + Op("Relu", "y", "t") + y_),
              HasSubstr("the nodes form a cycle"));
  EXPECT_THAT(run(y_), HasSubstr("nothing defines \"y\""));
  EXPECT_THAT(run(Op("Relu", "x", "x")), HasSubstr("defined twice"));
  EXPECT_THAT(run(""), HasSubstr("no outputs"));
  EXPECT_THAT(run("output { name: 'x' type { tensor_type { elem_type: 7 } } }"),
              HasSubstr("as tensor(int64), but is computed as tensor(float)"));
}

TEST_F(ImportTest, ChecksTensorSizesBeforeAllocating) {
  const auto run = [&](const std::string& fields) {
    return Run(13, "initializer { name: 'y' data_type: 1 " + fields + "}" + y_);
  };
  EXPECT_THAT(run("dims: 1000000000 raw_data: 'abcd'"),
              HasSubstr("needs 4000000000 bytes, but has 4"));
  EXPECT_THAT(run("dims: 3 float_data: 1"), HasSubstr("needs 3 values"));
  EXPECT_THAT(run("dims: [4294967296, 4294967296]"), HasSubstr("too large"));
  EXPECT_THAT(run("dims: -1"), HasSubstr("negative dimension"));
  EXPECT_THAT(Run(13, Ints("s", "4294967296 4294967296") +
                          Op("ConstantOfShape", "s", "y") + y_),
              HasSubstr("too large"));
  EXPECT_THAT(ParseTensorProto("plain text").status().ToString(),
              HasSubstr("not an ONNX tensor"));
}

TEST_F(ImportTest, ReadsExternalDataInsideTheFolderOnly) {
  const auto run = [&](const std::string& location, const char* offset = "1") {
    return Run(13,
               StrCat("initializer { name: 'y' data_type: 2 dims: 2 "
                      "data_location: EXTERNAL "
                      "external_data { key: 'location' value: '",
                      location, "' } external_data { key: 'offset' value: '",
                      offset, "' } }", y_));
  };
  Write("w.data", "abc");
  const std::string outside = Write("../w.data", "xyz");
  fs::create_symlink(outside, root_ / "model/link");
  EXPECT_EQ(run("w.data"), "[98, 99]");
  EXPECT_THAT(run("w.data", "2"), HasSubstr("\"w.data\" is truncated"));
  EXPECT_THAT(run("w.data", "-1"), HasSubstr("no count of bytes"));
  EXPECT_THAT(run("absent"), HasSubstr("cannot be opened"));
  for (const std::string& way_out : Words("../w.data link " + outside)) {
    EXPECT_THAT(run(way_out), HasSubstr("outside the model's folder"));
  }
}

TEST_F(ImportTest, KeepsNamesAndReturnsAnyValue) {
  const std::string graph = Input("in.put:0", "batch ?") + Input("k", "1", 7) +
                            Ints("k", "5") + Op("Neg", "in.put:0", "t") +
                            Op("Identity", "t", "y") + y_ + Output("k") +
                            Output("in.put:0") + y_;
  EXPECT_EQ(Run(13, graph, {Counting({1, 1})}),
            "[[-1.0]]; [5]; [[1.0]]; [[-1.0]]");
  EXPECT_THAT(Print(*Import(13, graph)),
              AllOf(HasSubstr("@main(`in.put:0`: f32[batch, "),
                    HasSubstr(R"(("y", "k", "in.put:0", "y"))")));
}

TEST_F(ImportTest, FoldsShapeArithmeticOverASymbolicBatch) {
  const std::string view =
      Input("x", "n 2 2") + Op("Shape", "x", "shape") +
      Op("Constant", "", "zero", Attr("value_int", "INT i: 0")) +
      Op("Gather", "shape zero", "size") + Ints("axes", "0") +
      Op("Unsqueeze", "size axes", "list") + Ints("two", "2") +
      Op("Mul", "list two", "rows") + Ints("rest", "-1") +
      Op("Concat", "rows rest", "to", Attr("axis", "INT i: 0")) +
      Op("Reshape", "x to", "y") + y_;
  EXPECT_EQ(Run(13, view, {Counting({1, 2, 2})}), "[[1.0, 2.0], [3.0, 4.0]]");
  EXPECT_THAT(Print(*Import(13, view)),
              AllOf(HasSubstr("= reshape(x, [n * 2, 2])"),
                    Not(HasSubstr("tensor_of"))));
  EXPECT_EQ(Run(13, view + Output("to"), {Counting({0, 2, 2})}), "[]; [0, -1]");
}

TEST_F(ImportTest, ReadsOldOpsetsByTheirOwnRules) {
  const std::string x = Input("x", "1 2 2");
  const auto run = [&](int opset, const std::string& nodes) {
    return Run(opset, x + nodes + y_, {Counting({1, 2, 2})});
  };
  const std::string softmax = Op("Sub", "x x", "z") + Op("Softmax", "z", "y");
  EXPECT_EQ(run(12, softmax), "[[[0.25, 0.25], [0.25, 0.25]]]");
  EXPECT_EQ(run(13, softmax), "[[[0.5, 0.5], [0.5, 0.5]]]");
  EXPECT_EQ(run(7, Op("Clip", "x", "y", Attr("max", "FLOAT f: 2.5"))),
            "[[[1.0, 2.0], [2.5, 2.5]]]");
  EXPECT_EQ(run(7, Op("Pad", "x", "y",
                      Attr("pads", "INTS ints: [0, 0, 1, 0, -1, 0]") +
                          Attr("value", "FLOAT f: 9"))),
            "[[[9.0, 1.0, 2.0]]]");
  EXPECT_EQ(run(9, Op("Dropout", "x", "z y")), "[[[1.0, 1.0], [1.0, 1.0]]]");
  EXPECT_EQ(run(11, Op("Squeeze", "x", "y")), "[[1.0, 2.0], [3.0, 4.0]]");
  EXPECT_EQ(run(11, Op("ReduceSum", "x", "y", Attr("axes", "INTS ints: -1"))),
            "[[[3.0], [7.0]]]");
  EXPECT_EQ(run(7, Op("Squeeze", "x", "p") + Op("Mul", "p p", "v") +
                       Op("BatchNormalization", "x p p p v", "y",
                          Attr("spatial", "INT i: 0") +
                              Attr("epsilon", "FLOAT f: 0"))),
            "[[[1.0, 2.0], [3.0, 4.0]]]");
}

TEST_F(ImportTest, ReadsEveryFormOfConstant) {
  const auto run = [&](const std::string& name, const std::string& value) {
    return Run(13, Op("Constant", "", "y", Attr(name, value)) + y_);
  };
  EXPECT_EQ(run("value_float", "FLOAT f: 1.5"), "1.5");
  EXPECT_EQ(run("value_floats", "FLOATS floats: [1, 2]"), "[1.0, 2.0]");
  EXPECT_EQ(run("value_ints", "INTS"), "[]");
  EXPECT_EQ(run("value", "TENSOR t { data_type: 10 int32_data: 15360 }"),
            "1.0");
  const auto sparse = [&](const std::string& indices) {
    return run("sparse_value",
               "SPARSE_TENSOR sparse_tensor { dims: [2, 2] values { "
               "data_type: 6 dims: 1 int32_data: 7 } indices { data_type: 7 " +
                   indices + " } }");
  };
  EXPECT_EQ(sparse("dims: 1 int64_data: 1"), "[[0, 7], [0, 0]]");
  EXPECT_EQ(sparse("dims: [1, 2] int64_data: [1, 0]"), "[[0, 0], [7, 0]]");
  EXPECT_THAT(sparse("dims: 1 int64_data: 4"), HasSubstr("out of range"));
  EXPECT_EQ(run("value_string", "STRING s: 'a'"), "[97]");
}

TEST_F(ImportTest, NeverPassesOffTrainingDropoutAsIdentity) {
  const std::string dropout = Input("x", "1") + Input("ratio", "") +
                              Op("Dropout", "x ratio training", "y") + y_;
  const Tensor seed = Filled(DType::kU64, {}, 0);
  const auto run = [&](double ratio, double training) {
    return Run(13, dropout + Input("training", "", 9),
               {Counting({1}), Filled(DType::kF32, {}, ratio),
                Filled(DType::kBool, {}, training), seed});
  };
  EXPECT_EQ(run(0.5, 0), "[1.0]");
  EXPECT_EQ(run(0, 1), "[1.0]");
  EXPECT_THAT(run(0.5, 1), testing::AnyOf("[0.0]", "[2.0]"));
  EXPECT_THAT(Run(13,
                  Input("x", "1") + y_ +
                      "initializer { name: 'on' data_type: 9 int32_data: 1 }"
                      "node { op_type: 'Dropout' input: ['x', '', 'on'] "
                      "output: 'y' }",
                  {Counting({1}), seed}),
              testing::AnyOf("[0.0]", "[2.0]"));
}

TEST_F(ImportTest, BroadcastsDimensionsOfDifferentNames) {
  const auto run = [&](int64_t n, int64_t m) {
    return Run(13,
               Input("a", "n") + Input("b", "m") + Op("Add", "a b", "y") + y_,
               {Counting({n}), Counting({m})});
  };
  EXPECT_EQ(run(2, 2), "[2.0, 4.0]");
  EXPECT_EQ(run(1, 2), "[2.0, 3.0]");
  EXPECT_EQ(run(3, 1), "[2.0, 3.0, 4.0]");
  EXPECT_EQ(run(1, 0), "[]");
  EXPECT_THAT(run(2, 3),
              AllOf(HasSubstr("node \"y\""), HasSubstr("do not broadcast")));
}

TEST_F(ImportTest, FixesDimensionsByName) {
  const std::string path = Write(
      "m.onnx", Serialized(13, Input("x", "n m") + Op("Size", "x", "y") + y_));
  EXPECT_THAT(Print(*ImportOnnx(path, {{"n", 2}, {"m", 3}})),
              HasSubstr("return const i64[] 6"));
  EXPECT_THAT(ImportOnnx(path, {{"k", 2}}).status().ToString(),
              HasSubstr("no dimension `k`; it has m, n"));
}

TEST_F(ImportTest, SlicesASymbolicAxisAsANumberedOne) {
  for (const char* bounds : {"1 -1 1", "-2 9 1", "3 1 1", "-1 -9 -1", "9 0 -2",
                             "-9 -9 -1", "0 9223372036854775807 2"}) {
    const std::vector<std::string> given = Words(bounds);
    const std::string slice = Ints("from", given[0]) + Ints("to", given[1]) +
                              Ints("axes", "0") + Ints("by", given[2]) +
                              Op("Slice", "x from to axes by", "y") + y_;
    for (const int64_t n : {0, 1, 2, 5}) {
      const std::string fixed =
          Run(13, Input("x", StrCat(n)) + slice, {Counting({n})});
      EXPECT_EQ(fixed[0], '[') << fixed;
      EXPECT_EQ(Run(13, Input("x", "n") + slice, {Counting({n})}), fixed)
          << bounds << " of " << n;
    }
  }
}

TEST_F(ImportTest, NamesTheNodeWhoseIndexIsOutOfRange) {
  const auto run = [&](double index) {
    return Run(13,
               Input("table", "3") + Input("ids", "n", 7) +
                   Op("Gather", "table ids", "y") + y_,
               {Counting({3}), Filled(DType::kI64, {2}, index)});
  };
  EXPECT_EQ(run(-1), "[3.0, 1.0]");
  EXPECT_THAT(run(2), AllOf(HasSubstr("node \"y\" (Gather)"), HasSubstr("3"),
                            HasSubstr("out of range")));
  EXPECT_THAT(run(-4), HasSubstr("-4"));
}

TEST_F(ImportTest, LoopsLongerThanCallsMayNest) {
  const std::string body =
      "input { name: 'i' } input { name: 'go' } input { name: 'sum' }" +
      Op("Add", "sum i", "next") + Output("go") + Output("next") + Output("i");
  const std::string loop =
      Input("count", "", 7) +
      Op("Loop", "count count", "y all", Graph("body", body)) +
      Op("Size", "all", "size") + y_ + Output("size");
  const auto run = [&](double count) {
    return Run(13,
               absl::StrReplaceAll(loop, {{"input: 'count'input",
                                           "input: 'count' input: '' input"}}),
               {Filled(DType::kI64, {}, count)});
  };
  EXPECT_EQ(run(0), "0; 0");
  EXPECT_EQ(run(-2), "-2; 0");
  EXPECT_EQ(run(30000), "450015000; 30000");
}

TEST_F(ImportTest, LoopsWithAStateThatGrowsUntilAConditionFails) {
  const std::string body =
      "input { name: 'i' } input { name: 'go' } input { name: 'list' }" +
      Op("Concat", "list x", "longer", Attr("axis", "INT i: 0")) +
      Op("Size", "longer", "size") + Op("Less", "size limit", "more") +
      Output("more") + Output("longer");
  const std::string loop =
      Input("x", "2") + Input("limit", "", 7) + Input("go", "", 9) + y_ +
      "node { op_type: 'Loop' input: ['', 'go', 'x'] output: 'y'" +
      Graph("body", body) + "}";
  const auto run = [&](double go) {
    return Run(13, loop,
               {Counting({2}), Filled(DType::kI64, {}, 5),
                Filled(DType::kBool, {}, go)});
  };
  EXPECT_EQ(run(1), "[1.0, 2.0, 1.0, 2.0, 1.0, 2.0]");
  EXPECT_EQ(run(0), "[1.0, 2.0]");
}

TEST_F(ImportTest, ArithmeticOnADimensionWrapsInItsOwnType) {
  const std::string to_i32 = Attr("to", "INT i: 6");
  const std::string graph =
      Input("x", "n") + Ints("big", "1103515245") + Ints("two", "2") +
      Op("Shape", "x", "n64") + Op("Cast", "n64", "n", to_i32) +
      Op("Cast", "big", "k", to_i32) + Op("Mul", "n k", "hash") +
      Op("Cast", "hash", "y", Attr("to", "INT i: 7")) +
      Op("Pow", "n64 two", "square") + y_ + Output("square");
  EXPECT_EQ(Run(15, graph, {Counting({3})}), "[-984421561]; [9]");
}

TEST_F(ImportTest, SlicesToABoundThatIsTheGreatestInteger) {
  const std::string graph = Input("x", "n") + Input("end", "1", 7) +
                            Ints("one", "1") + Op("Slice", "x one end", "y") +
                            y_;
  Tensor end = Filled(DType::kI64, {1}, 0);
  end.Set(0, {.i = INT64_MAX});
  EXPECT_EQ(Run(13, graph, {Counting({3}), end}), "[2.0, 3.0]");
}

TEST_F(ImportTest, ABranchThatMustFailDoesSoOnlyIfItRuns) {
  const std::string graph =
      Input("c", "", 9) + Input("x", "2") + Ints("five", "5") + y_ +
      Op("If", "c", "y",
         Graph("then_branch", Op("Gather", "x five", "a") + Output("a")) +
             Graph("else_branch", Op("Neg", "x", "b") + Output("b")));
  EXPECT_EQ(Run(13, graph, {Filled(DType::kBool, {}, 0), Counting({2})}),
            "[-1.0, -2.0]");
  EXPECT_THAT(Run(13, graph, {Filled(DType::kBool, {}, 1), Counting({2})}),
              HasSubstr("out of range"));
}

TEST_F(ImportTest, InlinesFunctionsByOverloadAndWithDefaults) {
  onnx::ModelProto model;
  const std::string scale =
      "} functions { domain: 'own' name: 'Scale' input: 'a' output: 'b' "
      "opset_import { version: 13 }";
  const std::string factor =
      Op("Constant", "", "k",
         "attribute { name: 'value_float' type: FLOAT ref_attr_name: 'by' }");
  model.ParseFromString(Serialized(
      13,
      Input("x", "1") + Output("p") + Output("q") + Output("r") +
          Op("Scale", "x", "p", "domain: 'own'") +
          Op("Scale", "x", "q", "domain: 'own'" + Attr("by", "FLOAT f: 5")) +
          Op("Scale", "x", "r", "domain: 'own'") + scale + factor +
          Op("Mul", "a k", "b") + scale + Op("Neg", "a", "b")));
  onnx::AttributeProto usual;
  google::protobuf::TextFormat::ParseFromString("name: 'by' type: FLOAT f: 3",
                                                &usual);
  const auto add_field = [](google::protobuf::Message* message, int number,
                            const std::string& bytes) {
    message->GetReflection()->MutableUnknownFields(message)->AddLengthDelimited(
        number, bytes);
  };
  add_field(model.mutable_functions(0), 11, usual.SerializeAsString());
  add_field(model.mutable_functions(1), 13, "negated");
  add_field(model.mutable_graph()->mutable_node(2), 8, "negated");
  const absl::StatusOr<Module> module =
      ImportOnnx(Write("m.onnx", model.SerializeAsString()));
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ(Format(*Interpret(*module, "main", {Counting({1})})),
            "[3.0]; [5.0]; [-1.0]");
}

TEST_F(ImportTest, RefusesAFunctionThatCallsItself) {
  const std::string call = Op("F", "x", "y", "domain: 'own'");
  EXPECT_THAT(
      Run(13,
          Input("x", "1") + call + y_ +
              "} functions { domain: 'own' name: 'F' input: 'x' output: 'y'" +
              call),
      HasSubstr("calls itself"));
}

}  // namespace
}  // namespace weft
