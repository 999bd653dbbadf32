#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <future>
#include <iterator>
#include <limits>

#include "dsl/errors.h"
#include "dsl/source.h"
#include "runtime/result/json_fields.h"
#include "runtime/result/origin.h"
#include "runtime/result/result_file.h"

namespace benchc {
namespace {

constexpr std::size_t max_result_bytes = std::size_t{1} << 30;

/// A value that the schema does not allow. Its place is filled in as the stack unwinds.
struct BadField {
  std::string expected;
  std::string place;
};

template <class Alternative>
const Alternative& expect_json(const Json& json, const char* expected) {
  const Alternative* value = json.get_if<Alternative>();
  if (value == nullptr) throw BadField{expected};
  return *value;
}

Value json_to_value(const Json& json) {
  if (const auto* truth = json.get_if<bool>()) return {*truth};
  if (const auto* integer = json.get_if<std::int64_t>()) return {*integer};
  if (const auto* huge = json.get_if<std::uint64_t>()) return {static_cast<double>(*huge)};
  if (const auto* number = json.get_if<double>()) return {*number};
  if (const auto* text = json.get_if<std::string>()) return {*text};
  if (json.is_null()) return {};
  std::vector<Value> items;
  for (const Json& item : expect_json<JsonArray>(json, "a number, a bool, text or a list")) {
    items.push_back(json_to_value(item));
  }
  return make_list(std::move(items));
}

/// A key that is absent or null leaves its member alone, and an unknown key is ignored, so older
/// and newer files of the same schema both load.
class FieldReader {
 public:
  explicit FieldReader(const Json& json) : object_(expect_json<JsonObject>(json, "an object")) {}

  template <class Field>
  void operator()(const char* key, Field& field) const {
    if (has(key)) required(key, field);
  }
  template <class Field>
  void required(const char* key, Field& field) const {
    const Json* json = find_member(object_, key);
    if (json == nullptr) throw BadField{"present", std::string(".") + key};
    decode_member(key, *json, field);
  }
  template <class Field>
  void unless_empty(const char* key, Field& field) const {
    (*this)(key, field);
  }
  template <class Part>
  void inline_if_present(const char* telltale_key, std::optional<Part>& part) const {
    if (has(telltale_key)) list_fields(*this, part.emplace());
  }

 private:
  [[nodiscard]] bool has(const char* key) const {
    const Json* json = find_member(object_, key);
    return json != nullptr && !json->is_null();
  }

  template <class Field>
  static void decode_member(std::string_view key, const Json& json, Field& field) {
    try {
      decode(json, field);
    } catch (BadField& bad) {
      bad.place.insert(0, "." + std::string(key.substr(0, 40)));
      throw;
    }
  }

  static void decode(const Json& json, bool& truth) {
    truth = expect_json<bool>(json, "true or false");
  }
  static void decode(const Json& json, std::string& text) {
    text = expect_json<std::string>(json, "text");
  }
  static void decode(const Json& json, Value& value) { value = json_to_value(json); }
  static void decode(const Json& json, double& number) {
    if (const auto* fraction = json.get_if<double>()) {
      number = *fraction;
    } else if (const auto* huge = json.get_if<std::uint64_t>()) {
      number = static_cast<double>(*huge);
    } else {
      number = static_cast<double>(expect_json<std::int64_t>(json, "a number"));
    }
    // The upper limit keeps products and quotients of figures finite.
    if (number < 0 || number > 1e100) throw BadField{"a number from 0 to 1e100"};
  }
  template <std::integral Integer>
  static void decode(const Json& json, Integer& integer) {
    std::optional<std::uint64_t> whole;
    if (const auto* huge = json.get_if<std::uint64_t>()) {
      whole = *huge;
    } else if (const auto* exact = json.get_if<std::int64_t>(); exact != nullptr && *exact >= 0) {
      whole = *exact;
    } else if (const auto* number = json.get_if<double>()) {
      // jq and JavaScript write large integers with an exponent.
      if (*number >= 0 && *number < 0x1p64 && std::trunc(*number) == *number) {
        whole = static_cast<std::uint64_t>(*number);
      }
    }
    constexpr auto most = static_cast<std::uint64_t>(std::numeric_limits<Integer>::max());
    if (!whole || *whole > most) throw BadField{fmt::format("a whole number from 0 to {}", most)};
    integer = static_cast<Integer>(*whole);
  }

  template <class Enum, std::size_t count>
  static Enum decode_word(const Json& json, const std::array<std::string_view, count>& words,
                          const char* expected) {
    const auto found = std::ranges::find(words, expect_json<std::string>(json, expected));
    if (found == words.end()) throw BadField{expected};
    return static_cast<Enum>(found - words.begin());
  }
  static void decode(const Json& json, Status& status) {
    status = decode_word<Status>(json, status_names, "ok, skipped or failed");
  }
  static void decode(const Json& json, Command& command) {
    command = decode_word<Command>(json, command_names, "run or check");
  }
  static void decode(const Json& json, DType& dtype) {
    const std::optional<DType> parsed = parse_dtype(expect_json<std::string>(json, "a dtype"));
    if (!parsed) throw BadField{"a dtype"};
    dtype = *parsed;
  }
  static void decode(const Json& json, Device& device) {
    const std::optional<Device> parsed = parse_device(expect_json<std::string>(json, "a device"));
    if (!parsed) throw BadField{"a device"};
    device = *parsed;
  }

  static void decode(const Json& json, FlopCounts& flop) {
    FieldReader reader(json);
    list_fields(reader, flop);
    if (flop.other > std::numeric_limits<std::int64_t>::max() - flop.matrix) {
      throw BadField{"counts whose sum fits in 64 bits"};
    }
  }
  static void decode(const Json& json, std::vector<NamedValue>& values) {
    for (const JsonMember& member : expect_json<JsonObject>(json, "an object")) {
      decode_member(member.key, member.value, values.emplace_back(NamedValue{member.key}).value);
    }
  }
  template <class Field>
  static void decode(const Json& json, std::optional<Field>& field) {
    decode(json, field.emplace());
  }
  template <class Item>
  static void decode(const Json& json, std::vector<Item>& items) {
    for (const Json& item : expect_json<JsonArray>(json, "a list")) {
      try {
        decode(item, items.emplace_back());
      } catch (BadField& bad) {
        bad.place.insert(0, fmt::format("[{}]", items.size() - 1));
        throw;
      }
    }
  }
  template <class Key, class Item>
  static void decode(const Json& json, std::map<Key, Item>& items) {
    for (const JsonMember& member : expect_json<JsonObject>(json, "an object")) {
      Key key{};
      decode_member(member.key, {member.key}, key);
      decode_member(member.key, member.value, items[key]);
    }
  }
  template <class Record>
  requires std::is_class_v<Record>
  static void decode(const Json& json, Record& record) {
    FieldReader reader(json);
    list_fields(reader, record);
  }

  const JsonObject& object_;
};

/// A case as a file holds it: with its position in `runs`, if the file is a merged one.
struct ListedCase {
  std::int64_t run = 0;
  CaseResult result;
};

void list_fields(const FieldReader& reader, ListedCase& listed) {
  reader("run", listed.run);
  list_fields(reader, listed.result);
}

std::vector<RunResult> decode_runs(const Json& json) {
  const FieldReader reader(json);
  std::vector<RunResult> runs;
  reader("runs", runs);
  if (runs.empty()) list_fields(reader, runs.emplace_back());

  std::vector<ListedCase> cases;
  reader.required("cases", cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].run >= std::ssize(runs)) {
      throw BadField{"a position in 'runs'", fmt::format(".cases[{}].run", i)};
    }
    runs[static_cast<std::size_t>(cases[i].run)].cases.push_back(std::move(cases[i].result));
  }
  return runs;
}

[[noreturn]] void refuse_result(const std::string& name, std::string_view problem) {
  throw UsageError(fmt::format("'{}' {}", name, problem));
}

constexpr std::string_view how_to_save = "'benchc run FILE --out result.json' writes one";

Json parse_result_json(std::string_view text, const std::string& name) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) refuse_result(name, "is empty; did its run finish?");
  if (text.starts_with("\x1f\x8b")) refuse_result(name, "is compressed; unpack it with gunzip");
  if (text[first] != '{') {
    refuse_result(name,
                  fmt::format("is not a benchc result, which is a JSON object; {}", how_to_save));
  }
  try {
    return parse_json(text);
  } catch (const JsonSyntaxError& error) {
    refuse_result(name, error.truncated() ? "is truncated: it ends in the middle of its JSON"
                                          : fmt::format("is not valid JSON: {}", error.what()));
  }
}

void check_result_schema(const JsonObject& document, const std::string& name) {
  const Json* schema = find_member(document, "schema");
  if (schema == nullptr && find_member(document, "benchmarks") != nullptr) {
    refuse_result(
        name, fmt::format("is not a benchc result but Google Benchmark's JSON; {}", how_to_save));
  }
  std::optional<std::int64_t> number;
  if (schema != nullptr && schema->get_if<std::int64_t>() != nullptr) {
    number = *schema->get_if<std::int64_t>();
  } else if (schema != nullptr && schema->get_if<double>() != nullptr) {
    number = as_integer({*schema->get_if<double>()});
  }
  if (!number || *number < 1) {
    refuse_result(name,
                  fmt::format("is not a benchc result: it has no schema number; {}", how_to_save));
  }
  if (*number > result_schema) {
    refuse_result(name, fmt::format("has schema {}, which is newer than the {} that benchc {} "
                                    "reads; upgrade benchc",
                                    *number, result_schema, program_version()));
  }
}

/// Decoding takes as long as parsing, so the files that benchc wrote itself are spared it.
bool is_plain_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) { return byte != 0 && (byte & 0x80) == 0; });
}

std::string read_result_bytes(const std::string& path, const std::string& name) {
  // The size of a pipe shows only once it has been read.
  std::error_code no_size;
  const std::uintmax_t size =
      std::filesystem::file_size(path == "-" ? "/dev/stdin" : path, no_size);
  if (no_size || size <= max_result_bytes) {
    std::string bytes = dsl::read_bytes(path, max_result_bytes);
    if (bytes.size() <= max_result_bytes) return bytes;
  }
  refuse_result(name, "is larger than the limit of 1 GiB");
}

std::vector<RunResult> read_result_batch(std::span<const std::string> paths) {
  std::vector<RunResult> runs;
  for (const std::string& path : paths) {
    const std::string name = path == "-" ? "<stdin>" : path;
    const std::string bytes = read_result_bytes(path, name);
    std::ranges::move(parse_results(bytes, name), std::back_inserter(runs));
  }
  return runs;
}

}  // namespace

std::vector<RunResult> parse_results(std::string_view text, const std::string& name) {
  const bool as_it_is = is_plain_ascii(text) || text.starts_with("\x1f\x8b");
  const Json json =
      as_it_is ? parse_result_json(text, name) : parse_result_json(dsl::decode_text(text), name);
  check_result_schema(*json.get_if<JsonObject>(), name);
  try {
    return decode_runs(json);
  } catch (const BadField& bad) {
    refuse_result(name, fmt::format("is not a valid benchc result: {} must be {}",
                                    bad.place.substr(1), bad.expected));
  }
}

std::vector<RunResult> read_results(const std::vector<std::string>& paths) {
  // A fleet's files are read in a few batches side by side, and joined in order.
  constexpr std::size_t most_batches = 8;
  constexpr std::size_t least_batch_size = 16;
  const std::size_t batch_size = std::max(least_batch_size, paths.size() / most_batches + 1);
  const auto policy = paths.size() > batch_size ? std::launch::async | std::launch::deferred
                                                : std::launch::deferred;
  std::vector<std::future<std::vector<RunResult>>> batches;
  for (std::size_t first = 0; first < paths.size(); first += batch_size) {
    const std::size_t size = std::min(batch_size, paths.size() - first);
    batches.push_back(std::async(policy, read_result_batch, std::span(paths).subspan(first, size)));
  }
  std::vector<RunResult> runs;
  for (auto& batch : batches) std::ranges::move(batch.get(), std::back_inserter(runs));
  return runs;
}

}  // namespace benchc
