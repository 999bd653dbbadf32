// The JSON of Google Benchmark, as its compare.py and the dashboards built on it read it.

#include <map>
#include <set>

#include "runtime/report/escape.h"
#include "runtime/report/format.h"
#include "runtime/result/entry.h"
#include "runtime/result/json.h"

namespace benchc {
namespace {

/// `chain/M:2048`. compare.py prints names as they are, so they hold no control codes.
std::string gbench_name(const CaseResult& result) {
  std::string name = result.bench;
  for (const NamedValue& param : result.params) {
    name += '/' + param.name + ':' + display_value(param.value);
  }
  return printable_line(name);
}

std::string gbench_place(const Entry& entry) {
  const Machine& machine = entry.run->machine;
  const std::string rank = machine.rank ? "/rank:" + std::to_string(*machine.rank) : "";
  return printable_line(rank + "/device:" + devices_label(*entry.result));
}

Json gbench_context(const RunResult& run) {
  JsonObject context{{"date", {run.started}},
                     {"host_name", {run.machine.host}},
                     {"executable", {"benchc " + run.version}}};
  JsonArray caches;
  for (const DeviceInfo& info : run.machine.devices) {
    if (!info.device.is_cpu()) continue;
    context.push_back({"num_cpus", {std::int64_t{info.units}}});
    if (info.cache_level == 0) continue;
    caches.push_back({JsonObject{{"type", {std::string("Unified")}},
                                 {"level", {std::int64_t{info.cache_level}}},
                                 {"size", {info.cache_bytes}},
                                 {"num_sharing", {std::int64_t{info.units}}}}});
  }
  context.push_back({"caches", {std::move(caches)}});
  return {std::move(context)};
}

Json gbench_row(const std::string& name, std::int64_t repetition, const Measurement& measurement) {
  // benchc has no CPU time: the work is spread over threads, or is on a GPU.
  const double nanoseconds = measurement.seconds.median * 1e9;
  return {JsonObject{{"name", {name}},
                     {"run_name", {name}},
                     {"run_type", {std::string("iteration")}},
                     {"repetition_index", {repetition}},
                     {"threads", {std::int64_t{measurement.threads}}},
                     {"iterations", {measurement.iterations}},
                     {"real_time", {nanoseconds}},
                     {"cpu_time", {nanoseconds}},
                     {"time_unit", {std::string("ns")}},
                     {"flops", {measurement.flops}},
                     {"bytes_per_second", {measurement.bytes_per_second}},
                     {"items_per_second", {measurement.items_per_second}}}};
}

}  // namespace

std::string render_gbench(Runs runs, const RenderOptions& /*options*/) {
  std::vector<Entry> entries = all_entries(runs);
  std::erase_if(entries, [](Entry entry) {
    return entry.result->status != Status::ok || !entry.result->measurement;
  });
  // Names leave the device out unless it is needed, so that two machines can be compared.
  std::map<std::string, std::set<std::string>> places;
  for (const Entry& entry : entries) places[gbench_name(*entry.result)].insert(gbench_place(entry));

  std::map<std::string, std::int64_t> repetitions;
  JsonArray rows;
  for (const Entry& entry : entries) {
    std::string name = gbench_name(*entry.result);
    if (places[name].size() > 1) name += gbench_place(entry);
    rows.push_back(gbench_row(name, repetitions[name]++, *entry.result->measurement));
  }
  return dump_json(
      {JsonObject{{"context", gbench_context(runs.front())}, {"benchmarks", {std::move(rows)}}}});
}

}  // namespace benchc
