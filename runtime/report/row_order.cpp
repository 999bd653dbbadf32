#include "runtime/report/row_order.h"

#include <algorithm>
#include <array>
#include <limits>

namespace benchc {
namespace {

struct SortKey {
  const char* name;
  /// It takes a timed case, and more is better.
  double (*merit)(const CaseResult&);
};

constexpr std::array sort_key_table{
    SortKey{"rate", headline_rate},
    SortKey{"time", [](const CaseResult& result) { return -result.measurement->seconds.median; }},
    SortKey{"items", [](const CaseResult& result) { return result.measurement->items_per_second; }},
    SortKey{"bandwidth",
            [](const CaseResult& result) { return result.measurement->bytes_per_second; }}};

}  // namespace

std::vector<std::string> sort_keys() {
  std::vector<std::string> names;
  names.reserve(sort_key_table.size());
  for (const SortKey& key : sort_key_table) names.emplace_back(key.name);
  return names;
}

BenchGroup in_order(BenchGroup group, const RowOrder& order) {
  if (order.sort.empty() && order.top == 0) return group;
  const std::string name = order.sort.empty() ? sort_key_table.front().name : order.sort;
  const SortKey& key = *std::ranges::find(sort_key_table, name, &SortKey::name);
  std::vector<Entry> entries = std::move(group.entries);
  std::ranges::stable_sort(entries, std::ranges::greater{}, [&](Entry entry) {
    const bool has_merit = entry.result->status == Status::ok && entry.result->measurement;
    return has_merit ? key.merit(*entry.result) : -std::numeric_limits<double>::infinity();
  });
  const std::size_t all = entries.size();
  if (order.top != 0 && order.top < all) {
    const auto is_cut = [](Entry entry) { return entry.result->status != Status::failed; };
    entries.erase(std::remove_if(entries.begin() + static_cast<std::ptrdiff_t>(order.top),
                                 entries.end(), is_cut),
                  entries.end());
  }
  group = std::move(group_by_bench(entries).front());
  group.unlisted = all - entries.size();
  return group;
}

}  // namespace benchc
