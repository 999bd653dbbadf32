#include "compiler/codegen/loop/pass_writer.h"

#include <fmt/format.h>

namespace benchc::codegen {
namespace {

// A step beyond the row reads the row's start and drops the result, so no branch parts the loads.
constexpr std::string_view vector_position =
    R"(      const Index turn = (split * steps + done + j) * team + member;
      const bool valid = !ragged || turn < vectors;
      const Index column = head + (valid ? turn : 0) * vector_columns;
)";

constexpr std::string_view edge_position = R"(      const Index turn = (done + j) * team + member;
      const bool valid = turn < columns - vectors * vector_columns;
      const Index column = !valid ? 0 : turn < head ? turn : turn + vectors * vector_columns;
)";

// A batch has all of its loads before any store. That keeps many in flight, and lets an output be
// an input. Its terms are added up apart, so that the error of a sum stays small.
constexpr std::string_view sweep_pattern =
    R"({unroll}  for (Index done = 0; {condition}; done += {batch}) {{
{declarations}{fetching}{computing}{closing}  }}
)";

std::string in_step(const std::string& statement) { return "      " + statement + "\n"; }

}  // namespace

/// A row has whole vectors, and may have single points at its edges.
struct PassWriter::Segment {
  /// Starts the names of its values.
  char prefix;
  Lanes lanes;
  std::int64_t steps;
  std::int64_t batch;
  std::string_view position;
  /// What decides whether a block takes part.
  std::string_view guard;
};

std::string_view combiner_of(const Instruction& reduction) {
  return reduction.reduction == Reduction::sum ? "Sum" : "Max";
}

PassWriter::Segment PassWriter::vectors(std::int64_t batch) const {
  return {'v', schedule.lanes, schedule.steps, batch, vector_position, ""};
}

PassWriter::Segment PassWriter::edges() const {
  const std::int64_t steps = schedule.edge_steps();
  return {'e', single_lane(accesses.columns), steps, 1, edge_position, "split == 0 && "};
}

PointWriter PassWriter::row_writer() const {
  PointWriter point{kernel,
                    accesses,
                    {{"row", accesses.rows}},
                    schedule.along_rows ? single_lane(accesses.rows) : schedule.lanes};
  for (Slot slot = 0; slot < passes.stages.stage.size(); ++slot) {
    point.values.push_back(fmt::format("r{}[{}]", slot, schedule.along_rows ? '0' : 'i'));
  }
  return point;
}

std::string PassWriter::opening() const {
  std::string text = "  constexpr Index head = 0, vectors = columns / vector_columns;\n";
  if (schedule.lanes.alignment() < schedule.lanes.count) {
    text = fmt::format(
        "  const Index head = (Index(0) - ({})) % vector_columns;\n"
        "  const Index vectors = (columns - head) / vector_columns;\n",
        affine_expression(schedule.lanes.skew, {{"row", accesses.rows}}));
  }
  for (const Segment& segment : {vectors(1), edges()}) {
    if (segment.steps == 0) continue;
    for (const Slot slot : passes.held) {
      text += fmt::format("  T {}{}[{}][{}];\n", segment.prefix, slot, segment.steps,
                          segment.lanes.count);
    }
  }
  return text;
}

std::string PassWriter::pass(std::size_t number) const {
  const RowPass& pass = passes.passes[number];
  return sweep(pass, vectors(schedule.batches[number])) +
         (schedule.edge_steps() > 0 ? sweep(pass, edges()) : "");
}

std::string PassWriter::sweep(const RowPass& pass, const Segment& segment) const {
  const LoopProgram& program = loop_program(kernel);
  const std::int64_t lanes = segment.lanes.count;
  PointWriter point{kernel,
                    accesses,
                    {{"row", accesses.rows}, {"column", accesses.columns}},
                    segment.lanes,
                    row_writer().values};
  for (const Slot slot : passes.held) {
    point.values[slot] = fmt::format("{}{}[done + j][i]", segment.prefix, slot);
  }

  std::string declarations;
  const auto compute = [&](const std::vector<Slot>& slots) {
    std::string statements;
    for (const Slot slot : slots) {
      if (!passes.held.contains(slot)) {
        declarations +=
            fmt::format("    T {}{}[{}][{}];\n", segment.prefix, slot, segment.batch, lanes);
        point.values[slot] = fmt::format("{}{}[j][i]", segment.prefix, slot);
      }
      statements += in_step(point.compute(slot));
    }
    return statements;
  };
  const std::string fetching = compute(pass.fetched);
  std::string computing = compute(pass.computed);

  std::string closing;
  for (const Slot slot : pass.reductions) {
    const Instruction& reduction = program.instructions[slot];
    declarations += fmt::format("    Total<{}, {}> part{};\n", combiner_of(reduction), lanes, slot);
    computing +=
        in_step(fmt::format("EACH(i, {}) part{}.add(i, valid ? {} : {}::identity());", lanes, slot,
                            point.values[reduction.operands[0]], combiner_of(reduction)));
    closing += fmt::format("    total{0}.add(part{0});\n", slot);
  }
  for (const std::size_t output : pass.outputs) {
    computing += in_step("if (has_row && valid) " + point.store(output));
  }

  // In a loop that stays rolled, steps beyond the last are simply not valid.
  const bool unrolled = schedule.is_unrolled();
  std::string position(segment.position);
  if (unrolled && segment.steps % segment.batch != 0) {
    position.insert(0, in_step(fmt::format("if (done + j >= {}) continue;", segment.steps)));
  }
  const auto each_step = [&](const std::string& statements) {
    if (statements.empty()) return statements;
    return fmt::format("    EACH(j, {}) {{\n{}{}    }}\n", segment.batch, position, statements);
  };
  return fmt::format(
      fmt::runtime(sweep_pattern),
      fmt::arg("unroll", unrolled ? "#pragma unroll\n" : "#pragma unroll 1\n"),
      fmt::arg("condition", fmt::format("{}done < {}", segment.guard, segment.steps)),
      fmt::arg("batch", segment.batch), fmt::arg("declarations", declarations),
      fmt::arg("fetching", each_step(fetching)), fmt::arg("computing", each_step(computing)),
      fmt::arg("closing", closing));
}

}  // namespace benchc::codegen
