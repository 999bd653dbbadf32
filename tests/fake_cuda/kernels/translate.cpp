#include "tests/fake_cuda/kernels/translate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>
#include <string_view>
#include <vector>

namespace fake_cuda {
namespace {

constexpr std::size_t nowhere = std::string::npos;

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  for (std::size_t at = text.find(word, from); at != nowhere; at = text.find(word, at + 1)) {
    const std::size_t after = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (after == text.size() || !is_word_character(text[after]))) {
      return at;
    }
  }
  return nowhere;
}

/// Returns what lies inside the next parentheses, and moves `at` past them.
std::string_view take_parenthesised(std::string_view text, std::size_t& at) {
  const std::size_t open = std::min(text.find('(', at), text.size() - 1);
  int depth = 0;
  for (at = open; at < text.size();) {
    const char character = text[at++];
    if (character == '(') ++depth;
    if (character == ')' && --depth == 0) break;
  }
  return text.substr(open + 1, at - open - 2);
}

std::string_view take_quoted(std::string_view text, std::size_t& at) {
  const std::size_t open = text.find('"', at);
  const std::size_t close = std::min(text.find('"', open + 1), text.size());
  at = close + 1;
  return text.substr(open + 1, close - open - 1);
}

/// `"cvt.f32.f16 %0, %1;" : "=f"(a) : "h"(b)` becomes `ptx_cvt_f32_f16_fh(a, b)`.
std::string ptx_as_call(std::string_view statement) {
  std::size_t at = 0;
  const std::string_view instruction = take_quoted(statement, at);
  std::vector<std::pair<char, std::string_view>> operands;
  while (statement.find('"', at) != nowhere) {
    const char constraint = take_quoted(statement, at).back();
    operands.emplace_back(constraint, take_parenthesised(statement, at));
  }

  std::string name = fmt::format("ptx_{}_", instruction.substr(0, instruction.find(' ')));
  std::ranges::replace(name, '.', '_');
  std::string arguments;
  for (at = instruction.find('%'); at != nowhere; at = instruction.find('%', at + 1)) {
    if (instruction[at + 1] == '%') {
      // A special register, such as `%%globaltimer`, ends the name.
      name += fmt::format("_{}", instruction.substr(at + 2, instruction.find(';') - at - 2));
      break;
    }
    const std::size_t number = instruction[at + 1] - '0';
    if (number >= operands.size()) return "ptx_operand_is_missing()";
    name += operands[number].first;
    arguments += fmt::format("{}{}", arguments.empty() ? "" : ", ", operands[number].second);
  }
  return fmt::format("{}({})", name, arguments);
}

struct FoundKernel {
  std::string name;
  std::string bounds = "1024";
  bool is_plain_c = false;

  /// A real one has the types of the parameters as well.
  [[nodiscard]] std::string symbol() const {
    return is_plain_c ? name : fmt::format("_Z{}{}", name.size(), name);
  }
};

std::vector<FoundKernel> find_kernels(std::string_view source) {
  std::vector<FoundKernel> kernels;
  for (std::size_t at = 0; (at = find_word(source, "__global__", at)) != nowhere;) {
    FoundKernel kernel{.is_plain_c = source.substr(0, at).ends_with("extern \"C\" ")};
    while (true) {
      const std::size_t end = source.find('(', at);
      if (end == nowhere) return kernels;
      std::size_t begin = end;
      while (is_word_character(source[begin - 1])) --begin;
      kernel.name = source.substr(begin, end - begin);
      const std::string_view inside = take_parenthesised(source, at);
      if (kernel.name != "__launch_bounds__") break;
      kernel.bounds = inside;
    }
    kernels.push_back(kernel);
  }
  return kernels;
}

}  // namespace

std::string translate_for_host(std::string source) {
  for (std::size_t at = 0; (at = find_word(source, "asm", at)) != nowhere;) {
    std::size_t end = at;
    const std::string call = ptx_as_call(take_parenthesised(source, end));
    const auto lines = std::count(&source[at], &source[end], '\n');
    source.replace(at, end - at, call + std::string(lines, '\n'));
  }
  for (std::size_t at = 0; (at = source.find("static __shared__", at)) != nowhere;) {
    source.erase(at, std::string_view("static ").size());
  }
  // Its size is that of the launch, which is not checked.
  for (std::size_t at = 0; (at = source.find("extern __shared__", at)) != nowhere;) {
    source.erase(at, std::string_view("extern ").size());
    source.insert(source.find("[]", at) + 1, "16384");
  }
  for (const FoundKernel& kernel : find_kernels(source))
    source += fmt::format("\nFAKE_ENTRY({}, {}, {})", kernel.name, kernel.symbol(), kernel.bounds);
  return source + "\n";
}

std::string kernel_symbol(const std::string& source, const std::string& name) {
  const std::vector<FoundKernel> kernels = find_kernels(source);
  const auto found = std::ranges::find(kernels, name, &FoundKernel::name);
  return found == kernels.end() ? "" : found->symbol();
}

std::string with_includes(const std::string& source, const std::string& name,
                          const std::vector<std::string>& folders) {
  std::string whole = fmt::format("#line 1 \"{}\"\n", name);
  std::istringstream lines(source);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    std::size_t at = 0;
    const std::string file = line.starts_with("#include \"")
                                 ? fmt::format("{}/{}", folders.at(0), take_quoted(line, at))
                                 : "";
    if (std::ostringstream text; text << std::ifstream(file).rdbuf())
      line = fmt::format("{}#line {} \"{}\"", with_includes(text.str(), file, folders), number + 1,
                         name);
    whole += line + '\n';
  }
  return whole;
}

}  // namespace fake_cuda
