#include "compiler/elaborate/kernel_clause.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "compiler/elaborate/expect_value.h"
#include "compiler/ir/script_mistake.h"
#include "dsl/diagnostic.h"

namespace benchc::elaborate {
namespace {

constexpr std::size_t most_kernel_operands = 256;

OwnKernel::Form form_of(const std::string& path) {
  using enum OwnKernel::Form;
  static const std::map<std::string, OwnKernel::Form> forms{
      {".c", c},     {".cpp", cpp}, {".cc", cpp},      {".cxx", cpp},
      {".cu", cuda}, {".ptx", ptx}, {".cubin", cubin}, {".so", library}};
  const auto found = forms.find(std::filesystem::path(path).extension());
  if (found != forms.end()) return found->second;
  throw ScriptMistake(
      fmt::format("a kernel's file ends in .cu, .ptx, .cubin, .c, .cpp or .so, found '{}'",
                  dsl::abbreviate(path)));
}

std::array<std::int64_t, 3> expect_extent(const Value& value, std::string_view what) {
  const std::vector<Value> sizes =
      value.get_if<List>() != nullptr ? expect_list(value, what) : std::vector{value};
  std::array<std::int64_t, 3> extent{1, 1, 1};
  if (sizes.empty() || sizes.size() > extent.size())
    refuse_value(what, "one to three sizes", value);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    extent.at(dim) = expect_integer(sizes[dim], what);
    if (extent.at(dim) < 1 || extent.at(dim) > INT32_MAX)
      refuse_value(what, "from 1 to 2147483647", sizes[dim]);
  }
  return extent;
}

std::string expect_define(const Value& pair) {
  const std::vector<Value>& parts = expect_list(pair, "kernel: each of 'defines'");
  if (parts.size() != 2)
    refuse_value("kernel: each of 'defines'", "a name and a value, as in (\"TILE\", 32)", pair);
  const std::string& name = expect_string(parts[0], "kernel: a macro's name");
  const auto is_plain = [](unsigned char each) { return std::isalnum(each) != 0 || each == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_plain))
    refuse_value("kernel: a macro's name", "an identifier", parts[0]);
  if (const auto* const truth = parts[1].get_if<bool>()) return name + (*truth ? "=1" : "=0");
  if (const auto* const text = parts[1].get_if<std::string>()) return name + '=' + *text;
  if (parts[1].get_if<DType>() == nullptr) expect_number(parts[1], "kernel: a macro's value");
  return name + '=' + to_string(parts[1]);
}

void add_tensors(const Value& value, std::vector<NodeId>& tensors) {
  if (const auto* const tensor = value.get_if<TensorValue>()) tensors.push_back(tensor->node);
  if (tensors.size() > most_kernel_operands)
    throw ScriptMistake("a kernel is past the limit of 256 tensors");
  if (const auto* const list = value.get_if<List>()) {
    for (const Value& item : **list) add_tensors(item, tensors);
  }
}

}  // namespace

const std::vector<OpParameter>& kernel_parameters() {
  static const std::vector<OpParameter> parameters{{"file"},
                                                   {"name"},
                                                   {"grid", Value{}},
                                                   {"block", Value{}},
                                                   {"shared", Value{std::int64_t{0}}},
                                                   {"args", make_list({})},
                                                   {"defines", make_list({})}};
  return parameters;
}

OwnKernel expect_kernel(const std::vector<Value>& arguments, const std::string& folder) {
  enum Place : std::uint8_t { file, name, grid, block, shared, args, defines };
  const std::string& path = expect_string(arguments[file], "kernel: 'file'");
  OwnKernel kernel{.form = form_of(path),
                   .path = (std::filesystem::path(folder) / path).string(),
                   .entry = expect_string(arguments[name], "kernel: 'name'")};
  if (!kernel.runs_on_cpu()) {
    kernel.grid = expect_extent(arguments[grid], "kernel: 'grid'");
    kernel.block = expect_extent(arguments[block], "kernel: 'block'");
    kernel.shared_bytes = expect_integer(arguments[shared], "kernel: 'shared'");
    if (kernel.shared_bytes < 0 || kernel.shared_bytes > INT32_MAX)
      refuse_value("kernel: 'shared'", "a count of bytes", arguments[shared]);
  }
  for (const Value& number : expect_list(arguments[args], "kernel: 'args'")) {
    if (const auto* const truth = number.get_if<bool>()) {
      kernel.numbers.emplace_back(std::int64_t{*truth ? 1 : 0});
    } else if (const auto* const whole = number.get_if<std::int64_t>()) {
      kernel.numbers.emplace_back(*whole);
    } else {
      kernel.numbers.emplace_back(expect_number(number, "kernel: each of 'args'"));
    }
  }
  if (kernel.numbers.size() > most_kernel_operands)
    throw ScriptMistake("a kernel is past the limit of 256 'args'");
  for (const Value& pair : expect_list(arguments[defines], "kernel: 'defines'"))
    kernel.defines.push_back(expect_define(pair));
  const bool is_source = kernel.form <= OwnKernel::Form::cuda;
  if (!is_source && !kernel.defines.empty())
    throw ScriptMistake("kernel: 'defines' needs a file that is still to be compiled");
  return kernel;
}

std::vector<NodeId> tensors_among(const std::vector<Value>& values) {
  std::vector<NodeId> tensors;
  for (const Value& value : values) add_tensors(value, tensors);
  return tensors;
}

}  // namespace benchc::elaborate
