#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/elementwise_function.h"
#include "compiler/ir/graph.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/parts.h"
#include "compiler/plan/loop.h"
#include "compiler/plan/views.h"

namespace benchc {

class Backward;
class LoopBuilder;
class Op;
class Reference;
class StepBuilder;
struct Estimate;
struct TorchCall;

/// What the passes know of an op. The defaults describe one that they leave alone.
struct OpTraits {
  enum class Kind : std::uint8_t {
    opaque,
    /// A number of the script that stands for a tensor. It is no op for counts, limits or outputs.
    number,
    /// It only renames the elements of its input.
    view,
    /// It copies its input to its own device, and is a view if that is where the input is.
    move,
    /// Each element follows from the inputs' elements at its place, after broadcasting.
    elementwise,
    /// It combines its input's elements over `reduced_dims`.
    reduction,
    /// It lays its inputs side by side, so the loop that computes one can write it in place.
    join,
    /// A library's matrix product, which can take an epilogue. Its second input is its weights.
    product,
    /// A call of `grad`, or one of its results. The first pass replaces it.
    gradient,
    /// A user's kernel, as `kernel_call.h` describes it.
    own_kernel,
  };

  Kind kind = Kind::opaque;
  /// The value of a number, or what a lookup gives out of range.
  double value = 0;
  /// The function of an elementwise op that is no more than that.
  const ElementwiseFunction* function = nullptr;
  std::bitset<max_rank> reduced_dims;
  /// An elementwise op whose purpose is to round to its dtype.
  bool converts = false;
  /// An elementwise op whose result takes the place of its first input, which it does not read.
  bool overwrites = false;
  /// An elementwise op that finds the elements of its first input by `subscripts`.
  bool looks_up = false;
  /// A view in which some elements appear several times.
  bool repeats = false;
  /// A view that keeps the row-major sequence of elements. Strides cannot always express it, but a
  /// loop can run through it.
  bool reshapes = false;
  /// It asks for row-major inputs, but takes an input that is a view as that lies.
  bool prefers_row_major = false;
  /// It has no `evaluate`, and the reference works through its `expansion`.
  bool is_composite = false;
  /// A matmul or a linear, which can read its factors before they are dequantized.
  bool takes_quantized = false;
  /// A product that is a convolution of images.
  bool convolves_images = false;
  /// A product whose weights have a row for each column of the result.
  bool turns_weights = false;
  /// Its results are elements of its input, or their places, so nothing is rounded.
  bool only_selects = false;
  /// Its inputs are quantised values, their scale, and perhaps their zero point.
  bool dequantizes = false;
  /// Its result differs from one iteration to the next.
  bool is_random = false;
  /// No gradient passes through it.
  bool detaches = false;
};

/// Where a product has its output channels, which a bias runs along.
struct ChannelDims {
  std::size_t result = 0;
  std::size_t weights = 0;
};

/// An input whose elements choose among `size` things.
struct IndexOperand {
  std::size_t operand = 0;
  std::int64_t size = 0;
  /// A value that stands for none of them.
  std::optional<std::int64_t> ignored;
};

/// An op with more results, which follow those that a script sees.
struct SavingForm {
  std::shared_ptr<const Op> op;
  std::vector<TensorType> saved;
};

/// What a node computes. All that the compiler knows of an op is in the op's own file: its
/// signature and shape rule, and these.
class Op {
 public:
  virtual ~Op() = default;

  // What it means.

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// The arguments that are not tensors, by parameter name.
  [[nodiscard]] virtual std::vector<NamedValue> attributes() const { return {}; }
  [[nodiscard]] virtual OpTraits traits() const { return {}; }
  /// It counts all of its results together. `node` is the first.
  [[nodiscard]] virtual FlopCounts flop(const Graph& /*graph*/, const Node& /*node*/) const {
    return {};
  }
  /// The result's element at row-major `position`, in f64, with how far a kernel may be from it.
  [[nodiscard]] virtual Estimate evaluate(Reference& reference, std::int64_t position) const;
  /// The same at `first`, `first + step` and so on. An op that long reductions read makes it quick.
  virtual void evaluate_run(Reference& reference, std::int64_t first, std::int64_t step,
                            std::span<Estimate> values) const;
  /// The PyTorch expression, which is a tuple for several results. An op that is only ever a part
  /// of others needs none.
  [[nodiscard]] virtual std::string torch(const TorchCall& call) const;

  // How it is differentiated.

  /// Gives its inputs their gradients. Without a rule it returns false, and is differentiated
  /// through its parts if it has any.
  virtual bool differentiate(Backward& /*backward*/) const { return false; }
  /// The form that also gives what its rule needs, if it has one.
  [[nodiscard]] virtual std::optional<SavingForm> saving_form(const Graph& /*graph*/,
                                                              const Node& /*node*/) const {
    return std::nullopt;
  }

  // How it runs. Each op has at least one of these three.

  /// Its results as other ops, which may decompose in their turn, or else nothing.
  [[nodiscard]] virtual std::vector<Part> decompose(Parts& /*parts*/) const { return {}; }
  /// Its value in a loop, from those of its inputs. The ops that `runs_in_loop` have this.
  [[nodiscard]] virtual Slot compute(LoopBuilder& loop, std::span<const Slot> inputs,
                                     const Graph& graph, const Node& node) const;
  /// Adds its kernels, and returns where the result is. It stores any further results itself. A
  /// product's own kernel comes last.
  [[nodiscard]] virtual TensorRef lower(StepBuilder& builder, NodeId id) const;

  // What only some kinds of op know.

  /// The order in memory that spares it a copy of that input, given `node.schedule.order`.
  [[nodiscard]] virtual std::optional<DimOrder> input_order(const Graph& /*graph*/,
                                                            const Node& /*node*/,
                                                            std::size_t /*operand*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<ChannelDims> channel_dims(const Graph& /*graph*/,
                                                                const Node& /*node*/) const {
    return std::nullopt;
  }
  /// What an integer result stays within, given the ranges of its inputs.
  [[nodiscard]] virtual Range range(const Graph& graph, const Node& node) const;
  [[nodiscard]] virtual std::optional<IndexOperand> index_operand() const { return std::nullopt; }
  /// Whether a right kernel may multiply less than `flop` counts, as Winograd's does.
  [[nodiscard]] virtual bool has_shortcuts(const Node& /*node*/) const { return false; }
  /// The input that takes the value of that result, as if by `update`.
  [[nodiscard]] virtual std::optional<std::size_t> updated_input(std::uint32_t /*result*/) const {
    return std::nullopt;
  }
  /// Those of a lookup, with a step for each dimension of its node. A `value` is an input's number.
  [[nodiscard]] virtual std::span<const Subscript> subscripts() const { return {}; }
  /// A view that only reorders dimensions tells which of the input's each of its own is.
  [[nodiscard]] virtual std::span<const std::size_t> permutation() const { return {}; }
  /// Where a join puts that input within `result`.
  [[nodiscard]] virtual TensorRef place_of_input(const Graph& graph, const Node& node,
                                                 std::size_t operand,
                                                 const TensorRef& result) const;
};

/// A declaration has the defaults.
inline OpTraits traits_of(const Node& node) { return node.op ? node.op->traits() : OpTraits{}; }
inline bool is_kind(const Node& node, OpTraits::Kind kind) { return traits_of(node).kind == kind; }
inline bool is_number(const Node& node) { return is_kind(node, OpTraits::Kind::number); }

/// A view, or a move to the device that its input is on.
bool is_view(const Graph& graph, const Node& node);
/// The first input that is read element by element. A lookup's table and an update's target are
/// not.
std::size_t first_loaded_input(const Node& node);
/// An elementwise op, a reduction or a reshape.
bool runs_in_loop(const Node& node);
/// Whether it is the elementwise function of that name.
bool applies(const Node& node, std::string_view function);
/// Whether `operand`, broadcast to the shape of `product`, varies with the channel alone.
bool runs_along_channels(const Graph& graph, const Node& product, const Shape& operand);

}  // namespace benchc
