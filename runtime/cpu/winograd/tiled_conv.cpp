#include "runtime/cpu/winograd/tiled_conv.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/cpu/kernels.h"
#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/winograd/filters.h"
#include "runtime/cpu/winograd/transforms.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

float* as_floats(std::byte* data) { return reinterpret_cast<float*>(data); }
std::byte* as_bytes(float* data) { return reinterpret_cast<std::byte*>(data); }

/// An odd number of cache lines, so that the points of a tile fall into different cache sets.
std::int64_t spread_stride(std::int64_t floats) {
  constexpr std::int64_t line = cache_line_bytes / 4;
  return (divide_up(floats, line) | 1) * line;
}

class WinogradConv {
 public:
  WinogradConv(const WinogradScheme& scheme, const Kernel& kernel, const Operands& operands,
               const Context& context)
      : scheme_(scheme),
        conv_(std::get<ConvKernel>(kernel.operation)),
        epilogue_(library_part(kernel)),
        input_shape_(kernel.inputs[0].shape),
        output_shape_(kernel.output().shape),
        input_(as_floats(operands.inputs[0])),
        output_(as_floats(operands.output())),
        filters_(scheme, kernel, operands.inputs[1], context),
        transforms_(tile_transforms(scheme.points, scheme.outputs)),
        product_(product_functions(DType::f32)),
        threads_(static_cast<int>(
            std::min<std::int64_t>(context.options.threads, scheme.blocks * scheme.groups))),
        zeros_(context.slabs.allocate(input_shape_[1] * size_of(DType::f32))),
        input_stride_(spread_stride(scheme.block_tiles() * scheme.depth)),
        sum_stride_(spread_stride(scheme.block_tiles() * scheme.group_filters)) {
    if (epilogue_.bias) bias_ = as_floats(operands.inputs[bias_input]);
    if (epilogue_.residual) residual_ = as_floats(operands.inputs[residual_input(epilogue_)]);
    for (std::int64_t row = 0; row < scheme.block_tiles(); ++row) {
      row_offsets_.push_back(row * scheme.depth);
    }
    inputs_buffer_ = workspace_.add(point_count() * input_stride_ * 4);
    sums_buffer_ = workspace_.add(point_count() * sum_stride_ * 4);
    workspace_.commit(context.scratch, threads_);
  }

  void operator()() const {
    filters_.refresh();
    parallel_ranges(threads_, scheme_.blocks * scheme_.groups,
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      for (std::int64_t task = begin; task < end; ++task) run_task(task, thread);
                    });
  }

 private:
  /// The first output pixel of a tile.
  struct Corner {
    std::int64_t image;
    std::int64_t top;
    std::int64_t left;
  };

  [[nodiscard]] std::int64_t point_count() const { return scheme_.points * scheme_.points; }

  [[nodiscard]] Corner corner_of(std::int64_t tile) const {
    const auto [down, across] = scheme_.grid;
    return {tile / across / down, tile / across % down * scheme_.outputs,
            tile % across * scheme_.outputs};
  }

  void run_task(std::int64_t task, int thread) const {
    const std::int64_t block = task / scheme_.groups;
    const std::int64_t group = task % scheme_.groups;
    const std::int64_t first = share_start(scheme_.tiles, scheme_.blocks, block);
    const std::int64_t rows = share_start(scheme_.tiles, scheme_.blocks, block + 1) - first;
    if (rows == 0) return;
    float* inputs = as_floats(workspace_.at(inputs_buffer_, thread));
    float* sums = as_floats(workspace_.at(sums_buffer_, thread));
    for (std::int64_t row = 0; row < rows; ++row) {
      transform_input(corner_of(first + row), inputs + row * scheme_.depth);
    }
    multiply(group, rows, inputs, sums);
    for (std::int64_t row = 0; row < rows; ++row) {
      transform_output(corner_of(first + row), group, sums + row * scheme_.group_filters);
    }
  }

  void transform_input(const Corner& corner, float* destination) const {
    const std::int64_t channels = input_shape_[1];
    const std::int64_t height = input_shape_[2];
    const std::int64_t width = input_shape_[3];
    InputTile tile;
    tile.channels = channels;
    tile.point_stride = input_stride_;
    for (std::int64_t piece = 0; piece < scheme_.pieces[0] * scheme_.pieces[1]; ++piece) {
      const std::int64_t top =
          corner.top - conv_.padding[0] + piece / scheme_.pieces[1] * scheme_.taps();
      const std::int64_t left =
          corner.left - conv_.padding[1] + piece % scheme_.pieces[1] * scheme_.taps();
      const float** pixel = tile.pixels.data();
      for (std::int64_t y = top; y < top + scheme_.points; ++y) {
        for (std::int64_t x = left; x < left + scheme_.points; ++x) {
          const bool inside = y >= 0 && y < height && x >= 0 && x < width;
          *pixel++ = inside ? input_ + ((corner.image * height + y) * width + x) * channels
                            : as_floats(zeros_.get());
        }
      }
      tile.transformed = destination + piece * channels;
      transforms_.input(tile);
    }
  }

  void multiply(std::int64_t group, std::int64_t rows, float* inputs, float* sums) const {
    static constexpr std::array<std::int64_t, 1> one_run{0};
    Product product{
        .row_offsets = row_offsets_.data(), .run_offsets = one_run, .run_length = scheme_.depth};
    for (std::int64_t point = 0; point < point_count(); ++point) {
      product.left = as_bytes(inputs + point * input_stride_);
      for (std::int64_t first = 0; first < scheme_.group_filters; first += product_.panel_columns) {
        const std::int64_t columns = filters_.width(first);
        float* panel = filters_.panel(group, point, first);
        float* next = panel + columns * scheme_.depth;
        product.extent = {rows, columns};
        product.following_rows = first == 0 ? std::optional<std::int64_t>(0) : std::nullopt;
        product.right = {as_bytes(panel), columns};
        product.output = {as_bytes(sums + point * sum_stride_ + first), scheme_.group_filters};
        product.upcoming = {as_bytes(next), static_cast<std::size_t>(
                                                4 * std::min(next - panel, filters_.end() - next))};
        product_.multiply(product);
      }
    }
  }

  void transform_output(const Corner& corner, std::int64_t group, const float* sums) const {
    const std::int64_t filters = output_shape_[1];
    const std::int64_t height = output_shape_[2];
    const std::int64_t width = output_shape_[3];
    const std::int64_t first = group * scheme_.group_filters;
    const std::int64_t offset =
        ((corner.image * height + corner.top) * width + corner.left) * filters + first;
    transforms_.output({
        .transformed = sums,
        .point_stride = sum_stride_,
        .channels = std::min(scheme_.group_filters, filters - first),
        .rows = static_cast<int>(std::min<std::int64_t>(scheme_.outputs, height - corner.top)),
        .columns = static_cast<int>(std::min<std::int64_t>(scheme_.outputs, width - corner.left)),
        .output = output_ + offset,
        .residual = residual_ != nullptr ? residual_ + offset : nullptr,
        .row_stride = width * filters,
        .column_stride = filters,
        .bias = bias_ != nullptr ? bias_ + first : nullptr,
        .relu_ceiling = relu_ceiling(epilogue_),
    });
  }

  WinogradScheme scheme_;
  ConvKernel conv_;
  LibraryEpilogue epilogue_;
  Shape input_shape_;
  Shape output_shape_;
  const float* input_;
  const float* bias_ = nullptr;
  const float* residual_ = nullptr;
  float* output_;
  WinogradFilters filters_;
  TileTransforms transforms_;
  ProductFunctions product_;
  int threads_;
  Allocation zeros_;
  std::vector<std::int64_t> row_offsets_;
  /// Between the matrices of two points.
  std::int64_t input_stride_;
  std::int64_t sum_stride_;
  Workspace workspace_;
  Workspace::Buffer inputs_buffer_ = 0;
  Workspace::Buffer sums_buffer_ = 0;
};

}  // namespace

std::unique_ptr<Launch> prepare_tiled_conv(const WinogradScheme& scheme, const Kernel& kernel,
                                           const Operands& operands, const Context& context) {
  LaunchInfo info =
      simd_info(fmt::format("Winograd F({0}x{0}, {1}x{1})", scheme.outputs, scheme.taps()));
  info.transformed = true;
  return make_launch_of<WinogradConv>(std::move(info), scheme, kernel, operands, context);
}

}  // namespace benchc::cpu
