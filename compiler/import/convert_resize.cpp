#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

struct Stretch {
  std::int64_t dim = 0;
  Term size;
  Term scale;
};

struct Sampling {
  std::string mode;
  std::string coordinates;
  std::string rounding;
  double cubic_slope = 0;
};

/// The dimensions that change.
std::vector<Stretch> stretches_of(const OnnxNode& node) {
  const Tensor x = node[0];
  Shape axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (const onnx::AttributeProto* const given = node.attribute("axes"))
    axes.assign(given->ints().begin(), given->ints().end());
  const Terms scales = node.terms(node.opset() < 11 ? 1 : 2, "scales");
  const Terms sizes = node.terms(3);
  std::vector<Stretch> stretches;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const Term old = x.size(axes[at]);
    if (!sizes.empty()) {
      if (sizes.at(at).text() != old.text())
        stretches.push_back({x.dim(axes[at]), sizes[at], sizes[at] / old});
    } else if (const Term& scale = scales.at(at); !scale.is(1)) {
      const bool is_whole = scale.is(std::trunc(scale.value));
      // The size follows from the scale as the file has it, in f32.
      const Term stored = scale.is_fixed() ? Term(static_cast<float>(scale.value)) : scale;
      stretches.push_back(
          {x.dim(axes[at]), is_whole ? old * scale : calculate("floor", old * stored), stored});
    }
  }
  return stretches;
}

/// `interpolate`, where that means the same.
MaybeTensor interpolated(const Tensor& x, const std::vector<Stretch>& stretches,
                         const Sampling& how) {
  if (x.rank() < 3 || x.rank() > 5) return std::nullopt;
  Terms sizes(x.sizes().begin() + 2, x.sizes().end());
  for (const auto& [dim, size, scale] : stretches) {
    const double old = x.size(dim).value;
    if (dim < 2 && size.value == old) continue;
    if (dim < 2 || size.value == 1 || std::abs(old * scale.value - size.value) > 1e-9)
      return std::nullopt;
    sizes[dim - 2] = size;
  }
  if (how.mode == "nearest" && how.coordinates == "asymmetric" && how.rounding == "floor")
    return x.op("interpolate", sizes);
  const bool aligns = how.coordinates == "align_corners";
  if (how.mode != "linear" || (!aligns && !how.coordinates.ends_with("half_pixel")))
    return std::nullopt;
  const std::string mode = x.rank() == 3 ? "linear" : x.rank() == 4 ? "bilinear" : "trilinear";
  return x.op("interpolate", sizes, MaybeTensor(), mode, aligns);
}

/// Where each output lies among the inputs.
Tensor source_positions(const Tensor& x, const Stretch& stretch, const std::string& coordinates) {
  const Term old = x.size(stretch.dim);
  const Tensor at = x.draft().arange(stretch.size, DType::f64);
  if (coordinates == "asymmetric") return at / stretch.scale;
  if (coordinates == "align_corners")
    return at * (old - 1) / calculate("maximum", old * stretch.scale - 1, 1e-30);
  const Tensor centred = (at + 0.5) / stretch.scale - 0.5;
  if (coordinates == "pytorch_half_pixel") return centred * calculate("gt", stretch.size, 1);
  return coordinates == "half_pixel" ? centred : centred + (old - stretch.size / stretch.scale) / 2;
}

Tensor cubic_weight(const Tensor& distance, double slope) {
  const Tensor near = (distance * (slope + 2) - (slope + 3)) * distance * distance + 1;
  const Tensor far = (((distance - 5) * distance + 8) * distance - 4) * slope;
  return distance.op("le", 1).op("where", near, far);
}

Tensor resampled(const Tensor& x, const Stretch& stretch, const Sampling& how) {
  const Tensor positions = source_positions(x, stretch, how.coordinates);
  const auto taken_at = [&](const Tensor& whole) {
    return x.op("index_select", stretch.dim,
                whole.op("clamp", 0, x.size(stretch.dim) - 1).converted(DType::i64));
  };
  if (how.mode == "nearest") {
    if (how.rounding == "floor" || how.rounding == "ceil")
      return taken_at(positions.op(how.rounding));
    return taken_at(how.rounding == "round_prefer_ceil" ? (positions + 0.5).op("floor")
                                                        : (positions - 0.5).op("ceil"));
  }
  const int reach = how.mode == "cubic" ? 2 : 1;
  MaybeTensor sum;
  for (int offset = 1 - reach; offset <= reach; ++offset) {
    const Tensor neighbours = positions.op("floor") + offset;
    const Tensor distance = (positions - neighbours).op("abs");
    const Tensor weight =
        reach == 2 ? cubic_weight(distance, how.cubic_slope) : x.draft().call("sub", {1, distance});
    const Tensor share =
        taken_at(neighbours) * weight.converted(x.dtype()).along(stretch.dim, x.rank());
    sum = sum ? *sum + share : share;
  }
  return *sum;
}

Results convert_resize(const OnnxNode& node) {
  const bool is_old = node.opset() < 11;
  const Sampling how{
      node.text("mode", "nearest"),
      node.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel"),
      node.text("nearest_mode", is_old ? "floor" : "round_prefer_floor"),
      node.number("cubic_coeff_a", -0.75)};
  const std::vector<Stretch> stretches = stretches_of(node);
  Tensor x = node[0];
  if (stretches.empty()) return x;
  if (!is_float(x.dtype()) && how.mode != "nearest")
    throw ScriptMistake("only floats can be interpolated");
  if (const MaybeTensor whole =
          is_float(x.dtype()) ? interpolated(x, stretches, how) : std::nullopt)
    return whole;
  for (const Stretch& stretch : stretches) x = resampled(x, stretch, how);
  return x;
}

}  // namespace

std::vector<Converter> resize_converters() {
  return {
      {"Resize",
       "antialias=0 axes cubic_coeff_a exclude_outside=0 extrapolation_value "
       "keep_aspect_ratio_policy=stretch mode=nearest|linear|cubic "
       "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_"
       "corners|asymmetric "
       "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
       convert_resize},
      {"Upsample", "mode=nearest|linear scales", convert_resize},
  };
}

}  // namespace benchc::importer
