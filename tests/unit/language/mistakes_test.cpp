#include "compiler/elaborate/torch_names.h"
#include "compiler/ops/registry.h"
#include "tests/unit/language/scripts.h"

namespace benchc::language_test {
namespace {

/// Each script is line 2, and each message starts with its column.
void expect_mistakes(const Table& table) {
  for (const auto& [line, message] : table) {
    const std::size_t gap = message.find(' ');
    expect_refusal("tensor x: f32[4, 4]\n" + line + "\n",
                   "<inline>:2:" + message.substr(0, gap) + ": error:" + message.substr(gap));
  }
}

TEST(Mistakes, WithGradients) {
  expect_mistakes(
      {{"g = grad(x, x)", "5 grad: the loss must have one element, found f32[4, 4]; take its mean"},
       {"weight w: f32[2]; g = grad(sum(x), w)", "23 grad: the loss does not depend on 'w'"},
       {"g = grad(sum(x.detach()), x)", "5 grad: the loss does not depend on 'x'"},
       {"g = grad(sum(x), -x)", "5 grad: the loss does not depend on the f32[4, 4] of line 2"},
       {"g = grad(sum(x), [x > 0], true)", "5 grad: the loss depends on none of these tensors"},
       {"g = grad(sum(x), x > 0)", "5 grad: only a float of 16 bits or more has a gradient"},
       {"g = grad(sum(x), weights())", "5 grad: the list is empty"},
       {"g = grad(sum(grad(sum(x * x), x)), x)", "5 grad: the loss depends on a gradient"},
       {"buffer b: f32[4, 4]; update b = x; g = grad(sum(b), x)",
        "29 update has no gradient, which the grad of line 2 needs"},
       {"q = cast(x, fp8); g = grad(sum(q.float()), x)", "5 cast to f8e4m3 has no gradient"},
       {"y = attention(x, x, x, mask = x); g = grad(sum(y), x)",
        "5 the mask of an attention has no gradient"},
       {"for i in range(257) { g = grad(sum(x), x) }",
        "27 this case is past the limit of 256 calls of grad"},
       {"y = batch_norm(x, training = true, momentum = 0.1)",
        "5 batch_norm: 'mean' is needed with a momentum"}});
}

TEST(Mistakes, InSyntax) {
  expect_mistakes(
      {{"y = x +", "8 expected an expression, found the end of the line"},
       {"y = relu(x", "9 this '(' is never closed"},
       {"y = [1, 2)", "10 expected ',' or ']', found ')'"},
       {"if true { y = -x", "9 this '{' is never closed"},
       {"y = x x", "7 expected the end of the statement, found 'x'"},
       {"}", "1 expected a statement, found '}'"},
       {"skip \"why", "10 expected a closing quote"},
       {R"(s = "C:\data")", "5 unknown escape"},
       {"tensor y f32[4]", "10 expected ':' and a type"},
       {"tensor y: f32", "14 expected a shape"},
       {"tensor y, y: f32[1]", "11 'y' is given twice"},
       {"param n", "8 expected '=' and a default value"},
       {"time { repeat = 1 warmup = 2 }", "19 expected ',', a new line or '}'"},
       {"time { repeat = 1, repeat = 2 }", "20 'repeat' is given twice"},
       {"if false { param n = 1 }", "12 'param' must stand at the top level"},
       {"bench a { bench b { } }", "11 'bench' must stand at the top level"},
       {"bench a { }; bench a { }", "20 there is already a bench named 'a'"},
       {"return x", "1 'return' must stand in a def"},
       {"n = 9223372036854775808", "5 the number 9223372036854775808 is past the limit"},
       {"n = 1e999", "5 the number 1e999 is past the limit"}});
}

TEST(Mistakes, FromWordProcessors) {
  expect_mistakes(
      {{"skip \u201Cwhy\u201D", "6 found a curly quote (U+201C); use the straight quote"},
       {"skip \"why\u201D", "10 found a curly quote"},
       {"skip \x93why\x94", "6 found a curly quote"},
       {"y =\u00A0-x", "4 found a non-breaking space (U+00A0); use an ordinary space"},
       {"tensor\u00A0y: f32[1]", "7 found a non-breaking space"},
       {"y = x \u2212 x", "7 found a typographic minus sign"},
       {"y = \u200Bx", "5 found an invisible character"},
       {"s = \"\u00E9\u00E9\"; \u00E9 = 1", "11 found a character outside ASCII"}});
}

TEST(Mistakes, FromOtherLanguages) {
  expect_mistakes(
      {{"// a comment", "1 comments start with '#'"},
       {"y = -x // a long comment", "8 comments start with '#'"},
       {"n = 4 // rows", "10 unknown name 'rows'; if this is a comment, start it with '#'"},
       {"/* comment */", "1 comments start with '#'"},
       {"y = torch.relu(x)",
        "11 there are no modules such as 'torch', and ops are plain functions; write relu(...)"},
       {"y = torch.nn.functional.gelu(x)", "25 there are no modules"},
       {"y = F.argsort(x)",
        "7 there are no modules such as 'torch', and ops are plain functions; PyTorch has it"},
       {"y = x.to(torch.float16)",
        "16 there are no modules such as 'torch', and ops are plain functions; write float16"},
       {"y = x.to(torch.int16)", "16 unsupported dtype 'int16'"},
       {"y = nn.Linear(x, 4)", "8 unknown function 'nn.Linear'; write 'import nn'"},
       {"import nn; y = nn.Liner(x, 4)", "19 unknown function 'nn.Liner'; did you mean"},
       {"def f(x) { }; y = layers.f(x)",
        "26 unknown name 'layers'; an imported function has no prefix"},
       {"x[0] = 1", "6 only a name can be assigned; to write part of a weight or a buffer, start"},
       {"if x is None { }", "6 there is no 'is'; write '== none'"},
       {"y = x && x", "7 there is no '&&'; write 'and'"},
       {"from nn import Linear", "1 this looks like Python"},
       {"n = 1; import layers.bench", "8 there is only 'import nn', or a file as in"},
       {"tensor y: f32[2048x2048]", "19 sizes are separated by commas, not 'x'"},
       {"tensor y: f32[2048 x 2048]", "20 sizes are separated by commas, not 'x'"},
       {"tensor y: int16[4]", "11 unsupported dtype 'int16'"},
       {"import torch", "1 this looks like Python"},
       {"def f(x):", "9 expected '{', found ':'"},
       {"if 1 = 1 { }", "6 expected '{', found '='; write '==' to compare"},
       {"if false { } elif true { }", "14 there is no 'elif'; write 'else if'"},
       {"n = 2 ^ 3", "7 there is no '^'; write '**'"},
       {"time { duration = 30 sec }", "22 unknown unit 'sec'"},
       {"y: f32[4]", "1 a declaration starts with 'tensor'"},
       {"tensr y: f32[4]", "1 unknown statement 'tensr'; did you mean 'tensor'?"}});
}

TEST(Mistakes, InValuesAndCalls) {
  expect_mistakes(
      {{"width = 1; n = widht", "16 unknown name 'widht'; did you mean 'width'?"},
       {"y = sofmax(x)", "5 unknown function 'sofmax'; did you mean 'softmax'?"},
       {"y = relu", "5 'relu' is a function, not a value"},
       {"y = x(1)", "5 'x' is a tensor, not a function"},
       {"y = relu(x, x)", "13 relu(x) takes at most 1 argument, found 2"},
       {"y = linear(x)", "5 linear(x, w, bias, out_dtype) needs the argument 'w'"},
       {"y = sum(x, keepdims = true)",
        "12 sum(x, dim, keepdim) has no argument 'keepdims'; did you mean 'keepdim'?"},
       {"y = relu(x, input = x)", "13 relu(x) is given 'x' twice"},
       {"y = sum(dim = 0, x)", "18 a positional argument cannot follow a keyword argument"},
       {"def f() { }; y = f()", "18 'f' returns nothing"},
       {"def f() { g() }; def g() { f() }; f()",
        "28 'f' calls itself, and recursion is not allowed"},
       {"p, q = [1, 2, 3]", "8 2 names need 2 values, found 3"},
       {"n = 1 % 0", "7 division by zero"},
       {"n = 0 ** -1", "7 division by zero"},
       {"n = 2 ** 63", "7 this integer overflows the limit of 64 bits"},
       {"n = (-2) ** 63 // -1", "16 this integer overflows"},
       {"n = 1e308 * 10", "11 this float overflows"},
       {"n = (-1) ** 0.5", "10 the result is not a real number"},
       {"n = 1s + 1 FLOP", "8 the units of 1 s + 1 FLOP do not fit"},
       {"n = \"a\" * 2", "9 '*' cannot take a string and an integer"},
       {"n = x.shape[2]", "13 index 2 is out of range for a list of 2"},
       {"n = range(0, 4, 0)", "5 range: 'step' must not be 0"},
       {"if x > 0 { }",
        "4 a condition must be true or false at compile time, found a tensor; choose"},
       {"if x { }", "4 a condition must be true or false at compile time, found a tensor"},
       {"x == none", "1 this statement does nothing"}});
}

TEST(Mistakes, InSubscriptsMethodsAndMasks) {
  expect_mistakes(
      {{"y = x[]", "7 expected an expression, found ']'"},
       {"y = x[1:2:1:2]", "12 expected ',' or ']', found ':'"},
       {"y = x[4]", "6 slice: index 4 is out of range for a dimension of 4"},
       {"y = x[::-1]", "6 slice: the step must be at least 1"},
       {"y = x[[0, 2, 1]]", "7 an index must be an integer, a slice, '...' or none, found a list"},
       {R"(y = x["..."])", "7 an index must be an integer, a slice"},
       {"y = x[x > 0]", "6 slice: a tensor cannot stand between the brackets"},
       {"y = x[:0.5]", "8 a bound of a slice must be an integer, found 0.5"},
       {"n = x.shape[0, 1]", "12 a list takes one index or one slice"},
       {"n = x.shape[::0]", "13 the step of a slice must not be 0"},
       {"y = x.relu", "7 a tensor has no attribute 'relu'; write x.relu(...)"},
       {"y = x.shape()", "7 a tensor has no method 'shape'; write x.shape"},
       {"y = x.shap", "7 a tensor has no attribute 'shap'; did you mean 'shape'?"},
       {"y = x.sofmax(1)", "7 a tensor has no method 'sofmax'; did you mean 'softmax'?"},
       {"x.relu_()", "3 a tensor has no method 'relu_'; no op works in place"},
       {"def f(x) { }; x.f()", "17 a tensor has no method 'f'; only built-in ops are methods"},
       {"n = x.shape.append(1)", "13 a list has no method 'append'"},
       {"y = view(x, 16)", "5 unknown function 'view'; write x.view(...)"},
       {"y = x.view(2, shape = 8)", "15 view takes no keywords here"},
       {"y = x.float(1)", "13 float(x) takes at most 1 argument, found 2"},
       {"n = x.size(2)", "7 size: f32[4, 4] has no dimension 2"},
       {"y = x[0].mT", "10 mT needs rank 2 or more, found f32[4]"},
       {"y = 0 < x < 1", "7 a chain of comparisons cannot take a tensor"},
       {"y = x > 0 & x < 1", "11 beside a tensor, '&' takes only bool tensors; comparisons need"},
       {"y = x > 0 and x < 1", "5 a condition must be true or false at compile time"},
       {"y = ~x", "5 logical_not: 'x' must be a bool tensor"},
       {"y = x in [x]", "7 'in' cannot take a tensor"},
       {"n = 1.5 & 1", "9 '&' cannot take a float and an integer"},
       {"n = ~1.5", "5 '~' cannot take a float"},
       {"n = inf - inf", "9 the result is not a real number"},
       {R"(n = float("nan"))", "5 the argument of float must be a number"},
       {"tensor y: f32[2] = normal(0, inf)", "20 normal: 'std' must be finite"},
       {"n += 1", "1 unknown name 'n'"},
       {"n = zip([1], 2)", "5 an argument of zip must be a list"},
       {R"(assert x.ndim == 3, "x needs a batch")", "8 assertion failed: x needs a batch"},
       {R"(assert (1 + 2) % 2 == 0, "odd")", "8 assertion failed: odd"},
       {"assert not true", "8 assertion failed\n"},
       {"assert(false)", R"(1 unknown function 'assert'; write assert COND, "message")"},
       {"if true { import nn }", "11 'import' must stand at the top level"}});
}

TEST(Mistakes, NoHintSuggestsAnotherMeaning) {
  for (const std::string name : {"argsort", "tan", "std", "max_unpool2d", "sinh", "log2", "expm1",
                                 "cummax", "selu", "prelu", "softmin", "isinf", "addmm",
                                 "unflatten", "conv_transpose3d", "adaptive_avg_pool1d", "tan_"}) {
    for (const std::string& call : {name + "(x)", "x." + name + "()", "torch." + name + "(x)"}) {
      const std::string report = refusal_of("tensor x: f32[2]; y = " + call);
      EXPECT_EQ(report.find("did you mean"), std::string::npos) << report;
      EXPECT_NE(report.find(name == "std" ? "sqrt(var(" : "does not support"), std::string::npos)
          << report;
    }
  }
  for (const std::string name :
       {"i16", "u4", "uint32", "nf4", "mxfp8", "float8_e4m3fnuz", "complex64"}) {
    expect_refusal("tensor x: " + name + "[2]", "unsupported dtype '" + name + "'; there are f64");
  }
}

TEST(Mistakes, NoOpIsCalledUnsupported) {
  for (const OpDefinition& op : all_ops())
    EXPECT_FALSE(elaborate::is_torch_name(op.name)) << op.name;
}

TEST(Mistakes, InDeclarationsSweepsAndSettings) {
  expect_mistakes(
      {{"tensor y: f32[5 / 2]", "15 a size must be an integer, found 2.5"},
       {"tensor y: f32[2, 0]", "18 a size must be at least 1, found 0"},
       {"tensor y: f32[2] = 0", "20 an initializer must be normal()"},
       {"tensor y: f32[2] = normal(0, -1)", "20 normal: 'std' must be at least 0"},
       {"tensor y: f32[2] = uniform(2, 1)", "20 uniform: 'low' (2) is above 'high' (1)"},
       {"on 1 { }", "4 what follows 'on' must be a device"},
       {"on cpu:1 { }", "8 there is no device cpu:1"},
       {"output 1", "8 an output must be a tensor, found 1"},
       {"y = -x; bench b { }", "5 in a file with 'bench' blocks, ops must stand inside them"},
       {"bench b { }", "7 this benchmark has no op"},
       {"sweep n in []", "12 the sweep over 'n' has no values"},
       {"sweep n in 4", "12 what follows 'in' must be a list"},
       {"sweep m, n in [(1, 2), 3]", "15 2 names need 2 values, found an integer"},
       {"param t = x", "11 a param or sweep holds compile-time values, not tensors"},
       {"param n = 1; param n = 2", "20 'n' is already a param or a swept name"},
       {"time { iteratons = 1 }", "8 unknown setting 'time.iteratons'; did you mean 'iterations'?"},
       {"time { mode = 1 }", "8 'mode' belongs in 'plan { }'"},
       {"plan { mode = eager }", "15 unknown name 'eager'; did you mean \"eager\", in quotes?"},
       {"plan { mode = \"fast\" }", R"(15 plan.mode must be one of "eager", "fused", "frozen")"},
       {"time { work = 1 TFLOPS }", "15 time.work must be an amount of work"},
       {"time { iterations = 0 }", "21 time.iterations must be at least 1"},
       {"time { iterations = 1, duration = 1s }", "35 'iterations' and 'duration' are both"},
       {"time { window = [5, 9] }", "17 time.window must be one or more iterations in a row"},
       {"time { iterations = 5, window = range(3, 6) }; y = -x", "33 time.window ends at"},
       {"report { baseline = \"n\" }; y = -x", "21 report.baseline must be a swept name"}});
}

}  // namespace
}  // namespace benchc::language_test
