#include "dsl/print.h"

#include <fmt/format.h>

#include <span>

#include "dsl/literal.h"

namespace benchc::dsl {
namespace {

class AstPrinter {
 public:
  std::string print(const Block& script) {
    lines(script);
    return std::move(text_);
  }

 private:
  template <class... Parts>
  void write(const Parts&... parts) {
    (put(parts), ...);
  }

  void lines(const Block& block) {
    for (const Statement& statement : block) {
      text_.append(indent_, ' ');
      std::visit([this](const auto& form) { put(form); }, statement.form);
      text_ += '\n';
    }
  }

  void put(std::string_view text) { text_ += text; }
  template <class Item>
  void put(std::span<const Item> items) {
    for (const Item& item : items) write(&item == items.data() ? "" : ", ", item);
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(std::span(items));
  }
  void put(const Block& block) {
    text_ += " {\n";
    indent_ += 2;
    lines(block);
    indent_ -= 2;
    text_.append(indent_, ' ') += '}';
  }
  void put(const ExpressionPtr& optional) {
    if (optional) put(*optional);
  }
  void put(const Expression& expression) {
    std::visit([this](const auto& form) { put(form); }, expression.form);
  }
  void put(const Argument& argument) {
    write(argument.keyword, argument.value && !argument.keyword.text.empty() ? " = " : "",
          argument.value);
  }

  void put(std::int64_t integer) { put(std::to_string(integer)); }
  void put(double number) {
    const std::string digits = fmt::format("{}", number);
    write(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "");
  }
  void put(const QuantityLiteral& form) { put(fmt::format("{} {}", form.amount, form.unit)); }
  void put(const StringLiteral& form) { put(quote(form.text)); }
  void put(const DeviceLiteral& form) { write(form.kind, ":", form.index); }
  void put(const Name& form) { put(form.text); }
  void put(const ListLiteral& form) { write("[", form.items, "]"); }
  void put(const Unary& form) {
    write("(", to_string(form.op), form.op == Operator::logical_not ? " " : "", form.operand, ")");
  }
  void put(const Chain& form) {
    write("(", form.operands.front());
    for (std::size_t i = 0; i < form.operators.size(); ++i) {
      write(" ", to_string(form.operators[i].op), " ", form.operands[i + 1]);
    }
    put(")");
  }
  void put(const Choice& form) {
    write("(", form.when_true, " if ", form.condition, " else ", form.when_false, ")");
  }
  void put(const Call& form) {
    const std::span arguments(form.arguments);
    if (form.is_method) write(arguments.front(), ".");
    write(form.function, "(", arguments.subspan(form.is_method ? 1 : 0), ")");
  }
  void put(const Subscript& form) { write(form.owner, "[", form.items, "]"); }
  void put(const Slice& form) { write(form.first, ":", form.end, form.step ? ":" : "", form.step); }
  void put(Ellipsis /*form*/) { put("..."); }
  void put(const Attribute& form) { write(form.owner, ".", form.name); }

  void put(const Sweep& form) {
    write(form.is_param ? "param " : "sweep ", form.names, form.is_param ? " = " : " in ",
          form.values);
  }
  void put(const Declare& form) {
    write(form.role, " ", form.names, ": ", form.dtype, form.shape, form.initializer ? " = " : "",
          form.initializer, form.device ? " on " : "", form.device);
  }
  void put(const Assign& form) { write(form.names, " = ", form.value); }
  void put(const Update& form) {
    write("update ", form.target, " ", form.combine ? to_string(form.combine->op) : "", "= ",
          form.value);
  }
  void put(const On& form) { write("on ", form.device, form.body); }
  void put(const Layer& form) { write("layer ", form.name, form.body); }
  void put(const Setup& form) { write("setup", form.body); }
  void put(const Def& form) {
    write("def ", form.name, "(", form.parameters, form.kernel ? ") using " : ")", form.kernel,
          form.body);
  }
  void put(const Return& form) { write(form.value ? "return " : "return", form.value); }
  void put(const For& form) { write("for ", form.names, " in ", form.items, form.body); }
  void put(const If& form) {
    for (const Branch& branch : form.branches) {
      if (&branch != form.branches.data()) put(branch.condition ? " else " : " else");
      write(branch.condition ? "if " : "", branch.condition, branch.body);
    }
  }
  void put(const Output& form) { write("output ", form.values); }
  void put(const Skip& form) { write("skip ", form.reason); }
  void put(const Assert& form) {
    write("assert ", form.condition, ", ");
    // Without a message, a condition in parentheses would read as a call.
    form.message ? put(form.message) : put(quote(""));
  }
  void put(const Import& form) {
    write("import ", form.is_library ? form.target.text : quote(form.target.text));
  }
  void put(const Bench& form) { write("bench ", quote(form.name.text), form.body); }
  void put(const SettingBlock& form) { write(form.group, " { ", form.entries, " }"); }

  std::string text_;
  std::size_t indent_ = 0;
};

}  // namespace

std::string print_ast(const Block& script) { return AstPrinter().print(script); }

}  // namespace benchc::dsl
