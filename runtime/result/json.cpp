#include "runtime/result/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <nlohmann/json.hpp>

#include "compiler/ir/overloaded.h"

namespace benchc {
namespace {

/// A `param` may hold lists nested as deep as a script can write them.
constexpr std::size_t max_json_depth = 256;

class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  explicit TreeBuilder(std::size_t text_size) : text_size_(text_size) {}

  Json take() { return std::move(root_); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override {
    const bool fits = value <= std::numeric_limits<std::int64_t>::max();
    return fits ? add(static_cast<std::int64_t>(value)) : add(value);
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return add(nullptr); }
  bool start_object(std::size_t /*size*/) override { return open(JsonObject{}); }
  bool start_array(std::size_t /*size*/) override { return open(JsonArray{}); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    std::get<JsonObject>(open_.back()->data).push_back({name, {}});
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // Drop the library's error code in front, and the input that it quotes behind.
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    message = message.substr(0, std::min(message.find("; last read"), std::size_t{160}));
    throw JsonSyntaxError(std::string(message), position > text_size_);
  }

 private:
  Json& next_slot() {
    if (open_.empty()) return root_;
    if (auto* array = std::get_if<JsonArray>(&open_.back()->data)) return array->emplace_back();
    return std::get<JsonObject>(open_.back()->data).back().value;
  }
  template <class Scalar>
  bool add(const Scalar& value) {
    next_slot().data = value;
    return true;
  }
  template <class Container>
  bool open(Container empty) {
    if (open_.size() == max_json_depth) {
      throw JsonSyntaxError(fmt::format("nested more than {} deep", max_json_depth), false);
    }
    Json& slot = next_slot();
    slot.data = std::move(empty);
    open_.push_back(&slot);
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  std::size_t text_size_;
  Json root_;
  std::vector<Json*> open_;
};

void dump_string(const std::string& text, std::string& out) {
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }
}

void dump_number(double number, std::string& out) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  const std::size_t start = out.size();
  out += fmt::format("{}", number);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

bool holds_object(const Json& json) { return json.get_if<JsonObject>() != nullptr; }

/// Appends to `out`, which it empties into `sink` now and then.
void dump_value(const Json& json, std::size_t depth, std::string& out, const TextSink& sink) {
  constexpr std::size_t piece_bytes = 1 << 16;
  if (out.size() >= piece_bytes) {
    sink(out);
    out.clear();
  }
  const auto new_line = [&](std::size_t level) { out.append(1, '\n').append(2 * level, ' '); };
  const auto dump_array = [&](const JsonArray& array) {
    const bool one_line = std::ranges::none_of(array, holds_object);
    out += '[';
    for (const Json& item : array) {
      if (&item != array.data()) out += one_line ? ", " : ",";
      if (!one_line) new_line(depth + 1);
      dump_value(item, depth + 1, out, sink);
    }
    if (!one_line) new_line(depth);
    out += ']';
  };
  const auto dump_lazy_array = [&](const LazyJsonArray& array) {
    out += '[';
    for (std::size_t index = 0; index < array.size; ++index) {
      if (index > 0) out += ',';
      new_line(depth + 1);
      dump_value(array.make_item(index), depth + 1, out, sink);
    }
    if (array.size > 0) new_line(depth);
    out += ']';
  };
  const auto dump_object = [&](const JsonObject& object) {
    out += '{';
    for (const JsonMember& member : object) {
      if (&member != object.data()) out += ',';
      new_line(depth + 1);
      dump_string(member.key, out);
      out += ": ";
      dump_value(member.value, depth + 1, out, sink);
    }
    if (!object.empty()) new_line(depth);
    out += '}';
  };
  std::visit(Overloaded{
                 [&](std::nullptr_t) { out += "null"; },
                 [&](bool truth) { out += truth ? "true" : "false"; },
                 [&](std::int64_t integer) { out += std::to_string(integer); },
                 [&](std::uint64_t integer) { out += std::to_string(integer); },
                 [&](double number) { dump_number(number, out); },
                 [&](const std::string& text) { dump_string(text, out); },
                 dump_array,
                 dump_lazy_array,
                 dump_object,
             },
             json.data);
}

}  // namespace

const Json* find_member(const JsonObject& object, std::string_view key) {
  for (const JsonMember& member : object) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

Json parse_json(std::string_view text) {
  TreeBuilder builder(text.size());
  nlohmann::json::sax_parse(text.begin(), text.end(), &builder);
  return builder.take();
}

std::string dump_json(const Json& json) {
  std::string text;
  dump_json(json, [&](std::string_view piece) { text += piece; });
  return text;
}

void dump_json(const Json& json, const TextSink& sink) {
  std::string out;
  dump_value(json, 0, out, sink);
  out += '\n';
  sink(out);
}

}  // namespace benchc
