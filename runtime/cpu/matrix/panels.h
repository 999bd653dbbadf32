#pragma once

// The right matrix of a product, cut into strips of columns that each lie together in memory.

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/cpu/simd/product.h"

namespace benchc::cpu {

struct Panels {
  Extent extent;
  /// The first panel. Its rows are padded with zeros to whole vectors, as are the last one's.
  Plane first;
  std::int64_t panel_columns = 1;
  /// This is the distance from one panel to the next.
  std::int64_t panel_bytes = 0;
  std::int64_t element_bytes = 0;

  /// A row-major matrix as it lies. Its rows are read in whole vectors, even past the last column.
  static Panels in_place(Extent extent, const Plane& matrix, std::int64_t panel_columns,
                         std::int64_t element_bytes) {
    return {extent, matrix, panel_columns, panel_columns * element_bytes, element_bytes};
  }

  /// `column` is the first of a panel.
  [[nodiscard]] Plane panel_at(std::int64_t row, std::int64_t column) const {
    return {first.from(row, 0, element_bytes).data + column / panel_columns * panel_bytes,
            first.row_stride};
  }
  [[nodiscard]] Panels part(std::int64_t row, std::int64_t column, Extent size) const {
    return {size, panel_at(row, column), panel_columns, panel_bytes, element_bytes};
  }
};

enum class PanelWidth : std::uint8_t { full, narrow };

class PanelPacker {
 public:
  /// The panels are as wide as suits the arithmetic on `source`.
  PanelPacker(DType source, DType packed, PanelWidth width = PanelWidth::full);

  [[nodiscard]] std::int64_t panel_columns() const { return panel_columns_; }

  [[nodiscard]] std::int64_t packed_bytes(Extent extent) const;
  /// Panels in `memory` that are yet to be filled.
  [[nodiscard]] Panels lay_out(Extent extent, std::byte* memory) const;

  void fill(const Panels& panels, const Plane& source) const;
  /// Lays the panels out, and fills them.
  Panels pack(Extent extent, const Plane& source, std::byte* memory) const;

 private:
  ProductFunctions functions_;
  std::int64_t panel_columns_;
  std::int64_t source_bytes_;
  std::int64_t packed_bytes_;
  BlockCopy copy_;
  BlockCopy copy_zeros_;
};

struct PanelHints {
  bool depthwise = false;
  /// Each panel fetches the next from memory.
  bool uncached = false;
};

/// Runs a product of any width, one panel after another. It ignores `product.right`, and fetches
/// `product.upcoming` during the last panel.
void multiply_panels(const ProductFunctions& functions, const Product& product, const Panels& right,
                     PanelHints hints = {});

/// `Product::run_offsets` for a plain matrix.
inline constexpr std::array<std::int64_t, 1> single_run{0};
/// `Product::row_offsets` for a plain matrix.
std::vector<std::int64_t> evenly_spaced(std::int64_t count, std::int64_t stride);

}  // namespace benchc::cpu
