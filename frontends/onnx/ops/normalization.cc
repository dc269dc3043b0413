// Softmax, batch normalisation and local response normalisation.

#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "ir/arithmetic.h"
#include "ir/ops/formulas.h"
#include "ir/ops/type_rules.h"

namespace weft::onnx_import {
namespace {

// Before opset 13, `axis` and all the axes after it count as one.
auto Softmax(std::string_view op) {
  return [op](NodeImporter& node) {
    const Expr x = node.Input(0);
    const List<Expr> dims = DimsOf(x);
    const bool merges = node.opset() < 13;
    const size_t axis =
        node.Check(ResolveAxis(node.Int("axis", merges ? 1 : -1), dims.size()));
    std::vector<Expr> view(dims.begin(), dims.end());
    if (merges) {
      view.resize(axis);
      view.push_back(Product(dims.subspan(axis)));
    }
    const Expr y = node.Apply(op, {node.Reshape(x, view)},
                              {{"axis", Index(static_cast<int64_t>(axis))}});
    node.SetOutput(node.Reshape(y, dims));
  };
}

// Replaces the mean and the variance in `args` by those of the batch, and
// returns the running ones, updated.
std::vector<Expr> UseBatchStatistics(NodeImporter& node, double momentum,
                                     std::vector<Expr>& args) {
  const Expr x = node.Widen(args[0]);
  std::vector<int64_t> axes = {0};
  for (int64_t d = 2; d < std::ssize(DimsOf(x)); ++d) axes.push_back(d);
  const auto average = [&](const Expr& values) {
    return node.Apply("reduce_mean", {values},
                      {{"axes", Shape::Of(axes)}, {"keep_dims", Bool(true)}});
  };
  const auto times = [&](const Expr& values, double factor) {
    return node.Apply("mul", {values, ScalarTensor(x.dtype(), factor)});
  };
  const Expr mean = average(x);
  const Expr centered = node.Apply("sub", {x, mean});
  const Expr variance = average(node.Apply("mul", {centered, centered}));

  std::vector<Expr> running;
  for (const Expr& statistic : {mean, variance}) {
    Expr& arg = args[3 + running.size()];
    const Expr current = node.Reshape(statistic, DimsOf(arg));
    const Expr kept = times(node.Cast(arg, x.dtype()), momentum);
    running.push_back(node.Cast(
        node.Apply("add", {kept, times(current, 1 - momentum)}), arg.dtype()));
    arg = current;
  }
  return running;
}

void ImportBatchNormalization(NodeImporter& node) {
  std::vector<Expr> args;
  for (size_t i = 0; i < 5; ++i) args.push_back(node.Input(i));
  const Expr x = args[0];
  const List<Expr> dims = DimsOf(x);
  const Expr epsilon = Real(node.Float("epsilon", 1e-5));
  const double momentum = node.Float("momentum", 0.9);
  const bool is_spatial = node.opset() >= 9 || node.Flag("spatial", true);
  if (dims.empty()) node.Fail("the input has rank 0");
  // A vector has one channel. Without `spatial`, each position is a channel.
  if (dims.size() == 1 || !is_spatial) {
    const Expr channels = Product(dims.subspan(1));
    args[0] = node.Reshape(x, {dims[0], channels});
    for (size_t i = 1; i < 5; ++i) args[i] = node.Reshape(args[i], {channels});
  }
  std::vector<Expr> running;
  if (node.opset() >= 14 && node.Flag("training_mode")) {
    running = UseBatchStatistics(node, momentum, args);
  } else if (node.HasOutput(1) || node.HasOutput(2) || node.HasOutput(3) ||
             node.HasOutput(4)) {
    if (node.opset() >= 14) node.Fail("only training_mode has several outputs");
    node.Unsupported("BatchNormalization in training mode before opset 14");
  }
  node.SetOutput(node.Reshape(
      node.Apply("batch_norm", args, {{"epsilon", epsilon}}), dims));
  for (size_t i = 0; i < running.size(); ++i) node.SetOutput(running[i], i + 1);
}

void ImportLrn(NodeImporter& node) {
  node.SetOutput(node.Apply("lrn", {node.Input(0)},
                            {{"size", Index(node.Required<int64_t>("size"))},
                             {"alpha", Real(node.Float("alpha", 1e-4))},
                             {"beta", Real(node.Float("beta", 0.75))},
                             {"bias", Real(node.Float("bias", 1))}}));
}

const bool kRegistered = RegisterImporters({
    {"BatchNormalization", 7, ImportBatchNormalization},
    {"LRN", 1, ImportLrn},
    {"LogSoftmax", 1, Softmax("log_softmax")},
    {"Softmax", 1, Softmax("softmax")},
});

}  // namespace
}  // namespace weft::onnx_import
