#include "dsl/syntax_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "dsl/spelling.h"
#include "dsl/unicode.h"

namespace benchc::dsl {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_letter)};
}

std::string_view trailing_word(std::string_view text) {
  return {std::find_if_not(text.rbegin(), text.rend(), is_word_letter).base(), text.end()};
}

/// The failure's line, split where the parser stopped.
struct Scene {
  const SyntaxFailure& failure;
  std::string_view before;
  std::string_view after;

  [[nodiscard]] std::size_t offset_of(std::string_view part) const {
    return part.data() - failure.text.data();
  }
};

struct Explanation {
  std::size_t offset = 0;
  std::string message;
};

using MaybeExplanation = std::optional<Explanation>;

constexpr std::string_view import_forms =
    R"(only 'import nn', or a file as in 'import "layers.bench"')";

bool is_python_import(std::string_view line) {
  if (line.starts_with("from ")) return line.find(" import ") != std::string_view::npos;
  constexpr std::string_view start = "import ";
  if (!line.starts_with(start) || line.find('=') != std::string_view::npos) return false;
  const std::string_view name = leading_word(trim_blanks(line.substr(start.size())));
  return !name.empty() && name != "nn";
}

MaybeExplanation explain_other_language(const Scene& scene) {
  const std::string_view text = scene.failure.text;
  for (std::size_t start = 0; start < text.size();) {
    const std::string_view line = text.substr(start, text.find('\n', start) - start);
    if (is_python_import(line)) {
      return Explanation{
          start, fmt::format("this looks like Python, but benchc reads .bench scripts such as "
                             "'tensor a, b: f32[64, 64]; c = a @ b', which have {}",
                             import_forms)};
    }
    start += line.size() + 1;
  }
  if (scene.failure.offset == 0 && text.starts_with('{')) {
    return Explanation{0, "this looks like JSON, not a script; 'benchc report' reads results"};
  }
  return std::nullopt;
}

MaybeExplanation explain_slash_comment(const Scene& scene) {
  constexpr std::string_view fix = "comments start with '#'; '//' is integer division";
  if (scene.after.starts_with("//")) return Explanation{scene.failure.offset, std::string(fix)};
  if (scene.after.starts_with("/*") ||
      (scene.before.ends_with('/') && scene.after.starts_with('*'))) {
    return Explanation{scene.failure.offset, "comments start with '#' and end with the line"};
  }
  // The first word of a comment passes for a divisor, so the parser stops only after it.
  const std::size_t slashes = scene.before.rfind("//");
  if (slashes == std::string_view::npos || scene.failure.expected == "a closing quote") {
    return std::nullopt;
  }
  const std::string_view divisor = trim_blanks(scene.before.substr(slashes + 2));
  const bool reads_as_prose = !scene.after.empty() && leading_word(divisor) == divisor &&
                              (is_word_letter(scene.after[0]) || (scene.after[0] & 0x80) != 0 ||
                               std::string_view(":'!?").find(scene.after[0]) != std::string::npos);
  if (!reads_as_prose) return std::nullopt;
  return Explanation{scene.offset_of(scene.before) + slashes, std::string(fix)};
}

struct Lookalike {
  char32_t first;
  char32_t last;
  std::string_view name;
  std::string_view fix;
};

constexpr std::array<Lookalike, 15> lookalikes{{
    {0x2018, 0x201F, "a curly quote", "use the straight quote \""},
    {0x00A0, 0x00A0, "a non-breaking space", "use an ordinary space"},
    {0x202F, 0x202F, "a non-breaking space", "use an ordinary space"},
    {0x2000, 0x200A, "a typographic space", "use an ordinary space"},
    {0x3000, 0x3000, "a full-width space", "use an ordinary space"},
    {0x200B, 0x200F, "an invisible character", "delete it"},
    {0x202A, 0x202E, "an invisible character", "delete it"},
    {0x2060, 0x2069, "an invisible character", "delete it"},
    {0xFEFF, 0xFEFF, "an invisible byte-order mark", "delete it"},
    {0x2010, 0x2015, "a dash", "use '-'"},
    {0x2212, 0x2212, "a typographic minus sign", "use '-'"},
    {0x00D7, 0x00D7, "a multiplication sign", "use '*' to multiply, or ',' between sizes"},
    {0xFF01, 0xFF5E, "a full-width character", "use its ASCII form"},
    {0x0080, 0x10FFFF, "a character outside ASCII", "those belong only in comments and strings"},
    {0x0000, 0x001F, "a control character", "delete it"},
}};

MaybeExplanation explain_character(const Scene& scene) {
  std::size_t offset = scene.failure.offset;
  if (scene.failure.expected == "a closing quote") {
    const std::size_t curly = scene.before.rfind("\u201D");
    if (curly == std::string_view::npos) return std::nullopt;
    offset = scene.offset_of(scene.before) + curly;
  }
  const std::optional<CodePoint> point = first_code_point(scene.failure.text.substr(offset));
  if (!point || point->value == '\n') return std::nullopt;
  for (const Lookalike& each : lookalikes) {
    if (point->value < each.first || point->value > each.last) continue;
    return Explanation{offset, fmt::format("found {} (U+{:04X}); {}", each.name,
                                           static_cast<unsigned>(point->value), each.fix)};
  }
  return std::nullopt;
}

MaybeExplanation explain_number_suffix(const Scene& scene) {
  const std::string_view number = trailing_word(trim_blanks(scene.before));
  const std::string_view suffix = leading_word(scene.after);
  if (number.empty() || suffix.empty() || !is_digit(number[0]) || is_digit(suffix[0])) {
    return std::nullopt;
  }
  const bool touches = !scene.before.ends_with(' ');
  if ((suffix[0] == 'x' || suffix[0] == 'X') && (suffix.size() == 1 || is_digit(suffix[1]))) {
    if (number == "0") return Explanation{scene.offset_of(number), "write numbers in decimal"};
    return Explanation{scene.failure.offset,
                       "sizes are separated by commas, not 'x', as in f32[2048, 2048]"};
  }
  const bool in_settings =
      scene.failure.open_bracket && scene.failure.expected.starts_with("',', a new line");
  const bool starts_entry = trim_blanks(scene.after.substr(suffix.size())).starts_with('=');
  if (!touches && (!in_settings || starts_entry)) return std::nullopt;
  return Explanation{
      scene.failure.offset,
      fmt::format("unknown unit '{}'; the units are ns, us, ms, s, min, h, and FLOP, FLOPS and B/s "
                  "with the prefixes K, M, G, T, P",
                  abbreviate(suffix))};
}

MaybeExplanation explain_operator(const Scene& scene) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> foreign{
      {{"&&", "and"}, {"||", "or"}, {"^", "**"}, {"!", "not"}}};
  const std::size_t offset = scene.failure.offset;
  for (const auto& [theirs, ours] : foreign) {
    if (!scene.after.starts_with(theirs)) continue;
    return Explanation{offset, fmt::format("there is no '{}'; write '{}'", theirs, ours)};
  }
  if (leading_word(scene.after) == "is") {
    return Explanation{offset, "there is no 'is'; write '== none' or '!= none'"};
  }
  const std::string_view target =
      trim_blanks(scene.before.substr(0, scene.before.find_last_not_of("+-*/%@&|") + 1));
  const bool assigns =
      scene.after.starts_with('=') &&
      (!scene.failure.open_bracket || scene.failure.text[*scene.failure.open_bracket] == '{');
  if (assigns && target.ends_with(']') && scene.failure.expected != "'{'") {
    return Explanation{
        offset,
        "only a name can be assigned; to write part of a weight or a buffer, start with 'update'"};
  }
  if (scene.after.starts_with('=') && scene.failure.expected == "'{'") {
    return Explanation{offset, "expected '{', found '='; write '==' to compare"};
  }
  if (scene.after.starts_with(':') && scene.failure.expected == "'{'") {
    return Explanation{offset, "expected '{', found ':'; a block stands between '{' and '}'"};
  }
  return std::nullopt;
}

/// A misspelt or foreign statement word parses as a variable, and the parser stops just after it.
MaybeExplanation explain_statement_word(const Scene& scene) {
  if (scene.failure.expected != "the end of the statement") return std::nullopt;
  const std::size_t start = scene.before.find_last_of(";{}") + 1;
  const std::string_view statement = trim_blanks(scene.before.substr(start));
  const std::string_view word = leading_word(statement.empty() ? scene.after : statement);
  if (word.empty() || is_digit(word[0])) return std::nullopt;
  const auto explain = [&](std::string message) {
    return Explanation{scene.offset_of(word), std::move(message)};
  };
  if (word == "elif") return explain("there is no 'elif'; write 'else if'");
  if (word == "while") return explain("there is no 'while'; write 'for i in range(n) { ... }'");
  if (word == "import") return explain(fmt::format("there is {}", import_forms));
  if (word == "else") return explain("'else' must follow the '}' of an 'if'");
  if (scene.after.starts_with(':') || (word == statement && scene.after.starts_with(','))) {
    return explain(
        "a declaration starts with 'tensor', 'weight' or 'buffer', and settings stand in "
        "a block, as in 'time { iterations = 10 }'");
  }
  if (word != statement) return std::nullopt;
  const std::string hint = did_you_mean(
      word, {"tensor", "weight", "buffer", "param",  "sweep", "on",     "def",    "return",
             "for",    "if",     "output", "update", "skip",  "assert", "import", "bench",
             "plan",   "time",   "report", "expect", "layer", "setup"});
  if (hint.empty() && !scene.after.starts_with('{')) return std::nullopt;
  return explain(fmt::format(
      "unknown statement '{}'{}", abbreviate(word),
      hint.empty() ? "; the blocks of settings are plan, time, report and expect" : hint));
}

std::string describe_found(const Scene& scene) {
  if (scene.failure.offset == scene.failure.text.size()) return "the end of the text";
  if (scene.after.empty()) return "the end of the line";
  const std::string_view word = leading_word(scene.after);
  return fmt::format("'{}'", abbreviate(word.empty() ? scene.after.substr(0, 1) : word));
}

}  // namespace

Diagnostic explain_syntax_error(const SyntaxFailure& failure, const LocationIndex& locations) {
  const std::string_view head = failure.text.substr(0, failure.offset);
  const std::string_view tail = failure.text.substr(failure.offset);
  const Scene scene{failure, head.substr(head.rfind('\n') + 1), tail.substr(0, tail.find('\n'))};

  for (const auto explain : {explain_other_language, explain_slash_comment, explain_character,
                             explain_number_suffix, explain_operator, explain_statement_word}) {
    if (const MaybeExplanation found = explain(scene)) {
      return {locations.at(found->offset), found->message};
    }
  }
  if (failure.open_bracket && tail.empty() && failure.expected != "a closing quote") {
    return {locations.at(*failure.open_bracket),
            fmt::format("this '{}' is never closed", failure.text[*failure.open_bracket])};
  }
  Diagnostic diagnostic(
      locations.at(failure.offset),
      fmt::format("expected {}, found {}", failure.expected, describe_found(scene)));
  if (failure.open_bracket && failure.text[*failure.open_bracket] != '{' &&
      *failure.open_bracket < scene.offset_of(scene.before)) {
    diagnostic.notes.push_back({locations.at(*failure.open_bracket), "this bracket is still open"});
  }
  return diagnostic;
}

}  // namespace benchc::dsl
