// PyTorch's spellings give the same graphs as the plain calls that they stand for.

#include "compiler/ops/op.h"
#include "compiler/ops/print_graph.h"
#include "compiler/ops/registry.h"
#include "tests/unit/language/scripts.h"

namespace benchc::language_test {
namespace {

Graph graph_after(const std::string& statements) {
  return compile_script("tensor x, y: f32[2, 4, 6]; tensor p, q: bool[6]; weight w: f32[4, 6]\n" +
                        statements)
      .at(0)
      .graph;
}

void expect_same_graphs(const Table& table) {
  for (const auto& [theirs, plain] : table) {
    EXPECT_EQ(print_graph(graph_after(theirs)), print_graph(graph_after(plain))) << theirs;
  }
}

TEST(Spelling, SubscriptsGivePyTorchsShapes) {
  const Table table{{"x[-1]", "f32[4, 6]"},
                    {"x[:, :3]", "f32[2, 3, 6]"},
                    {"x[..., 1::2]", "f32[2, 4, 3]"},
                    {"x[:, None]", "f32[2, 1, 4, 6]"},
                    {"x[0, ..., None, -4:99,]", "f32[4, 1, 4]"},
                    {"x[1, 2, 3]", "f32[]"},
                    {"x[None:1, ::, 1:None:4][0]", "f32[4, 2]"}};
  for (const auto& [expression, type] : table) {
    EXPECT_EQ(to_string(graph_after("z = " + expression).nodes.back().type), type) << expression;
  }
}

TEST(Spelling, MethodsAreOps) {
  expect_same_graphs(
      {{"x.sum(1, keepdim = True).relu()", "relu(sum(x, 1, true))"},
       {"x.view(2, -1)", "reshape(x, [2, -1])"},
       {"x.view(-1)", "reshape(x, [-1])"},
       {"x.reshape((8, 6))", "reshape(x, [8, 6])"},
       {"x.permute(0, 2, 1)", "permute(x, [0, 2, 1])"},
       {"w.expand(2, -1, -1)", "expand(w, [2, -1, -1])"},
       {"x.mT", "permute(x, [0, 2, 1])"},
       {"x @ w.T", "x @ permute(w, [1, 0])"},
       {"w.t()", "w.T"},
       {"x.to(bf16).float().long()", "cast(cast(cast(x, bf16), f32), i64)"},
       {"x.half().double().bool()", "cast(cast(cast(x, f16), f64), bool)"},
       {"x.cuda().cpu()", "to(to(x, cuda:0), cpu)"},
       {"-x.contiguous()", "-x"},
       {"x.where(p, y)", "where(p, x, y)"},
       {"p.where(x, y)", "where(p, x, y)"},
       {"x.view(x.size(-1), x.ndim + 1, x.size()[0], x.numel() // 48)", "x.view(6, 4, 2, 1)"},
       {"def relu(x) { return -x }; x.relu()", "relu(x)"}});
}

TEST(Spelling, EveryOpIsAMethod) {
  for (const OpDefinition& op : all_ops()) {
    const auto message_of = [](const std::string& call) {
      const std::string report = refusal_of("tensor x: f32[2, 2]; y = " + call);
      const std::string line = report.substr(0, report.find('\n'));
      return line.substr(line.find(' ') + 1);
    };
    const std::string name(op.name);
    EXPECT_EQ(message_of("x." + name + "()"), message_of(name + "(x)"));
  }
}

TEST(Spelling, OperatorsAreOps) {
  expect_same_graphs({{"z = [x < y, x <= 1, 0 > x, x >= y, x == y, x != 2]",
                       "z = [lt(x, y), le(x, 1), gt(0, x), ge(x, y), eq(x, y), ne(x, 2)]"},
                      {"p | ~q & p", "logical_or(p, logical_and(logical_not(q), p))"},
                      {"p & q == p", "eq(logical_and(p, q), p)"},
                      {"x += y; x *= y - 1; x @= w.T", "x = (x + y) * (y - 1) @ w.T"},
                      {R"(x.masked_fill(p, float("-inf")))", "masked_fill(x, p, -inf)"},
                      {"update w[1:, 0] -= 2", "v = w[1:, 0]; update v = v - 2"}});
}

}  // namespace
}  // namespace benchc::language_test
