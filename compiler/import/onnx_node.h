#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/import/draft.h"
#include "compiler/import/onnx_schema.h"

namespace benchc::importer {

/// It is absent for an input that is left out, and for a tensor without elements.
using MaybeTensor = std::optional<Tensor>;

/// One node of a model, as its converter sees it. Everything throws ScriptMistake.
class OnnxNode {
 public:
  struct Surroundings {
    Draft& draft;
    std::int64_t opset = 0;
    /// A weight or a constant from the model's file.
    std::function<MaybeTensor(const onnx::TensorProto&)> stored;
    /// Whether a name stands for a stored tensor whose elements are all that number.
    std::function<bool(const std::string&, double)> is_all;
    std::function<bool(const std::string&)> is_read;
  };

  OnnxNode(const onnx::NodeProto& node, std::vector<MaybeTensor> inputs,
           const Surroundings& surroundings)
      : node_(node), inputs_(std::move(inputs)), surroundings_(surroundings) {}

  [[nodiscard]] const std::string& type() const { return node_.op_type(); }
  [[nodiscard]] std::int64_t opset() const { return surroundings_.opset; }
  [[nodiscard]] Draft& draft() const { return surroundings_.draft; }

  [[nodiscard]] const std::vector<MaybeTensor>& inputs() const { return inputs_; }
  [[nodiscard]] MaybeTensor optional(std::size_t input) const {
    return input < inputs_.size() ? inputs_[input] : std::nullopt;
  }
  [[nodiscard]] Tensor operator[](std::size_t input) const;
  /// It is absent as well if all of its elements are `neutral`.
  [[nodiscard]] MaybeTensor unless_all(std::size_t input, double neutral) const;
  /// The elements of an input that must follow from constants and sizes. There are none if it is
  /// absent.
  [[nodiscard]] Terms terms(std::size_t input) const;
  /// The same for what older opsets have as an attribute.
  [[nodiscard]] Terms terms(std::size_t input, std::string_view attribute) const;
  /// The same for numbers that must not depend on sizes.
  [[nodiscard]] Shape integers(std::size_t input, std::string_view attribute = {}) const;

  [[nodiscard]] std::size_t output_count() const { return node_.output_size(); }
  [[nodiscard]] bool is_read(int output) const {
    return output < node_.output_size() && surroundings_.is_read(node_.output(output));
  }

  [[nodiscard]] const onnx::AttributeProto* attribute(std::string_view name) const;
  [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t otherwise) const;
  [[nodiscard]] bool flag(std::string_view name, bool otherwise = false) const {
    return integer(name, otherwise ? 1 : 0) != 0;
  }
  [[nodiscard]] double number(std::string_view name, double otherwise) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view otherwise) const;
  /// `count` integers, which are all `otherwise` if the attribute is absent.
  [[nodiscard]] Shape list(std::string_view name, std::size_t count, std::int64_t otherwise) const;
  [[nodiscard]] DType dtype(std::string_view name) const;
  [[nodiscard]] MaybeTensor stored(const onnx::TensorProto& tensor) const {
    return surroundings_.stored(tensor);
  }

 private:
  const onnx::NodeProto& node_;
  std::vector<MaybeTensor> inputs_;
  const Surroundings& surroundings_;
};

/// The f64 with the fewest digits that rounds to `number`, which is what its author typed.
double as_typed(float number);

/// A node's first outputs. Those that nothing reads may be left out.
struct Results {
  // NOLINTBEGIN(google-explicit-constructor)
  Results(const Tensor& only) : tensors{only} {}
  Results(const MaybeTensor& only) : tensors{only} {}
  Results(std::vector<MaybeTensor> all) : tensors(std::move(all)) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<MaybeTensor> tensors;
};

struct Converter {
  std::string_view op;
  /// The attributes that it knows, between spaces. Some are limited, as in `mode=nearest|linear`.
  std::string_view attributes;
  std::function<Results(const OnnxNode&)> convert;
};

std::vector<Converter> attention_converters();
std::vector<Converter> elementwise_converters();
std::vector<Converter> indexing_converters();
std::vector<Converter> product_converters();
std::vector<Converter> reduction_converters();
std::vector<Converter> resize_converters();
std::vector<Converter> shape_converters();
std::vector<Converter> window_converters();

// What several families need.

/// The sizes of the dimensions from `first` up to `end`, multiplied.
Term product_of(const Terms& sizes, std::int64_t first, std::int64_t end);
Tensor flipped(const Tensor& x, std::int64_t axis);
/// Pads with a number. `widths` has all the beginnings and then all the ends, of the last
/// dimensions.
Tensor padded(const Tensor& x, const Terms& widths, const std::string& mode, const Term& value);

}  // namespace benchc::importer
