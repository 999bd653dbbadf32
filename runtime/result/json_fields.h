#pragma once

// The keys of a result file, listed once for both the writer and the reader. `io(key, member)`
// writes or reads one member. docs/result.schema.json describes the same keys, and a later version
// may add keys but not rename or remove one.

#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>

#include "runtime/result/result.h"

namespace benchc {

template <class Actual, class Wanted>
concept MaybeConst = std::same_as<std::remove_const_t<Actual>, Wanted>;

inline constexpr std::array<std::string_view, 3> status_names{"ok", "skipped", "failed"};
inline constexpr std::array<std::string_view, 2> command_names{"run", "check"};

void list_fields(auto& io, MaybeConst<FlopCounts> auto& flop) {
  io("matrix", flop.matrix);
  io("other", flop.other);
}

void list_fields(auto& io, MaybeConst<Warning> auto& warning) {
  io("kind", warning.kind);
  io("message", warning.message);
}

void list_fields(auto& io, MaybeConst<OutputSummary> auto& output) {
  io("name", output.name);
  io("dtype", output.type.dtype);
  io("shape", output.type.shape);
}

void list_fields(auto& io, MaybeConst<OpSummary> auto& op) {
  io("name", op.name);
  io("line", op.line);
  io("scope", op.scope);
  io("dtype", op.type.dtype);
  io("shape", op.type.shape);
  io("flop", op.flop);
  io("parameters", op.parameters);
}

void list_fields(auto& io, MaybeConst<StepProfile> auto& profile) {
  io("seconds", profile.seconds);
  io("share", profile.share);
  io("flops", profile.flops);
  io("bytes_per_second", profile.bytes_per_second);
  io("bound", profile.bound);
}

void list_fields(auto& io, MaybeConst<StepResult> auto& step) {
  io("name", step.name);
  io("device", step.device);
  io("implementation", step.implementation);
  io("transformed", step.transformed);
  io("varies", step.varies);
  io("phase", step.phase);
  io("line", step.line);
  io("scope", step.scope);
  io.unless_empty("shape", step.shape);
  io("flop", step.flop);
  io("bytes", step.bytes);
  io.inline_if_present("seconds", step.profile);
}

void list_fields(auto& io, MaybeConst<PhaseResult> auto& phase) {
  io("name", phase.name);
  io("flop", phase.flop);
  io.unless_empty("seconds", phase.seconds);
}

void list_fields(auto& io, MaybeConst<TimeSummary> auto& seconds) {
  io.required("median", seconds.median);
  io("mean", seconds.mean);
  io("min", seconds.min);
  io("max", seconds.max);
  io.required("ci_low", seconds.ci_low);
  io.required("ci_high", seconds.ci_high);
  io("total", seconds.total);
}

void list_fields(auto& io, MaybeConst<RoundResult> auto& round) {
  io("iterations", round.iterations);
  io("seconds", round.seconds);
  io("flops", round.flops);
}

void list_fields(auto& io, MaybeConst<Peak> auto& peak) {
  io("rate", peak.rate);
  io("basis", peak.basis);
}

void list_fields(auto& io, MaybeConst<PeakShare> auto& share) {
  io("fraction", share.fraction);
  io("peak", share.peak);
}

void list_fields(auto& io, MaybeConst<SeriesPoint> auto& point) {
  io("at_seconds", point.at_seconds);
  io("flops", point.flops);
  io.unless_empty("clock_mhz", point.telemetry.clock_mhz);
  io.unless_empty("power_watts", point.telemetry.power_watts);
  io.unless_empty("temperature_celsius", point.telemetry.temperature_celsius);
  io.unless_empty("energy_joules", point.telemetry.energy_joules);
  io.unless_empty("throttle_reasons", point.telemetry.throttle_reasons);
  io.unless_empty("other_processes", point.telemetry.other_processes);
}

void list_fields(auto& io, MaybeConst<BurnIn> auto& burn_in) {
  io("burst_flops", burn_in.burst_flops);
  io("sustained_flops", burn_in.sustained_flops);
  io("burst_clock_mhz", burn_in.burst_clock_mhz);
  io("sustained_clock_mhz", burn_in.sustained_clock_mhz);
  io("flop_per_joule", burn_in.flop_per_joule);
  io("rechecks", burn_in.rechecks);
  io("series", burn_in.series);
}

void list_fields(auto& io, MaybeConst<Percentiles> auto& percentiles) {
  io("p50", percentiles.p50);
  io("p90", percentiles.p90);
  io("p99", percentiles.p99);
  io("max", percentiles.max);
}

void list_fields(auto& io, MaybeConst<TimeDistribution> auto& distribution) {
  io("first_seconds", distribution.first_seconds);
  io("growth", distribution.growth);
  io("iterations", distribution.iterations);
}

void list_fields(auto& io, MaybeConst<Floor> auto& floor) {
  io("floor_seconds", floor.seconds);
  io("bound", floor.bound);
}

void list_fields(auto& io, MaybeConst<GpuEstimate> auto& estimate) {
  io("gpu", estimate.gpu);
  list_fields(io, estimate.floor);
  io("memory_bytes", estimate.memory_bytes);
  io("available_bytes", estimate.available_bytes);
  io("fits", estimate.fits);
  io("items_per_second", estimate.items_per_second);
  io("note", estimate.note);
}

void list_fields(auto& io, MaybeConst<SearchSummary> auto& search) {
  io("cases", search.cases);
  io("tried", search.tried);
  io("failed", search.failed);
}

void list_fields(auto& io, MaybeConst<Measurement> auto& measurement) {
  io("threads", measurement.threads);
  io("iterations", measurement.iterations);
  io("warmup_iterations", measurement.warmup_iterations);
  io("profiled_iterations", measurement.profiled_iterations);
  io("stopped_by", measurement.stopped_by);
  io("clock", measurement.clock);
  io("seconds", measurement.seconds);
  io("samples", measurement.samples);
  io.unless_empty("percentiles", measurement.percentiles);
  io.unless_empty("distribution", measurement.distribution);
  io("device_seconds", measurement.device_seconds);
  io("latency_seconds", measurement.latency_seconds);
  io("flops", measurement.flops);
  io("matrix_flops", measurement.matrix_flops);
  io("bytes_per_second", measurement.bytes_per_second);
  io("items_per_second", measurement.items_per_second);
  io("speedup", measurement.speedup);
  io("rounds", measurement.rounds);
  io("best_round_flops", measurement.best_round_flops);
  io("median_round_flops", measurement.median_round_flops);
  io("of_peak_flops", measurement.of_peak_flops);
  io("of_peak_bandwidth", measurement.of_peak_bandwidth);
  io.unless_empty("peak_dtype", measurement.peak_dtype);
  io.inline_if_present("floor_seconds", measurement.floor);
  io("burn_in", measurement.burn_in);
  io("setup_seconds", measurement.setup_seconds);
  io("verified", measurement.verified);
}

void list_fields(auto& io, MaybeConst<CaseResult> auto& result) {
  io.required("bench", result.bench);
  io("params", result.params);
  io("devices", result.devices);
  io.required("status", result.status);
  io("reason", result.reason);
  io("script", result.script);
  io("flop", result.flop);
  io("folded_flop", result.folded_flop);
  io("bytes", result.bytes);
  io("parameters", result.parameters);
  io("memory_bytes", result.memory_bytes);
  io.unless_empty("memory_parts", result.memory_parts);
  io.unless_empty("phases", result.phases);
  io("outputs", result.outputs);
  io.unless_empty("ops", result.ops);
  io.unless_empty("estimates", result.estimates);
  io("settings", result.settings);
  io("counts_items", result.counts_items);
  io.inline_if_present("seconds", result.measurement);
  io("warnings", result.warnings);
  io("steps", result.steps);
}

void list_fields(auto& io, MaybeConst<DeviceInfo> auto& info) {
  io("device", info.device);
  io("name", info.name);
  io("architecture", info.architecture);
  io("units", info.units);
  io("memory_bytes", info.memory_bytes);
  io("cache_bytes", info.cache_bytes);
  io("cache_level", info.cache_level);
  io("bus_id", info.bus_id);
  io("peak_flops", info.peak_flops);
  io("peak_bandwidth", info.peak_bandwidth);
  io("libraries", info.libraries);
}

void list_fields(auto& io, MaybeConst<Machine> auto& machine) {
  io("host", machine.host);
  io("system", machine.system);
  io("rank", machine.rank);
  io("world_size", machine.world_size);
  io("devices", machine.devices);
  io("environment", machine.environment);
}

void list_fields(auto& io, MaybeConst<FileText> auto& file) {
  io("name", file.name);
  io("text", file.text);
}

void list_fields(auto& io, MaybeConst<ScriptText> auto& script) {
  io("name", script.name);
  io("text", script.text);
  io.unless_empty("imports", script.imports);
}

/// All but the cases, which a merged file lists together.
void list_fields(auto& io, MaybeConst<RunResult> auto& run) {
  io("version", run.version);
  io("command", run.command);
  io("started", run.started);
  io("seed", run.seed);
  io("interrupted", run.interrupted);
  io.unless_empty("search", run.search);
  io("machine", run.machine);
  io("scripts", run.scripts);
}

}  // namespace benchc
