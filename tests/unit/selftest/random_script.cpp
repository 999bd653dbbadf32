#include "random_script.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "compiler/elaborate/elaborate.h"
#include "runtime/result/entry.h"

namespace benchc {
namespace {

struct NamedTensor {
  std::string name;
  TensorType type;

  [[nodiscard]] std::int64_t rank() const { return std::ssize(type.shape); }
  [[nodiscard]] std::int64_t size(std::int64_t dim) const {
    return type.shape[(dim + rank()) % rank()];
  }
};

/// Each op function returns an expression over `x`, or nothing if `x` does not suit it. Random
/// draws stand in statements of their own, as compilers evaluate arguments in different orders.
class ScriptMaker {
 public:
  ScriptMaker(std::uint64_t seed, const std::vector<std::string>& devices, Scale scale)
      : random_(seed), scale_(scale), devices_(devices), device_(devices.front()) {}

  std::vector<std::string> make() {
    const DType dtype = pick<DType>({DType::f32, DType::f32, DType::f64, DType::f16, DType::bf16});
    Shape shape(pick<std::size_t>({1, 2, 2, 3, 3, 4, 4, 4, 4, 5}));
    do {
      for (std::int64_t& size : shape) size = any_size();
    } while (element_count(shape) > most_elements() / 2);
    tensors_.push_back({declare({dtype, shape}, "tensor"), {dtype, shape}});

    const std::size_t wanted = between(2, 12);
    while (tensors_.size() <= wanted) add_op();
    for (std::size_t index = 1; index < tensors_.size(); ++index) {
      if (chance(8)) lines_.push_back("output " + tensors_[index].name);
    }
    return lines_;
  }

  std::vector<std::string> make_with_gradients() {
    allows_updates_ = false;
    make();
    const std::string declared = join_text(declared_, ", ");
    // The constant keeps the sum from cancelling.
    lines_.emplace_back("loss = 10000");
    for (const auto& [name, type] : tensors_) {
      if (&type != &tensors_.front().type && &type != &tensors_.back().type && !chance(3)) continue;
      const std::string factor = declare({DType::f64, type.shape}, "tensor");
      lines_.push_back(fmt::format("loss += sum({}.double() * {})", name, factor));
    }
    lines_.push_back(fmt::format("gradients = grad(loss, [{}], allow_unused = true)", declared));
    return lines_;
  }

 private:
  using Maker = std::string (ScriptMaker::*)(const NamedTensor& x);

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool chance(std::int64_t one_in) { return between(1, one_in) == 1; }
  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[between(0, std::ssize(items) - 1)];
  }
  [[nodiscard]] std::int64_t most_elements() const {
    return scale_ == Scale::large ? 400'000 : 6000;
  }
  std::int64_t any_size() {
    if (scale_ == Scale::large)
      return pick<std::int64_t>({1, 2, 3, 14, 16, 31, 32, 64, 96, 130, 257, 1031});
    return pick<std::int64_t>({1, 1, 2, 3, 4, 5, 7, 8, 8, 9, 16, 17, 24, 33, 70});
  }

  std::string declare(const TensorType& type, const char* role = nullptr,
                      const char* initializer = "") {
    if (role == nullptr) role = chance(3) ? "tensor" : "weight";
    std::string name = fmt::format("d{}", lines_.size());
    const std::string place = devices_.size() > 1 && chance(6) ? " on " + pick(devices_) : "";
    lines_.push_back(fmt::format("{} {}: {}{}{}", role, name, to_string(type), initializer, place));
    declared_.push_back(name);
    if (role != std::string_view("tensor")) constants_.push_back(name);
    return name;
  }

  /// A tensor of this type: an earlier one, a new one, or a view of a new one.
  std::string operand(const TensorType& type) {
    for (const NamedTensor& earlier : tensors_) {
      if (earlier.type == type && chance(2)) return earlier.name;
    }
    const auto rank = std::ssize(type.shape);
    if (rank == 0 || !chance(3)) return declare(type);
    TensorType stored = type;
    const std::int64_t dim = between(0, rank - 1);
    if (chance(2)) {
      std::swap(stored.shape[dim], stored.shape.back());
      return fmt::format("transpose({}, {}, -1)", declare(stored), dim);
    }
    const std::int64_t start = pick<std::int64_t>({0, 1, 4, 8});
    stored.shape[dim] += start + between(0, 2);
    return fmt::format("narrow({}, {}, {}, {})", declare(stored), dim, start, type.shape[dim]);
  }

  /// `, KEY = TENSOR`, or nothing.
  std::string maybe_vector(const char* key, const NamedTensor& x, std::int64_t size) {
    return chance(3) ? "" : fmt::format(", {} = {}", key, operand({x.type.dtype, {size}}));
  }

  Shape broadcast_source(Shape shape) {
    shape.erase(shape.begin(), shape.begin() + between(0, std::ssize(shape)));
    for (std::int64_t& size : shape) {
      if (chance(3)) size = size == 1 ? 3 : 1;
    }
    return shape;
  }

  std::string unary(const NamedTensor& x) {
    const auto pattern = pick<const char*>({"relu({})",
                                            "relu({})",
                                            "minimum(relu({}), 0.5)",
                                            "-{}",
                                            "abs({})",
                                            "tanh({})",
                                            "sigmoid({})",
                                            "silu({})",
                                            "erf({})",
                                            "gelu({})",
                                            "gelu({}, approximate = \"tanh\")",
                                            "exp(minimum({}, 2))",
                                            "log(abs({}) + 1)",
                                            "sqrt(abs({}) + 0.5)",
                                            "rsqrt({} ** 2 + 1)",
                                            "0.3 * {}",
                                            "1 - {}",
                                            "sin({})",
                                            "elu({})",
                                            "hardswish({})",
                                            "clamp({}, -1, 0.5)"});
    return fmt::format(fmt::runtime(pattern), x.name);
  }

  std::string binary(const NamedTensor& x) {
    const std::string other =
        operand({x.type.dtype, chance(2) ? x.type.shape : broadcast_source(x.type.shape)});
    const auto pattern = pick<const char*>({"{0} + {1}", "{1} + {0}", "{0} + {1}", "{0} - {1}",
                                            "{1} - {0}", "{0} * {1}", "{0} / (abs({1}) + 1)",
                                            "maximum({0}, {1})", "minimum({1}, {0})"});
    return fmt::format(fmt::runtime(pattern), x.name, other);
  }

  std::string convert(const NamedTensor& x) {
    if (devices_.size() > 1 && chance(2)) return fmt::format("to({}, {})", x.name, pick(devices_));
    const auto dtype = pick<DType>({DType::f32, DType::f32, DType::f64, DType::f16, DType::bf16});
    return fmt::format("cast({}, {})", x.name, to_string(dtype));
  }

  std::string rearrange(const NamedTensor& x) {
    if (x.rank() < 2) return "";
    Shape dims(x.rank());
    std::iota(dims.begin(), dims.end(), 0);
    for (std::int64_t at = 1; at < x.rank(); ++at) std::swap(dims[at], dims[between(0, at)]);
    return chance(2) ? fmt::format("permute({}, {})", x.name, to_string(dims))
                     : fmt::format("transpose({}, {}, {})", x.name, dims[0], dims[1]);
  }

  std::string reshape(const NamedTensor& x) {
    Shape shape(between(1, 4), 1);
    std::int64_t rest = element_count(x.type.shape);
    for (std::int64_t factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) shape[between(0, std::ssize(shape) - 1)] *= factor;
    }
    if (x.rank() >= 2 && chance(2)) {
      shape = x.type.shape;
      *shape.erase(shape.begin() + between(0, x.rank() - 2)) = -1;
    }
    return fmt::format("reshape({}, {})", x.name, to_string(shape));
  }

  std::string slice_or_join(const NamedTensor& x) {
    if (x.rank() == 0) return "";
    const std::int64_t dim = between(0, x.rank() - 1);
    if (chance(2)) {
      const std::int64_t start = between(0, x.size(dim) - 1);
      return fmt::format("narrow({}, {}, {}, {})", x.name, dim, start,
                         between(1, x.size(dim) - start));
    }
    TensorType part = x.type;
    if (chance(2)) part.shape[dim] = between(1, 4);
    const std::string other = operand(part);
    const auto pattern = pick<const char*>({"{0}, {1}", "{1}, {0}", "{0}, {1} * 2, {0}"});
    return fmt::format("concat([{}], {})", fmt::format(fmt::runtime(pattern), x.name, other), dim);
  }

  std::string matmul(const NamedTensor& x) {
    if (x.rank() == 0) return "";
    const bool x_first = x.rank() == 1 || !chance(3);
    const std::int64_t inner = x.size(x_first ? -1 : -2);
    Shape shape;
    if (x.rank() > 2) shape = broadcast_source({x.type.shape.begin(), x.type.shape.end() - 2});
    const std::int64_t outer = any_size();
    shape.insert(shape.end(), {x_first ? inner : outer, x_first ? outer : inner});
    const std::string other = operand({x.type.dtype, chance(8) ? Shape{inner} : shape});
    return x_first ? x.name + " @ " + other : other + " @ " + x.name;
  }

  std::string linear(const NamedTensor& x) {
    if (x.rank() == 0) return "";
    const std::int64_t features = chance(2) ? x.size(-1) : any_size();
    const std::string weights = operand({x.type.dtype, {features, x.size(-1)}});
    return fmt::format("linear({}, {}{})", x.name, weights, maybe_vector("bias", x, features));
  }

  std::string convolve(const NamedTensor& x) {
    if (x.rank() != 3 && x.rank() != 4) return "";
    const std::int64_t channels = x.size(-3);
    const std::int64_t groups = std::gcd(channels, pick<std::int64_t>({1, 1, 1, 2, 3, channels}));
    const bool keeps_shape = chance(2);
    Shape filter{keeps_shape ? channels : groups * between(1, 9), channels / groups};
    Shape stride;
    Shape padding;
    Shape dilation;
    for (const std::int64_t dim : {-2, -1}) {
      filter.push_back(keeps_shape ? pick<std::int64_t>({1, 3, 3}) : between(1, 4));
      stride.push_back(keeps_shape ? 1 : between(1, 3));
      dilation.push_back(chance(4) ? 2 : 1);
      const std::int64_t reach = (filter.back() - 1) * dilation.back();
      padding.push_back(keeps_shape ? reach / 2 : between(0, 2));
      if (x.size(dim) + 2 * padding.back() <= reach) return "";
    }
    const std::string weights = operand({x.type.dtype, filter});
    return fmt::format("conv2d({}, {}{}, stride = {}, padding = {}, dilation = {}, groups = {})",
                       x.name, weights, maybe_vector("bias", x, filter[0]), to_string(stride),
                       to_string(padding), to_string(dilation), groups);
  }

  std::string pool(const NamedTensor& x) {
    if (x.rank() != 3 && x.rank() != 4) return "";
    const Shape window{between(1, std::min<std::int64_t>(x.size(-2), 4)),
                       between(1, std::min<std::int64_t>(x.size(-1), 4))};
    const Shape stride{between(1, 3), between(1, 3)};
    const Shape padding{between(0, window[0] / 2), between(0, window[1] / 2)};
    return fmt::format("{}_pool2d({}, {}, {}, {})", chance(2) ? "max" : "avg", x.name,
                       to_string(window), to_string(stride), to_string(padding));
  }

  std::string reduce(const NamedTensor& x) {
    Shape dims;
    for (std::int64_t dim = 0; dim < x.rank(); ++dim) {
      if (chance(3)) dims.push_back(dim);
    }
    if (dims.empty()) return "";
    const auto name = pick<const char*>({"sum", "mean", "amax"});
    return fmt::format("{}({}, {}, keepdim = {})", name, x.name, to_string(dims), chance(2));
  }

  /// Reductions with elementwise work before, between and after them, as people write norms.
  std::string reduce_in_stages(const NamedTensor& x) {
    if (x.rank() == 0) return "";
    Shape dims{between(0, x.rank() - 1)};
    if (dims.front() > 0 && chance(3)) dims.push_back(between(0, dims.front() - 1));
    const std::string other = operand(x.type);
    if (x.size(dims.front()) > 1 && chance(4)) {
      const std::string name = fmt::format("m{}", lines_.size());
      lines_.push_back(fmt::format("{0}_var, {0} = var_mean({1} + {2}, {3}, keepdim = {4})", name,
                                   x.name, other, to_string(dims), chance(2)));
      return fmt::format("{0} * rsqrt({0}_var + 1)", name);
    }
    const auto pattern = pick<const char*>(
        {"{0} * rsqrt(mean({0} * {0}, {2}, true) + 0.5) * {1}", "mean(({0} - {1}) ** 2, {2})",
         "sqrt(amax(abs({0}), {2}) + 1) + sum({0} * {1}, {2})", "silu(rms_norm({0} + {1}))",
         "mean(abs({0} - mean({0} + {1}, {2}, true)), {2}, true)"});
    return fmt::format(fmt::runtime(pattern), x.name, other, to_string(dims));
  }

  std::string update(const NamedTensor& x) {
    // What earlier ops have read must not change under them, however far they are moved.
    if (!constants_.empty() && chance(2)) {
      lines_.push_back(fmt::format("update {0} = {0} * 0.75", pick(constants_)));
      return unary(x);
    }
    if (x.rank() == 0) return "";
    const std::int64_t dim = between(0, x.rank() - 1);
    TensorType longer = x.type;
    longer.shape[dim] += pick<std::int64_t>({0, 1, 3});
    const std::string state = declare(longer, "buffer");
    const auto slice = [&] {
      const std::int64_t start = between(0, longer.shape[dim] - x.size(dim));
      const bool is_whole = longer == x.type && chance(2);
      return is_whole ? state
                      : fmt::format("narrow({}, {}, {}, {})", state, dim, start, x.size(dim));
    };
    const std::string old = fmt::format("o{}", lines_.size());
    lines_.push_back(fmt::format("{} = {}", old, slice()));
    const auto value = pick<const char*>({"{0}", "{0} + 0.5 * {1}", "softmax({1} - {0})", "{1}"});
    const std::string target = slice();
    lines_.push_back(
        fmt::format("update {} = {}", target, fmt::format(fmt::runtime(value), x.name, old)));
    return chance(2) ? "tanh(" + state + ")" : fmt::format("{} - {}", old, slice());
  }

  std::string normalize(const NamedTensor& x) {
    if (x.rank() == 0) return "";
    if (chance(3)) return fmt::format("softmax({}, {})", x.name, between(0, x.rank() - 1));
    if (x.rank() > 1 && chance(3)) {
      const std::int64_t groups = std::gcd(x.size(1), between(1, 4));
      return fmt::format("group_norm({}, {}{})", x.name, groups,
                         maybe_vector("bias", x, x.size(1)));
    }
    const std::string weight = maybe_vector("weight", x, x.size(-1));
    if (chance(2)) return fmt::format("rms_norm({}{})", x.name, weight);
    return fmt::format("layer_norm({}{}{})", x.name, weight, maybe_vector("bias", x, x.size(-1)));
  }

  std::string batch_norm(const NamedTensor& x) {
    if (x.rank() < 2) return "";
    const TensorType vector{x.type.dtype, {x.size(1)}};
    const std::string mean = declare(vector, chance(6) ? "tensor" : "buffer");
    const std::string variance = declare(vector, "buffer", " = uniform(0.5, 2)");
    const std::string weight = maybe_vector("weight", x, x.size(1));
    const std::string bias = maybe_vector("bias", x, x.size(1));
    const bool training = element_count(x.type.shape) > x.size(1) && chance(4);
    return fmt::format("batch_norm({}, {}, {}{}{}, training = {})", x.name, mean, variance, weight,
                       bias, training);
  }

  std::string attend(const NamedTensor& x) {
    if (x.rank() != 4) return "";
    const std::int64_t heads = std::gcd(x.size(1), pick<std::int64_t>({1, 2, x.size(1)}));
    const std::int64_t keys = chance(2) ? x.size(2) : any_size();
    const std::int64_t width = chance(2) ? x.size(3) : any_size();
    const std::string k = operand({x.type.dtype, {x.size(0), heads, keys, x.size(3)}});
    const std::string v = operand({x.type.dtype, {x.size(0), heads, keys, width}});
    return fmt::format("attention({}, {}, {}, causal = {})", x.name, k, v,
                       keys >= x.size(2) && chance(2));
  }

  std::string choose(const NamedTensor& x) {
    const Shape shape = broadcast_source(x.type.shape);
    const std::string mask = declare({DType::boolean, shape}, "tensor");
    const std::string other = operand({x.type.dtype, shape});
    const auto pattern = pick<const char*>({"where({1}, {0}, {2})", "masked_fill({0}, ~{1}, 2)",
                                            "where({1} | ({2} > 0), {0} * {1}, {2})"});
    return fmt::format(fmt::runtime(pattern), x.name, mask, other);
  }

  /// Ops that find their elements by calculated places, and so must not share every loop.
  std::string look_up(const NamedTensor& x) {
    if (x.rank() == 0) return "";
    const std::int64_t dim = between(0, x.rank() - 1);
    const bool gathers = chance(2);
    Shape picks = gathers ? x.type.shape : Shape{1};
    picks[gathers ? dim : 0] = between(1, 9);
    const std::string range = fmt::format(" = randint({})", x.size(dim));
    const std::string places = declare({DType::i64, picks}, "tensor", range.c_str());
    std::vector<const char*> patterns{
        gathers ? "gather({0}, {1}, {2})" : "index_select({0}, {1}, {2})",
        "pad({0}, [2, 1], value = 1)", "{0}[..., ::2]"};
    if (x.rank() > 1) patterns.push_back("tril({0}, 1)");
    if (x.rank() == 4) {
      patterns.insert(patterns.end(), {R"(pad({0}, [1, 0, 2, 1], "replicate"))",
                                       R"(interpolate({0}, size = [5, 8], mode = "bilinear"))",
                                       "adaptive_avg_pool2d({0}, [2, 3])"});
    }
    return fmt::format(fmt::runtime(pick(patterns)), x.name, dim, places);
  }

  std::string rank_or_scan(const NamedTensor& x) {
    if (x.rank() == 0) return "";
    const std::int64_t dim = between(0, x.rank() - 1);
    const auto pattern =
        pick<const char*>({"cumsum({0}, {1})", "log_softmax({0}, {1})", "logsumexp({0}, {1}, true)",
                           "gather({0}, {1}, argmax({0}, {1}, true))", "topk({0}, 1, {1})[0] * 2"});
    return fmt::format(fmt::runtime(pattern), x.name, dim);
  }

  /// What follows a product is mostly what a pass would like to fold into it.
  Maker choose_op() {
    using Self = ScriptMaker;
    if (after_product_ && !chance(4))
      return pick<Maker>({&Self::unary, &Self::binary, &Self::batch_norm});
    return pick<Maker>({&Self::unary,
                        &Self::unary,
                        &Self::binary,
                        &Self::binary,
                        &Self::binary,
                        &Self::convert,
                        &Self::rearrange,
                        &Self::rearrange,
                        &Self::reshape,
                        &Self::slice_or_join,
                        &Self::slice_or_join,
                        &Self::matmul,
                        &Self::linear,
                        &Self::convolve,
                        &Self::convolve,
                        &Self::pool,
                        &Self::reduce,
                        &Self::normalize,
                        &Self::batch_norm,
                        &Self::attend,
                        &Self::reduce_in_stages,
                        &Self::reduce_in_stages,
                        &Self::choose,
                        &Self::look_up,
                        &Self::look_up,
                        &Self::rank_or_scan,
                        &Self::update});
  }

  void add_op() {
    const NamedTensor x = chance(4) ? pick(tensors_) : tensors_.back();
    const std::size_t lines_before = lines_.size();
    const std::size_t constants_before = constants_.size();
    const std::size_t declared_before = declared_.size();
    const Maker maker = choose_op();
    if (maker == &ScriptMaker::update && !allows_updates_) return;
    const std::string expression = (this->*maker)(x);
    if (expression.empty()) return;
    if (chance(4)) device_ = pick(devices_);
    const std::string name = fmt::format("v{}", tensors_.size());
    lines_.push_back(device_ == devices_.front()
                         ? fmt::format("{} = {}", name, expression)
                         : fmt::format("on {} {{ {} = {} }}", device_, name, expression));

    const Graph graph = compile_script(join_text(lines_, "\n")).front().graph;
    const TensorType& type = graph.nodes.back().type;
    const auto too_large = [&](const Node& node) {
      return element_count(node.type.shape) > 4 * most_elements();
    };
    if (element_count(type.shape) > most_elements() ||
        std::ranges::any_of(graph.nodes, too_large)) {
      lines_.resize(lines_before);
      constants_.resize(constants_before);
      declared_.resize(declared_before);
      return;
    }
    tensors_.push_back({name, type});
    after_product_ = maker == &ScriptMaker::matmul || maker == &ScriptMaker::linear ||
                     maker == &ScriptMaker::convolve || (after_product_ && chance(2));
  }

  std::mt19937_64 random_;
  Scale scale_;
  const std::vector<std::string>& devices_;
  std::string device_;
  std::vector<std::string> lines_;
  std::vector<NamedTensor> tensors_;
  /// The weights and buffers.
  std::vector<std::string> constants_;
  std::vector<std::string> declared_;
  bool after_product_ = false;
  bool allows_updates_ = true;
};

}  // namespace

std::vector<std::string> random_script(std::uint64_t seed, const std::vector<std::string>& devices,
                                       Scale scale) {
  return ScriptMaker(seed, devices, scale).make();
}

std::vector<std::string> random_training_script(std::uint64_t seed,
                                                const std::vector<std::string>& devices,
                                                Scale scale) {
  return ScriptMaker(seed, devices, scale).make_with_gradients();
}

}  // namespace benchc
