#include <cmath>

#include "runtime/result/entry.h"
#include "runtime/result/json_fields.h"
#include "runtime/result/result_file.h"

namespace benchc {
namespace {

class FieldWriter {
 public:
  JsonObject members;

  template <class Field>
  void operator()(const char* key, const Field& field) {
    members.push_back({key, encode(field)});
  }
  template <class Field>
  void required(const char* key, const Field& field) {
    (*this)(key, field);
  }
  template <class Field>
  void unless_empty(const char* key, const std::optional<Field>& field) {
    if (field) (*this)(key, *field);
  }
  template <std::ranges::range Items>
  void unless_empty(const char* key, const Items& field) {
    if (!field.empty()) (*this)(key, field);
  }
  template <class Part>
  void inline_if_present(const char* /*telltale_key*/, const std::optional<Part>& part) {
    if (part) list_fields(*this, *part);
  }

 private:
  static Json encode(bool truth) { return {truth}; }
  static Json encode(int integer) { return {std::int64_t{integer}}; }
  static Json encode(std::int64_t integer) { return {integer}; }
  static Json encode(std::uint64_t integer) { return {integer}; }
  static Json encode(double number) { return {number}; }
  static Json encode(const std::string& text) { return {text}; }
  static Json encode(DType dtype) { return {std::string(to_string(dtype))}; }
  static Json encode(Device device) { return {to_string(device)}; }
  static Json encode(Status status) { return {std::string(to_string(status))}; }
  static Json encode(Command command) {
    return {std::string(command_names[static_cast<std::size_t>(command)])};
  }
  static Json encode(const std::vector<NamedValue>& values) { return named_values_to_json(values); }
  static Json encode(const FlopCounts& flop) {
    FieldWriter writer;
    list_fields(writer, flop);
    writer("total", flop.total());
    return {std::move(writer.members)};
  }
  template <class Field>
  static Json encode(const std::optional<Field>& field) {
    return field ? encode(*field) : Json{};
  }
  template <class Item>
  static Json encode(const std::vector<Item>& items) {
    JsonArray array;
    array.reserve(items.size());
    for (const Item& item : items) array.push_back(encode(item));
    return {std::move(array)};
  }
  template <class Record>
  requires std::is_aggregate_v<Record>
  static Json encode(const std::vector<Record>& records) {
    return {LazyJsonArray{records.size(),
                          [&records](std::size_t index) { return encode(records[index]); }}};
  }
  template <class Key, class Item>
  static Json encode(const std::map<Key, Item>& items) {
    JsonObject object;
    for (const auto& [key, item] : items) {
      object.push_back({std::get<std::string>(encode(key).data), encode(item)});
    }
    return {std::move(object)};
  }
  template <class Record>
  static Json encode(const Record& record) {
    FieldWriter writer;
    list_fields(writer, record);
    return {std::move(writer.members)};
  }
};

Json value_to_json(const Value& value) {
  if (value.is_none()) return {};
  if (const auto* truth = value.get_if<bool>()) return {*truth};
  if (const auto* integer = value.get_if<std::int64_t>()) return {*integer};
  if (const auto* number = value.get_if<double>(); number != nullptr && std::isfinite(*number)) {
    return {*number};
  }
  if (const auto* list = value.get_if<List>()) {
    JsonArray array;
    for (const Value& item : **list) array.push_back(value_to_json(item));
    return {std::move(array)};
  }
  return {display_value(value)};
}

Json case_to_json(Runs runs, const Entry& entry) {
  const bool merged = runs.size() > 1;
  const Machine& machine = entry.run->machine;
  FieldWriter writer;
  if (merged) writer("run", static_cast<std::int64_t>(entry.run - runs.data()));
  if (merged || machine.rank) {
    writer("host", machine.host);
    writer("rank", machine.rank);
  }
  list_fields(writer, *entry.result);
  return {std::move(writer.members)};
}

}  // namespace

Json named_values_to_json(const std::vector<NamedValue>& values) {
  JsonObject object;
  for (const NamedValue& named : values) object.push_back({named.name, value_to_json(named.value)});
  return {std::move(object)};
}

Json results_to_json(Runs runs) {
  FieldWriter document;
  document("schema", result_schema);
  list_fields(document, runs.front());

  const auto make_origin = [runs](std::size_t index) -> Json {
    FieldWriter origin;
    list_fields(origin, runs[index]);
    return {std::move(origin.members)};
  };
  if (runs.size() > 1)
    document.members.push_back({"runs", {LazyJsonArray{runs.size(), make_origin}}});

  const std::vector<Entry> entries = all_entries(runs);
  const auto make_case = [runs, entries](std::size_t index) {
    return case_to_json(runs, entries[index]);
  };
  document.members.push_back({"cases", {LazyJsonArray{entries.size(), make_case}}});
  return {std::move(document.members)};
}

}  // namespace benchc
