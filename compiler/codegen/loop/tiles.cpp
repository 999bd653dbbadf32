#include "compiler/codegen/loop/tiles.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/loop/point_writer.h"

namespace benchc::codegen {
namespace {

constexpr std::int64_t tile_side = 32;
constexpr std::int64_t static_shared_bytes = 48 << 10;

constexpr std::string_view tile_opening = R"(
  constexpr Index row_tiles = (rows + tile - 1) / tile, column_tiles = (columns + tile - 1) / tile;
  const Index outer = blockIdx.x / (row_tiles * column_tiles);
  const Index top = blockIdx.x / column_tiles % row_tiles * tile, left = blockIdx.x % column_tiles * tile;
  const Index fast = threadIdx.x % tile;
)";

constexpr std::string_view tile_sweep = R"(  EVERY(pass, tile, threads / tile) {{
    const Index slow = pass + threadIdx.x / tile, y = {}, x = {};
    const Index row = top + y, column = left + x;
    if (row >= rows || column >= columns) continue;
{}  }}
)";

/// Neighbouring threads take neighbouring rows in the one, and neighbouring columns in the other.
std::string sweep_down(const std::string& body) {
  return fmt::format(fmt::runtime(tile_sweep), "fast", "slow", body);
}
std::string sweep_across(const std::string& body) {
  return fmt::format(fmt::runtime(tile_sweep), "slow", "fast", body);
}

bool is_transposed(const Access& access, std::size_t row_loop) {
  return access.checks.empty() && access.offset.steps[row_loop] == 1 &&
         access.offset.steps.back() > 1;
}

/// An outer loop along which some tensor is contiguous, if tiling that and the innermost one pays.
std::optional<std::size_t> transposed_loop(const LoopAccesses& accesses) {
  const Shape& sizes = accesses.columns;
  if (sizes.back() < tile_side / 2) return std::nullopt;
  std::vector<Access> all = accesses.writes;
  for (const auto& [slot, read] : accesses.reads) all.push_back(read);
  for (std::size_t loop = 0; loop + 1 < sizes.size(); ++loop) {
    const auto transposed = [&](const Access& access) { return is_transposed(access, loop); };
    if (sizes[loop] >= tile_side / 2 && std::ranges::any_of(all, transposed)) return loop;
  }
  return std::nullopt;
}

/// Reads the transposed inputs into tiles, runs the program, and writes the transposed outputs
/// from tiles.
std::string tile_body(PointWriter point, std::size_t row_loop) {
  const LoopProgram& program = loop_program(point.kernel);
  std::int64_t room =
      static_shared_bytes / (tile_side * (tile_side + 1) * size_of(program.arithmetic));
  std::vector<bool> in_tile(program.instructions.size());
  std::string tiles;
  const auto give_tile = [&](Slot slot, const Access& access) {
    if (!is_transposed(access, row_loop)) return false;
    if (in_tile[slot]) return true;
    if (room == 0) return false;
    --room;
    in_tile[slot] = true;
    // The extra column puts the elements of a column in different banks.
    tiles += fmt::format("  __shared__ T tile{}[tile][tile + 1];\n", slot);
    point.values[slot] = fmt::format("tile{}[y][x]", slot);
    return true;
  };
  const auto line = [](const std::string& statement) { return "    " + statement + "\n"; };

  std::string before;
  for (const auto& [slot, read] : point.accesses.reads) {
    if (give_tile(slot, read)) before += line(point.compute(slot));
  }
  const std::vector<bool> read_before = in_tile;
  std::string after;
  std::vector<std::size_t> stored_directly;
  for (std::size_t output = 0; output < program.results.size(); ++output) {
    if (give_tile(program.results[output], point.accesses.writes[output])) {
      after += line(point.store(output));
    } else {
      stored_directly.push_back(output);
    }
  }
  std::string during;
  for (Slot slot = 0; slot < program.instructions.size(); ++slot) {
    if (!in_tile[slot]) during += line(fmt::format("T v{};", slot));
    if (!read_before[slot]) during += line(point.compute(slot));
  }
  for (const std::size_t output : stored_directly) during += line(point.store(output));

  const std::string barrier = "  __syncthreads();\n";
  return std::string(tile_opening) + tiles + (before.empty() ? "" : sweep_down(before) + barrier) +
         sweep_across(during) + (after.empty() ? "" : barrier + sweep_down(after));
}

}  // namespace

std::optional<CudaProgram> generate_tiles(const Kernel& kernel, const LoopAccesses& accesses) {
  const LoopProgram& program = loop_program(kernel);
  if (program.has(Instruction::Kind::reduce)) return std::nullopt;
  const std::optional<std::size_t> row_loop = transposed_loop(accesses);
  if (!row_loop) return std::nullopt;

  Shape outer = accesses.columns;
  Shape rows(outer.size(), 1);
  Shape columns = rows;
  std::swap(rows[*row_loop], outer[*row_loop]);
  std::swap(columns.back(), outer.back());
  PointWriter point{kernel,
                    accesses,
                    {{"outer", outer}, {"row", rows}, {"column", columns}},
                    single_lane(columns)};
  for (Slot slot = 0; slot < program.instructions.size(); ++slot) {
    point.values.push_back(fmt::format("v{}", slot));
  }

  SourceWriter writer = start_loop_source(kernel, block_threads);
  writer.constant("tile", tile_side);
  writer.constant("rows", rows[*row_loop]);
  writer.constant("columns", columns.back());
  const std::int64_t blocks = element_count(outer) * divide_up(rows[*row_loop], tile_side) *
                              divide_up(columns.back(), tile_side);
  return CudaProgram{{writer.finish("elementwise_tiled", pointer_parameters(kernel),
                                    tile_body(std::move(point), *row_loop), blocks)},
                     "elementwise tiled"};
}

}  // namespace benchc::codegen
