#include "runtime/execute/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/result/entry.h"
#include "runtime/result/json.h"

// Events are written as text, one a line: a tree of a long trace would take several times its size.
namespace benchc {
namespace {

std::string quoted_for_trace(const std::string& text) {
  std::string quoted = dump_json({text});
  quoted.pop_back();
  return quoted;
}

std::string naming_event(const char* kind, std::size_t process, std::size_t track,
                         const std::string& name) {
  return fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", kind,
                     process, track, quoted_for_trace(name));
}

std::string step_event(const CaseResult& result, std::size_t process, const TraceEvent& event) {
  constexpr double microseconds_per_second = 1e6;
  const StepResult& step = result.steps[event.step];
  const auto track = std::ranges::find(result.devices, step.device) - result.devices.begin() + 1;
  return fmt::format(
      R"({{"ph":"X","name":{},"cat":"step","pid":{},"tid":{},"ts":{:.4f},"dur":{:.4f},)"
      R"("args":{{"iteration":{},"line":{},"scope":{},"shape":{},"implementation":{},)"
      R"("flop":{},"bytes":{}}}}})",
      quoted_for_trace(step.name), process, track, event.start_seconds * microseconds_per_second,
      event.seconds * microseconds_per_second, event.iteration, step.line,
      quoted_for_trace(step.scope), step.shape ? to_string(*step.shape) : "null",
      quoted_for_trace(step.implementation), step.flop.total(), step.bytes);
}

Json time_per_op(const CaseResult& result) {
  std::map<std::string, double> seconds;
  for (const StepResult& step : result.steps) {
    if (step.profile) seconds[step.name] += step.profile->seconds;
  }
  JsonObject by_op;
  for (const auto& [name, sum] : seconds) by_op.push_back({name, {sum}});
  return {JsonObject{{"case", {case_label(result)}},
                     {"devices", {devices_label(result)}},
                     {"iterations", {result.measurement->profiled_iterations}},
                     {"seconds_per_iteration", {by_op}}}};
}

}  // namespace

std::string render_trace(const std::vector<CaseResult>& cases,
                         const std::vector<std::vector<TraceEvent>>& events) {
  std::string timeline;
  const auto add = [&](const std::string& event) {
    timeline += (timeline.empty() ? "\n" : ",\n") + event;
  };
  JsonArray summaries;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const CaseResult& result = cases[index];
    if (events[index].empty() || !result.measurement) continue;
    const std::size_t process = index + 1;
    add(naming_event("process_name", process, 0, case_label(result)));
    for (std::size_t device = 0; device < result.devices.size(); ++device) {
      add(naming_event("thread_name", process, device + 1, result.devices[device]));
    }
    for (const TraceEvent& event : events[index]) add(step_event(result, process, event));
    summaries.push_back(time_per_op(result));
  }
  return "{\"traceEvents\":[" + timeline + "\n],\"timePerOp\":" + dump_json({summaries}) + "}\n";
}

}  // namespace benchc
