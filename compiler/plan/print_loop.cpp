#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "compiler/plan/print.h"

namespace benchc {
namespace {

class ProgramPrinter {
 public:
  ProgramPrinter(const LoopProgram& program, std::function<std::string(std::uint32_t)> input_name)
      : input_name_(std::move(input_name)) {
    for (const Instruction& instruction : program.instructions) {
      std::string text = expression(instruction);
      if (instruction.kind != Instruction::Kind::load &&
          instruction.kind != Instruction::Kind::constant) {
        lines_.push_back(fmt::format("t{} = {}", lines_.size(), text));
        text = fmt::format("t{}", lines_.size() - 1);
      }
      names_.push_back(std::move(text));
    }
    if (program.results != std::vector{static_cast<Slot>(names_.size() - 1)} ||
        program.instructions.back().kind == Instruction::Kind::constant) {
      lines_.push_back("store " + names_of(program.results));
    }
  }

  [[nodiscard]] std::string text() const { return fmt::format("{}", fmt::join(lines_, "; ")); }

 private:
  [[nodiscard]] std::string names_of(const std::vector<Slot>& slots) const {
    std::string text;
    for (const Slot slot : slots) text += (text.empty() ? "" : ", ") + names_[slot];
    return text;
  }

  [[nodiscard]] std::string position(const Subscript& subscript) const {
    std::vector<std::string> terms;
    for (std::size_t dim = 0; dim < subscript.steps.size(); ++dim) {
      const std::int64_t step = subscript.steps[dim];
      if (step == 0) continue;
      terms.push_back(step == 1 ? fmt::format("i{}", dim) : fmt::format("{}*i{}", step, dim));
    }
    if (subscript.value) terms.push_back(names_[*subscript.value]);
    if (terms.empty()) return std::to_string(subscript.offset);
    return fmt::format("{}{}", fmt::join(terms, "+"),
                       subscript.offset == 0 ? "" : fmt::format("{:+}", subscript.offset));
  }

  [[nodiscard]] std::string lookup_text(const Instruction& lookup) const {
    std::vector<std::string> positions;
    positions.reserve(lookup.subscripts.size());
    for (const Subscript& subscript : lookup.subscripts) positions.push_back(position(subscript));
    return fmt::format("{}[{}] else {:.7g}", input_name_(lookup.input), fmt::join(positions, ", "),
                       lookup.constant);
  }

  [[nodiscard]] std::string expression(const Instruction& instruction) const {
    const auto call = [&](std::string_view name) {
      return fmt::format("{}({})", name, names_of(instruction.operands));
    };
    switch (instruction.kind) {
      case Instruction::Kind::load:
        return input_name_(instruction.input);
      case Instruction::Kind::lookup:
        return lookup_text(instruction);
      case Instruction::Kind::constant:
        return fmt::format("{:.7g}", instruction.constant);
      case Instruction::Kind::select:
        return call("select");
      case Instruction::Kind::round:
        return call(to_string(instruction.dtype));
      case Instruction::Kind::reduce:
        return call(instruction.reduction == Reduction::sum ? "sum" : "max");
      case Instruction::Kind::apply:
        break;
    }
    return call(instruction.function->name);
  }

  std::function<std::string(std::uint32_t)> input_name_;
  std::vector<std::string> names_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string loop_text(const LoopKernel& loop) {
  std::string program = ProgramPrinter(loop.program, [](std::uint32_t input) {
                          return fmt::format("x{}", input);
                        }).text();
  if (program.empty()) return "copy";
  std::vector<std::string> reduced;
  for (std::size_t dim = 0; dim < loop.shape.size(); ++dim) {
    if (loop.reduced[dim]) reduced.push_back(fmt::format("i{} < {}", dim, loop.shape[dim]));
  }
  if (!reduced.empty()) program = fmt::format("over {}: {}", fmt::join(reduced, ", "), program);
  return fmt::format("loop<{}>", program);
}

std::string epilogue_text(const LoopProgram& epilogue) {
  return ProgramPrinter(
             epilogue,
             [](std::uint32_t input) { return input == 0 ? "p" : fmt::format("x{}", input + 1); })
      .text();
}

}  // namespace benchc
