#include "compiler/elaborate/name_hints.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/elaborate/builtins.h"
#include "compiler/elaborate/expect_value.h"
#include "compiler/elaborate/members.h"
#include "compiler/elaborate/setting_table.h"
#include "compiler/elaborate/torch_names.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ir/text.h"
#include "compiler/library/library.h"
#include "dsl/diagnostic.h"
#include "dsl/spelling.h"

namespace benchc::elaborate {
namespace {

constexpr std::string_view declaration_example = "a declaration, as in 'tensor x: f32[64, 64]'";

/// What to write for the functions and methods that PyTorch and NumPy users reach for.
constexpr auto translations = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"mm", "a @ b"},
    {"bmm", "a @ b"},
    {"mv", "a @ b"},
    {"dot", "a @ b"},
    {"scaled_dot_product_attention", "attention(q, k, v)"},
    {"concatenate", "cat(list, dim)"},
    {"astype", "x.to(dtype)"},
    {"type", "x.to(dtype)"},
    {"type_as", "x.to(y.dtype)"},
    {"view_as", "x.view(y.shape)"},
    {"reshape_as", "x.reshape(y.shape)"},
    {"expand_as", "x.expand(y.shape)"},
    {"swapaxes", "transpose(x, d0, d1)"},
    {"max", "amax(x, dim), argmax(x, dim) or maximum(a, b)"},
    {"min", "amin(x, dim), argmin(x, dim) or minimum(a, b)"},
    {"std", "sqrt(var(x, dim))"},
    {"square", "x ** 2"},
    {"clip", "clamp(x, min, max)"},
    {"upsample", "interpolate(x, size)"},
    {"int", "'//' for a whole quotient, or x.int() for a tensor"},
    {"assert", R"(assert COND, "message")"},
    {"randn", declaration_example},
    {"rand", declaration_example},
    {"randint", declaration_example},
    {"zeros", declaration_example},
    {"ones", declaration_example},
    {"full", declaration_example},
    {"empty", declaration_example},
    {"tensor", declaration_example},
});

bool is_in_library(std::string_view name) {
  return nn_library_text().find(fmt::format("\ndef {}(", name)) != std::string_view::npos;
}

/// What to write for a name that is spelt rightly but is no op, or nothing if it may be a typo. A
/// near spelling of such a name would mean something else.
std::string known_name_hint(std::string_view name) {
  for (const auto& [theirs, ours] : translations) {
    if (theirs == name) return fmt::format("; write {}", ours);
  }
  if (const TensorMember* member = find_member(name)) {
    return fmt::format("; write x.{}{}", name, member->is_method() ? "(...)" : "");
  }
  if (is_in_library(name)) return fmt::format("; write 'import nn', and then {}(x, ...)", name);
  const std::string_view plain = name.substr(0, name.size() - (name.ends_with('_') ? 1 : 0));
  if (plain != name && find_op(plain) != nullptr) {
    return fmt::format("; no op works in place, so write x = x.{}(...), or use 'update'", plain);
  }
  return is_torch_name(plain) ? "; PyTorch has it, but benchc does not support it" : "";
}

std::string hint_for(std::string_view name, const std::vector<std::string_view>& candidates) {
  const std::string hint = known_name_hint(name);
  return hint.empty() ? dsl::did_you_mean(name, candidates) : hint;
}

std::vector<std::string_view> callable_names(const Scopes& scopes) {
  std::vector<std::string_view> names = scopes.function_names();
  for (const OpDefinition& op : all_ops()) names.push_back(op.name);
  for (const Builtin& builtin : all_builtins()) names.push_back(builtin.name);
  return names;
}

bool is_callable(std::string_view name, const Scopes& scopes) {
  return std::ranges::count(callable_names(scopes), name) != 0;
}

bool is_setting_word(std::string_view name) {
  return name == "all" || std::ranges::any_of(all_settings(), [&](const SettingDefinition& each) {
           return std::ranges::count(each.words, name) != 0;
         });
}

/// `name` is not that of a dtype that there is.
bool is_unsupported_dtype(std::string_view name) {
  const std::string lower = to_lower_ascii(name);
  if (lower == "int" || lower == "short") return true;
  static constexpr auto kinds = std::to_array<std::string_view>(
      {"i", "u", "int", "uint", "qint", "f", "fp", "float", "bf", "mxfp", "nvfp", "nf", "complex"});
  const std::size_t digits = std::min(lower.find_first_of("0123456789"), lower.size());
  const std::string_view kind = std::string_view(lower).substr(0, digits);
  // What follows the bits of `f8e4m3` and `float8_e5m2` does not matter.
  const std::string bits = lower.substr(digits, lower.find_first_of("e_", digits) - digits);
  const bool is_width =
      bits == "4" || bits == "8" || bits == "16" || bits == "32" || bits == "64" || bits == "128";
  return is_width && std::ranges::count(kinds, kind) != 0;
}

std::string explain_dtype(std::string_view name) {
  return fmt::format("unsupported dtype '{}'; there are {}", dsl::abbreviate(name), dtype_names());
}

}  // namespace

std::string explain_unknown_name(std::string_view name, const Scopes& scopes) {
  if (is_callable(name, scopes)) {
    return fmt::format("'{0}' is a function, not a value; call it, as in {0}(...)",
                       dsl::abbreviate(name));
  }
  if (is_unsupported_dtype(name)) return explain_dtype(name);
  std::vector<std::string_view> names = scopes.value_names();
  names.insert(names.end(),
               {"true", "false", "none", "inf", "cpu", "cuda", "auto", "float32", "float16"});
  for (const DType dtype : all_dtypes) names.push_back(to_string(dtype));
  return fmt::format("unknown name '{}'{}", dsl::abbreviate(name),
                     is_setting_word(name) ? fmt::format(R"(; did you mean "{}", in quotes?)", name)
                                           : dsl::did_you_mean(name, names));
}

std::string explain_unknown_function(std::string_view name, const Scopes& scopes) {
  if (const TracedValue* bound = scopes.find_value(name)) {
    return fmt::format("'{}' is {}, not a function", dsl::abbreviate(name),
                       describe_kind(bound->value));
  }
  return fmt::format("unknown function '{}'{}", dsl::abbreviate(name),
                     hint_for(name, callable_names(scopes)));
}

std::string explain_member(const Value& owner, std::string_view name, bool called,
                           const Scopes& scopes) {
  std::string problem = fmt::format("{} has no {} '{}'", describe_kind(owner),
                                    called ? "method" : "attribute", dsl::abbreviate(name));
  if (owner.get_if<TensorValue>() == nullptr) return problem;
  if (find_op(name) != nullptr) return fmt::format("{}; write x.{}(...)", problem, name);
  if (scopes.find_function(name)) {
    return fmt::format("{}; only built-in ops are methods, so write {}(x, ...)", problem,
                       dsl::abbreviate(name));
  }
  std::vector<std::string_view> names;
  for (const TensorMember& member : all_members()) {
    if (member.is_method() == called) names.push_back(member.name);
  }
  for (const OpDefinition& op : all_ops()) {
    if (called) names.push_back(op.name);
  }
  return problem + hint_for(name, names);
}

void refuse_module(const dsl::Expression& owner, std::string_view member, const Scopes& scopes) {
  static constexpr std::array<std::string_view, 9> modules{"torch", "F",  "nn",  "np",  "numpy",
                                                           "tf",    "mx", "jnp", "math"};
  const dsl::Expression* first = &owner;
  while (const auto* inner = std::get_if<dsl::Attribute>(&first->form)) first = inner->owner.get();
  const auto* root = std::get_if<dsl::Name>(&first->form);
  if (root == nullptr || scopes.find_value(root->text) != nullptr) return;
  const bool is_function = find_op(member) != nullptr || scopes.find_function(member);
  const std::string name = dsl::abbreviate(member);
  if (std::ranges::count(modules, root->text) == 0) {
    if (!scopes.find_function(member)) return;
    throw ScriptMistake(
        fmt::format("unknown name '{}'; an imported function has no prefix, so write {}(...)",
                    dsl::abbreviate(root->text), name));
  }
  std::string hint = is_function ? fmt::format("; write {}(...)", name) : known_name_hint(member);
  if (!is_function && find_constant(member)) hint = fmt::format("; write {}", name);
  if (hint.empty() && is_unsupported_dtype(member)) throw ScriptMistake(explain_dtype(member));
  if (hint.empty()) hint = dsl::did_you_mean(member, callable_names(scopes));
  throw ScriptMistake(
      root->text == "nn" && first == &owner
          ? fmt::format("unknown function 'nn.{}'{}", name, hint)
          : fmt::format("there are no modules such as 'torch', and ops are plain functions{}",
                        hint));
}

}  // namespace benchc::elaborate
