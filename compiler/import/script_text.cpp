#include "compiler/import/script_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ops/registry.h"
#include "dsl/literal.h"

namespace benchc::importer {
namespace {

/// Replaces each mention of a tensor by what `name_of` makes of its number.
template <class NameOf>
std::string with_mentions(std::string_view text, const NameOf& name_of) {
  std::string result;
  for (std::size_t start = 0; (start = text.find(mention_start)) != std::string_view::npos;) {
    const std::size_t end = text.find(mention_end);
    result += text.substr(0, start);
    result += name_of(std::stoul(std::string(text.substr(start + 1, end - start - 1))));
    text.remove_prefix(end + 1);
  }
  return result += text;
}

bool is_short_view(const Call& call) {
  static const std::set<std::string_view> views{"permute", "transpose", "unsqueeze", "squeeze",
                                                "[]"};
  return views.contains(call.op);
}

class ScriptWriter {
 public:
  ScriptWriter(Draft& draft, const Interface& interface, Names names)
      : draft_(draft),
        calls_(draft.calls()),
        interface_(interface),
        names_(std::move(names)),
        uses_(calls_.size()),
        texts_(calls_.size()) {}

  std::string write() && {
    count_uses();
    draft_.undo_repeated_work([&](std::size_t number) { return uses_[number] > 0; });
    count_uses();
    find_setup();
    for (const Tensor& input : interface_.inputs) texts_[input.number()] = input.call().name;
    for (const Tensor& input : interface_.inputs) add_line(declaration(input.number()));
    add_line("");
    for (const auto& [name, tensor] : interface_.outputs) texts_[tensor.number()] = name;
    for (std::size_t number = 0; number < calls_.size(); ++number) {
      if (uses_[number] > 0 && !calls_[number].op.empty() && calls_[number].result == 0)
        add_call(number);
    }
    enter({});
    std::vector<std::string> outputs;
    outputs.reserve(interface_.outputs.size());
    for (const auto& [name, tensor] : interface_.outputs) outputs.push_back(name);
    return fmt::format("{}\n{}\noutput {}\n", heading(), body_, fmt::join(outputs, ", "));
  }

 private:
  void count_uses() {
    std::ranges::fill(uses_, 0);
    const auto count = [&](std::size_t number) {
      ++uses_[number];
      return "";
    };
    for (const auto& [name, tensor] : interface_.outputs) uses_[tensor.number()] = 2;
    for (std::size_t number = calls_.size(); number-- > 0;) {
      const Call& call = calls_[number];
      if (uses_[number] == 0) continue;
      if (call.result > 0) count(number - call.result);
      for (const Argument& argument : call.arguments) with_mentions(argument.text, count);
      with_mentions(call.initializer, count);
    }
  }

  /// A product reads quantised weights as they are stored, so they are not widened in set-up.
  void find_setup() {
    std::vector<bool> stays_narrow(calls_.size());
    for (std::size_t number = 0; number < calls_.size(); ++number) {
      const Call& call = calls_[number];
      if (uses_[number] == 0 || (call.op != "matmul" && call.op != "linear")) continue;
      Tensor factor = *call.tensor(1);
      while (factor.made_by("permute") != nullptr) factor = *factor.call().tensor(0);
      if (factor.made_by("dequantize") != nullptr) stays_narrow[factor.number()] = true;
    }
    for (std::size_t number = 0; number < calls_.size(); ++number) {
      bool is_constant = calls_[number].is_constant && !stays_narrow[number];
      for (const Argument& argument : calls_[number].arguments) {
        for (const Tensor& operand : argument.tensors)
          is_constant = is_constant && is_constant_[operand.number()];
      }
      is_constant_.push_back(is_constant);
    }
  }

  [[nodiscard]] std::string heading() const {
    std::string text = "# Written by `benchc import`. The weights stay in the model's file.\n";
    for (const auto& [name, value] : interface_.params)
      text += fmt::format("param {} = {}\n", name, value);
    text += fmt::format("param dtype = {}\n", to_string(draft_.main_dtype()));
    if (has_weights_) text += fmt::format("{} = {}\n", file_name_, dsl::quote(interface_.path));
    if (has_lowest_) {
      text += fmt::format("lowest = {} if dtype == f16 else {} if dtype == bf16 else {}\n",
                          -largest_finite(DType::f16), -largest_finite(DType::bf16),
                          -largest_finite(DType::f32));
    }
    return text;
  }

  /// A weight is declared when it is first needed.
  std::string resolved(std::string_view text) {
    return with_mentions(text, [&](std::size_t number) {
      if (texts_[number].empty()) {
        texts_[number] = names_.take(calls_[number].name);
        add_line(declaration(number));
      }
      return texts_[number];
    });
  }

  [[nodiscard]] std::string dtype_text(DType dtype) const {
    return std::string(dtype == draft_.main_dtype() ? "dtype" : to_string(dtype));
  }

  /// Masks hide with the lowest number of the model's dtype, which another dtype may not hold.
  std::string number_text(const std::string& text) {
    if (draft_.main_dtype() == DType::f64 ||
        text != Term(-largest_finite(draft_.main_dtype())).text())
      return resolved(text);
    has_lowest_ = true;
    return "lowest";
  }

  std::string declaration(std::size_t number) {
    const Call& call = calls_[number];
    const std::string sizes = resolved(call.arguments[0].text);
    std::string initializer = call.initializer;
    if (initializer.starts_with("load(")) {
      initializer.insert(initializer.find('(') + 1, file_name_ + ", ");
      has_weights_ = true;
    } else if (initializer.starts_with("full(")) {
      initializer =
          fmt::format("full({})", number_text(initializer.substr(5, initializer.size() - 6)));
    }
    return fmt::format("{} {}: {}{}{}{}", to_string(call.role), texts_[number],
                       dtype_text(call.type.dtype), sizes, initializer.empty() ? "" : " = ",
                       initializer);
  }

  /// Arguments that have their defaults are left out, and those after them get keywords.
  std::string expression(const Call& call) {
    static const std::map<std::string_view, std::string_view> signs{
        {"add", "+"}, {"sub", "-"}, {"mul", "*"}, {"div", "/"}, {"matmul", "@"}};
    const OpDefinition* const op = find_op(call.op);
    std::vector<std::string> texts;
    bool has_skipped = false;
    for (std::size_t at = 0; at < call.arguments.size(); ++at) {
      const Argument& argument = call.arguments[at];
      const DType* const dtype = argument.example.get_if<DType>();
      const std::string text = dtype != nullptr ? dtype_text(*dtype) : number_text(argument.text);
      const std::optional<Value> usual =
          op != nullptr ? op->parameters[at].default_value : std::nullopt;
      const bool is_optional_setting = usual && argument.tensors.empty();
      if (usual && text == to_string(*usual)) {
        has_skipped = true;
      } else {
        has_skipped = has_skipped || is_optional_setting;
        texts.push_back(has_skipped ? fmt::format("{} = {}", op->parameters[at].name, text) : text);
      }
    }
    if (op == nullptr) return texts[0] + texts[1];
    const auto sign = signs.find(call.op);
    if (sign != signs.end() && texts.size() == 2)
      return fmt::format("{} {} {}", texts[0], sign->second, texts[1]);
    return fmt::format("{}({})", call.op, fmt::join(texts, ", "));
  }

  void add_call(std::size_t number) {
    const Call& call = calls_[number];
    const bool is_inlined = uses_[number] == 1 && is_short_view(call) && !is_constant_[number] &&
                            !is_short_view(call.tensor(0)->call());
    if (!is_inlined) enter(call.layers);
    const std::string value = expression(call);
    if (is_inlined) {
      texts_[number] = value;
      return;
    }
    std::vector<std::string> results;
    for (std::size_t at = number; at < calls_.size() && calls_[at].result == at - number; ++at) {
      if (texts_[at].empty()) texts_[at] = names_.take(call.op == "[]" ? "slice" : call.op);
      results.push_back(texts_[at]);
    }
    const std::string statement = fmt::format("{} = {}", fmt::join(results, ", "), value);
    add_line(is_constant_[number] ? fmt::format("setup {{ {} }}", statement) : statement);
  }

  void enter(const std::vector<std::string>& layers) {
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(open_, layers).in1 - open_.begin());
    while (open_.size() > shared) {
      open_.pop_back();
      add_line("}");
    }
    while (open_.size() < layers.size()) {
      add_line(fmt::format("layer {} {{", dsl::quote(layers[open_.size()])));
      open_.push_back(layers[open_.size()]);
    }
  }

  void add_line(const std::string& line) {
    body_ += fmt::format("{:{}}{}\n", "", 2 * open_.size(), line);
  }

  Draft& draft_;
  const std::deque<Call>& calls_;
  const Interface& interface_;
  Names names_;
  std::string file_name_ = names_.take("model");
  std::vector<int> uses_;
  std::vector<bool> is_constant_;
  /// For each call, its name, or else the expression that stands for it.
  std::vector<std::string> texts_;
  std::vector<std::string> open_;
  std::string body_;
  bool has_weights_ = false;
  bool has_lowest_ = false;
};

}  // namespace

std::string script_text(Draft& draft, const Interface& interface, Names names) {
  return ScriptWriter(draft, interface, std::move(names)).write();
}

}  // namespace benchc::importer
