#include "compiler/elaborate/torch_names.h"

#include <string>

namespace benchc::elaborate {
namespace {

/// Each stands between spaces. Those that benchc has, or has another way to write, are left out.
constexpr std::string_view torch_names =
    " "
    "absolute acos acosh adaptive_avg_pool1d adaptive_avg_pool3d adaptive_max_pool1d "
    "adaptive_max_pool2d adaptive_max_pool3d addbmm addcdiv addcmul addmm addmv addr adjoint "
    "affine_grid all allclose alpha_dropout aminmax angle any arccos arccosh arcsin arcsinh "
    "arctan arctan2 arctanh argsort argwhere as_strided as_tensor asin asinh atan atan2 atanh "
    "baddbmm bernoulli bilinear binary_cross_entropy binary_cross_entropy_with_logits "
    "bincount bitwise_and bitwise_not bitwise_or bitwise_xor broadcast_to bucketize byte cdist "
    "cdouble celu cfloat chalf channel_shuffle char cholesky clamp_max clamp_min clone compile "
    "complex cond conj conv_tbc conv_transpose3d copy copysign corrcoef cosh cosine_similarity "
    "count_nonzero cov cross ctc_loss cummax cummin cumprod data det "
    "diag diagonal diff digamma dist divide dropout1d dropout2d dropout3d dsplit dstack eig "
    "embedding_bag empty_like equal erfc erfcx erfinv exp2 expit expm1 eye fft fill fix flip "
    "fliplr flipud floor_divide fmax fmin fmod fold frac frexp full_like gcd ger glu greater "
    "greater_equal grid_sample gru gumbel_softmax hardshrink hardtanh heaviside histc hsplit "
    "hstack huber_loss hypot ifft imag index_add index_copy index_fill index_put index_reduce "
    "inner inv inverse isclose isfinite isin isinf isneginf isposinf isreal item kl_div kron "
    "kthvalue l1_loss lcm ldexp lerp less less_equal lgamma linspace local_response_norm log10 "
    "log2 logaddexp logcumsumexp logdet logical_xor logit logsigmoid logspace lp_pool1d lp_pool2d "
    "lp_pool3d lstm lu masked_scatter masked_select matrix_exp matrix_power max_unpool1d "
    "max_unpool2d max_unpool3d median meshgrid mH mode moveaxis movedim msort multinomial "
    "multiply nan_to_num nanmean nanmedian nansum narrow_copy nbytes negative new new_full "
    "new_ones new_zeros nll_loss nonzero norm normalize not_equal numpy one_hot ones_like outer "
    "pairwise_distance pdist pixel_shuffle pixel_unshuffle poisson polar positive prelu prod put "
    "qr quantile rand_like randint_like randn_like randperm ravel real remainder renorm repeat "
    "repeat_interleave requires_grad resize rfft roll rot90 rrelu rsub scatter scatter_add "
    "scatter_reduce searchsorted select selu sgn short sign signbit sinc sinh slice_scatter "
    "smooth_l1_loss softmin softshrink softsign solve sort std_mean stft stride subtract svd "
    "swapdims take take_along_dim tan tanhshrink tensor_split tensordot threshold tile tolist "
    "trace true_divide unbind unflatten unfold unique vander vdot vmap vsplit vstack xlogy zero "
    "zeros_like AdaptiveMaxPool2d Bilinear CELU ConvTranspose3d Dropout2d EmbeddingBag GLU GRU "
    "LSTM MaxUnpool2d PReLU RNN RReLU SELU Sequential Softmin TransformerDecoderLayer Unflatten ";

}  // namespace

bool is_torch_name(std::string_view name) {
  return torch_names.find(' ' + std::string(name) + ' ') != std::string_view::npos;
}

}  // namespace benchc::elaborate
