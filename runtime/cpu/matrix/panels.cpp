#include "runtime/cpu/matrix/panels.h"

#include <algorithm>

#include "compiler/ir/shape.h"

namespace benchc::cpu {

PanelPacker::PanelPacker(DType source, DType packed, PanelWidth width)
    : functions_(product_functions(arithmetic_dtype(source))),
      panel_columns_(width == PanelWidth::narrow ? functions_.narrow_panel_columns
                                                 : functions_.panel_columns),
      source_bytes_(size_of(source)),
      packed_bytes_(size_of(packed)),
      copy_(block_copy(source, packed)),
      copy_zeros_(block_copy(packed, packed)) {}

std::int64_t PanelPacker::packed_bytes(Extent extent) const {
  const Panels panels = lay_out(extent, nullptr);
  return divide_up(extent.columns, panels.panel_columns) * panels.panel_bytes;
}

Panels PanelPacker::lay_out(Extent extent, std::byte* memory) const {
  const std::int64_t row_stride =
      std::min(panel_columns_, round_up(extent.columns, functions_.lanes));
  return {extent,
          {memory, row_stride},
          panel_columns_,
          extent.rows * row_stride * packed_bytes_,
          packed_bytes_};
}

void PanelPacker::fill(const Panels& panels, const Plane& source) const {
  const auto [rows, columns] = panels.extent;
  // The source is read along whichever direction is contiguous.
  const std::int64_t band = source.column_stride == 1 ? 8 : rows;
  for (std::int64_t row = 0; row < rows; row += band) {
    if (source.column_stride == 1 && row + 2 * band < rows) {
      prefetch_block({std::min(band, rows - row - 2 * band), columns},
                     source.from(row + 2 * band, 0, source_bytes_), source_bytes_);
    }
    for (std::int64_t column = 0; column < columns; column += panels.panel_columns) {
      copy_({std::min(band, rows - row), std::min(panels.panel_columns, columns - column)},
            panels.panel_at(row, column), source.from(row, column, source_bytes_));
    }
  }
  // Whatever was there could be subnormal, which slows some CPUs down.
  if (const std::int64_t padding = round_up(columns, functions_.lanes) - columns; padding > 0) {
    double zero = 0;
    const std::int64_t used = columns % panels.panel_columns;
    copy_zeros_({rows, padding}, panels.panel_at(0, columns - used).from(0, used, packed_bytes_),
                {reinterpret_cast<std::byte*>(&zero), 0, 0});
  }
}

Panels PanelPacker::pack(Extent extent, const Plane& source, std::byte* memory) const {
  const Panels panels = lay_out(extent, memory);
  fill(panels, source);
  return panels;
}

void multiply_panels(const ProductFunctions& functions, const Product& product, const Panels& right,
                     PanelHints hints) {
  const std::int64_t columns = product.extent.columns;
  const std::int64_t step = right.panel_columns * right.element_bytes;
  const auto panel_size =
      static_cast<std::size_t>(right.extent.rows * right.first.row_stride * right.element_bytes);
  Product part = product;
  part.right = right.first;
  const bool goes_across =
      !hints.depthwise && product.is_shallow() && right.panel_columns == functions.panel_columns;
  for (std::int64_t rest = columns; rest > 0;) {
    const std::int64_t whole = goes_across ? rest / right.panel_columns : 0;
    const std::int64_t panels = std::max<std::int64_t>(whole, 1);
    part.extent.columns = std::min(panels * right.panel_columns, rest);
    rest -= part.extent.columns;
    if (rest == 0) {
      part.upcoming = product.upcoming;
    } else {
      part.upcoming = {part.right.data + right.panel_bytes, hints.uncached ? panel_size : 0};
    }
    if (whole > 0) {
      functions.multiply_across(part, right.panel_bytes);
    } else {
      (!hints.depthwise       ? functions.multiply
       : part.run_length == 1 ? functions.depthwise
                              : functions.grouped)(part);
    }
    if (rest == 0) return;
    part.following_rows.reset();

    part.right.data += panels * right.panel_bytes;
    part.output.data += panels * step;
    if (hints.depthwise) part.left += step;
    if (part.addend.data != nullptr) part.addend.data += panels * step;
    if (part.bias != nullptr) part.bias += panels * step;
  }
}

std::vector<std::int64_t> evenly_spaced(std::int64_t count, std::int64_t stride) {
  std::vector<std::int64_t> offsets(count);
  for (std::int64_t at = 0; at < count; ++at) offsets[at] = at * stride;
  return offsets;
}

}  // namespace benchc::cpu
