#include "compiler/elaborate/members.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/elaborate/expect_value.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::elaborate {
namespace {

Value member_rank(const MemberCall& call) { return {std::ssize(call.type.shape)}; }

Value member_size(const MemberCall& call) {
  const Shape& shape = call.type.shape;
  if (call.arguments[1].is_none()) return make_integer_list(shape);
  const std::int64_t dim = expect_integer(call.arguments[1], "size: 'dim'");
  if (dim < -std::ssize(shape) || dim >= std::ssize(shape)) {
    throw ScriptMistake(fmt::format("size: {} has no dimension {}", to_string(call.type), dim));
  }
  return {shape[dim < 0 ? dim + std::ssize(shape) : dim]};
}

Value member_reversed(const MemberCall& call) {
  Shape dims(call.type.shape.size());
  std::iota(dims.rbegin(), dims.rend(), 0);
  return call.apply("permute", make_integer_list(dims));
}

Value member_matrix_transpose(const MemberCall& call) {
  Shape dims(call.type.shape.size());
  if (dims.size() < 2) {
    throw ScriptMistake(fmt::format("mT needs rank 2 or more, found {}", to_string(call.type)));
  }
  std::iota(dims.begin(), dims.end(), 0);
  std::swap(dims.end()[-2], dims.back());
  return call.apply("permute", make_integer_list(dims));
}

template <DType dtype>
Value member_cast(const MemberCall& call) {
  return call.apply("cast", {dtype});
}

}  // namespace

const std::vector<TensorMember>& all_members() {
  using Call = const MemberCall&;
  static const OpParameter x{"x"};
  static const std::vector<TensorMember> members{
      {"shape", {}, [](Call call) { return make_integer_list(call.type.shape); }},
      {"dtype", {}, [](Call call) { return Value{call.type.dtype}; }},
      {"device", {}, [](Call call) { return Value{call.device}; }},
      {"ndim", {}, member_rank},
      {"T", {}, member_reversed},
      {"mT", {}, member_matrix_transpose},
      {"size", {x, {"dim", Value{}}}, member_size},
      {"dim", {x}, member_rank},
      {"numel", {x}, [](Call call) { return Value{element_count(call.type.shape)}; }},
      {"t", {x}, member_reversed},
      {"view",
       {x, {"shape", {}, {"size"}}},
       [](Call call) { return call.apply("reshape", call.arguments[1]); }},
      // The compiler chooses layouts, and copies where a reader needs it.
      {"contiguous", {x}, [](Call call) { return call.arguments[0]; }},
      {"double", {x}, member_cast<DType::f64>},
      {"float", {x}, member_cast<DType::f32>},
      {"half", {x}, member_cast<DType::f16>},
      {"bfloat16", {x}, member_cast<DType::bf16>},
      {"long", {x}, member_cast<DType::i64>},
      {"int", {x}, member_cast<DType::i32>},
      {"bool", {x}, member_cast<DType::boolean>},
      {"cpu", {x}, [](Call call) { return call.apply("to", {Device::cpu()}); }},
      {"cuda", {x}, [](Call call) { return call.apply("to", {Device::cuda(0)}); }},
  };
  return members;
}

const TensorMember* find_member(std::string_view name) {
  const auto found = std::ranges::find(all_members(), name, &TensorMember::name);
  return found == all_members().end() ? nullptr : &*found;
}

bool takes_loose_sizes(std::string_view method) {
  return method == "view" || method == "reshape" || method == "permute" || method == "expand";
}

}  // namespace benchc::elaborate
