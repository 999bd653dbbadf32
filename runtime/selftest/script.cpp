#include "runtime/selftest/script.h"

namespace benchc {
namespace {

constexpr std::string_view selftest_text =
    R"(# benchc selftest compares every element of every output with the reference evaluator: exactly
# where a name starts with "exact", and only by sampling where it starts with "large".

import nn
sweep dtype in [f64, f32, tf32, f16, bf16]
sweep mode in ["eager", "fused", "frozen"]
plan { mode = mode }
time { iterations = 2, warmup = 0 }

def block(x, width) {
  weight w: dtype[width, x.shape[1], 3, 3]
  weight scale, shift: dtype[width] = uniform(0.5, 1.5)
  buffer center: dtype[width] = normal(0, 0.2)
  buffer variance: dtype[width] = uniform(0.5, 1.5)
  return batch_norm(conv2d(x, w, padding = 1), center, variance, scale, shift)
}

bench arithmetic {
  tensor a, b: dtype[7, 67]
  tensor p: dtype[67] = uniform(0.5, 2)
  c = maximum(a * b + 0.5, -a) - minimum(abs(b), a / p)
  d = p ** a + p ** 2
}

bench functions {
  tensor x: dtype[1027]
  tensor p: dtype[1027] = uniform(0.1, 4)
  y = exp(x) + log(p) + sqrt(p) + rsqrt(p) + erf(x)
  z = tanh(x) + sigmoid(x) + silu(x) + relu(x) + gelu(x) + gelu(x, approximate = "tanh")
}

bench casts {
  tensor x: dtype[259]
  for other in [f64, f32, f16, bf16] { y = cast(cast(x, other) * 3, dtype) }
}

bench views {
  tensor x: dtype[3, 37, 40]
  a = transpose(x, 1, 2) + 1
  b = reshape(permute(x, [2, 0, 1]), [-1, 37])
  c = concat([narrow(x, 2, 1, 9), narrow(x, 2, 16, 8) * 2], 2)
}

bench matmul {
  tensor a: dtype[2, 1, 19, 24]
  tensor b: dtype[3, 24, 16]
  tensor c: dtype[13, 23]
  tensor v: dtype[24]
  batched = a @ b
  transposed = narrow(a, 3, 1, 23) @ transpose(c, 0, 1)
  by_vector = a @ v
  of_vector = matmul(v, b)
  tensor poses, points: dtype[5, 4, 3, 3]
  tiny = poses @ points.mT
  tensor turns: dtype[3, 16, 24]
  tensor columns: dtype[17, 3, 24, 2]
  folded = turns @ columns
}

bench linear {
  tensor x: dtype[9, 264]
  tensor residual: dtype[9, 16]
  weight w: dtype[16, 264]
  weight bias: dtype[16]
  a = relu(linear(x, w, bias) + residual)
  capped = minimum(relu(linear(x, w, bias)), 0.5)
  b = gelu(linear(x, w, bias), approximate = "tanh")
  c = silu(linear(x, w))
  unaligned = linear(x, narrow(w, 0, 0, 8), narrow(bias, 0, 1, 8))
}

bench conv2d {
  tensor x: dtype[2, 8, 9, 7]
  tensor image: dtype[1, 3, 11, 11]
  weight plain: dtype[8, 8, 3, 3]
  weight grouped: dtype[6, 4, 3, 2]
  weight depthwise: dtype[8, 1, 3, 3]
  weight stem: dtype[5, 3, 5, 5]
  weight bias: dtype[8]
  a = relu(conv2d(x, plain, bias, padding = 1) + x)
  capped = minimum(relu(conv2d(x, plain, padding = 1)), 0.5)
  b = conv2d(x, grouped, stride = [2, 1], dilation = [1, 2], groups = 2)
  c = silu(conv2d(x, depthwise, bias, padding = 1, groups = 8))
  d = conv2d(image, stem, stride = 2, padding = 2)
}

bench long_rows_conv2d {
  tensor x: dtype[2, 6, 5, 27]
  weight few: dtype[3, 6, 3, 3]
  weight depthwise: dtype[6, 1, 3, 3]
  weight bias: dtype[6]
  a = relu(conv2d(x, few, stride = 2, padding = 1))
  b = relu(conv2d(x, depthwise, bias, padding = 1, groups = 6) + x)
}

bench pointwise_conv2d {
  tensor x: dtype[2, 8, 5, 4]
  tensor pixels: dtype[2, 5, 4, 8]
  weight w: dtype[8, 8, 1, 1]
  weight bias: dtype[8]
  a = relu(conv2d(x, w, bias) + x)
  b = relu(conv2d(x, w) + x)
  c = permute(relu(conv2d(permute(pixels, [0, 3, 1, 2]), w, bias)), [0, 2, 3, 1])
}

bench pooling {
  tensor x: dtype[2, 8, 9, 10]
  a = max_pool2d(x, 3, 2, 1)
  b = avg_pool2d(x, [2, 3], padding = 1)
  tensor wide: dtype[1, 2, 3, 131]
  c = max_pool2d(wide, 3, 2, 1)
}

bench reductions {
  tensor x: dtype[5, 33, 24]
  a = sum(x, -1)
  b = mean(x, [0, 1], keepdim = true)
  c = amax(x)
}

bench norms {
  tensor x: dtype[3, 5, 72]
  weight scale, shift: dtype[72]
  buffer center, variance: dtype[5] = uniform(0.5, 1.5)
  a = layer_norm(x, scale, shift)
  b = rms_norm(x, scale)
  c = softmax(x)
  d = softmax(x, 1)
  e = batch_norm(x, center, variance, training = true)
}

bench fusions {
  if mode != "fused" { skip "only for fused mode" }
  tensor x, r: dtype[6, 44]
  weight scale: dtype[44]
  weight w: dtype[8, 44]
  normed = silu(rms_norm(x + r, scale))
  distance = x - r
  loss = mean(distance * distance)
  variance, center = var_mean(x, 0)
  spread = var(r)
  reshaped = relu(reshape(x * 2, [6, 4, 11]) + narrow(scale, 0, 0, 11))
  gated = sigmoid(linear(x, w) * 0.5)
}

bench state {
  if mode == "fused" { skip "frozen mode has all that it does" }
  tensor x: dtype[3, 24]
  weight w: dtype[3, 24]
  buffer speed: dtype[3, 24]
  buffer cache: dtype[3, 5, 24]
  before = linear(x, w)
  update speed = 0.5 * speed + x
  update w = w - 0.25 * speed
  update narrow(cache, 1, 2, 1) = reshape(w, [3, 1, 24])
  after = sum(cache, 1)
}

bench masks {
  if mode == "frozen" { skip "it has no weights" }
  tensor x, y: dtype[5, 19]
  tensor given: bool[5, 19]
  tensor counts: i32[19] = randint(-9, 10)
  chosen = where((x < y) & given | ~(counts >= 2) | (counts == 5) | isnan(y), x, 0.5)
  hidden = softmax(masked_fill(x, given & (arange(19) > 0) & (y <= 1), -inf))
  rounded = floor(x * 4) + ceil(y) + round(x) + trunc(y) + tril(y, 1) + triu(clamp(x, -0.5, 0.5))
  total = sum(counts * counts != cast(x, i32), 0) + amin(counts)
}

bench activations {
  if mode != "fused" { skip "only for fused mode" }
  tensor x: dtype[131] = normal(0, 3)
  a = sin(x) + cos(x) + leaky_relu(x) + elu(x) + relu6(x) + log1p(abs(x))
  b = hardswish(x) + hardsigmoid(x) + softplus(x) + mish(x) + reciprocal(abs(x) + 1)
  c = dropout(x, 0.25)
}

bench indices {
  if mode != "fused" { skip "only for fused mode" }
  tensor ids: i64[2, 3] = randint(0, 11)
  tensor columns: i32[11, 4] = randint(0, 24)
  weight table: dtype[11, 24]
  rows = embedding(ids, table)
  picked = gather(table, 1, columns)
  selected = index_select(table, 0, ids[0])
  best = argmax(table, 1)
  worst = argmin(table, 0)
  values, places = topk(table, 3)
  running = cumsum(table, 0)
  loss = cross_entropy(reshape(rows, [6, 24]), flatten(ids))
  error = mse_loss(rows[0], rows[1])
  logs = log_softmax(table, 0) + logsumexp(table, 1, keepdim = true)
}

bench windows {
  if mode != "frozen" { skip "only for frozen mode" }
  tensor x: dtype[1, 8, 5, 6]
  tensor volume: dtype[1, 2, 4, 3, 4]
  weight line: dtype[8, 8, 3]
  weight up: dtype[8, 4, 4, 4]
  weight cube: dtype[8, 2, 2, 3, 3]
  a = relu(conv1d(flatten(x, 2), line, stride = 2))
  b = conv_transpose2d(x, up, stride = 2, padding = 1)
  c = avg_pool3d(conv3d(volume, cube, padding = 1), 2, ceil_mode = true)
  d = interpolate(pad(x, [1, 2, 0, 1], "reflect"), scale_factor = 2, mode = "bilinear")
  e = adaptive_avg_pool2d(silu(group_norm(x, 2)), [2, 4])
  f = einsum("bchw,dck->bdkwh", x, line)
  g = max_pool1d(avg_pool1d(conv_transpose1d(x[:, :, 0], line, stride = 3), 2), 3, 1)
  h = max_pool3d(instance_norm(volume), 2)
}

bench pieces {
  if mode != "fused" { skip "only for fused mode" }
  tensor x: dtype[3, 1, 40]
  low, high = chunk(squeeze(x, 1), 2, 1)
  first, rest = split(x, [1, 2])
  a = stack([low * high, high], 2)
  b = cat([expand(first, [2, 1, 40]), rest, unsqueeze(x[-1], 0)])[..., 1::3]
}

bench attention_masks {
  if mode != "frozen" { skip "only for frozen mode" }
  tensor q: dtype[1, 2, 5, 16]
  tensor k, v: dtype[1, 1, 9, 16]
  tensor seen: bool[5, 9]
  tensor added: dtype[2, 1, 9]
  a = attention(q, k, v, mask = seen)
  b = attention(q, k, v, mask = added, scale = 0.5)
  c = attention(q, k, v, causal = true, window = 3)
}

bench attention {
  tensor q: dtype[1, 2, 5, 16]
  tensor k, v: dtype[1, 1, 9, 16]
  tensor odd: dtype[1, 1, 7, 5]
  grouped = attention(q, k, v)
  masked = attention(q, k, v, causal = true)
  unaligned = attention(odd, odd, odd, causal = true)
}

bench split_keys {
  if mode != "frozen" { skip "only for frozen mode" }
  tensor q: dtype[1, 2, 3, 8]
  tensor k, v: dtype[1, 1, 514, 8]
  y = attention(q, k, v, causal = true)
}

bench narrow_values {
  if mode != "fused" or dtype in [tf32, f16] { skip "only for f64, f32 and bf16 in fused mode" }
  tensor x: dtype[3, 32]
  buffer cache: i4[3, 35]
  for narrow, block in [(i8, 16), (i4, -1), (f8e4m3, none), (f4e2m1, 8)] {
    q, scale = quantize(x, narrow, block)
    output q
    y = dequantize(q, scale, dtype)
  }
  update cache[:, 1:4] = cast(clamp(x[:, :3], -8, 7), i4)
  a = cast(cast(x, f8e5m2), dtype) + cast(cast(abs(x), u8), dtype)
}

def narrow_factor(kind, rows, tile, block) {
  weight q: kind[rows, 256]
  of_scales = f8e4m3 if kind == f4e2m1 else f32
  buffer scale: of_scales[rows // tile, 256 // block] = uniform(0.02, 0.04)
  return dequantize(q, scale, dtype)
}

# Each is a form that a GPU's library or one of the CPU's kernels treats in its own way.
bench narrow_products {
  sweep left, right, rows, tile, block in [
    (i8, i4, 1, 1, 32), (i8, i8, 12, 1, 32), (i8, i4, 12, 1, 256), (none, i4, 2, 1, 64),
    (none, f8e5m2, 12, 1, 256), (f8e4m3, f8e4m3, 12, 1, 256), (f8e4m3, f8e4m3, 12, 128, 128),
    (f4e2m1, f4e2m1, 12, 1, 16)]
  if mode != "frozen" or not dtype in [f32, bf16] { skip "only for f32 and bf16 in frozen mode" }
  tensor x: dtype[rows, 256]
  if left != none { x = narrow_factor(left, rows, 1, block) }
  y = relu(linear(x, narrow_factor(right, 128, tile, block)))
}

bench exact_integers {
  if mode != "eager" or dtype != f32 { skip "only for f32 in eager mode" }
  tensor a: i8[20, 72]
  tensor b: i8[72, 12]
  tensor c: u8[2, 3, 72]
  weight d: i4[5, 72]
  product = a @ b
  mixed = linear(c, d)
}

bench out_dtype {
  if mode != "eager" or not dtype in [f16, bf16] { skip "only for 16 bits in eager mode" }
  tensor a, b: dtype[16, 32]
  wide = matmul(a, b.T, out_dtype = f32)
}

bench network {
  tensor x: dtype[1, 8, 5, 5]
  y = relu(block(relu(block(x, 8)), 8) + x)
}

bench autotune {
  plan { autotune = true }
  tensor x: dtype[1, 8, 5, 5]
  weight w: dtype[16, 200]
  y = relu(block(x, 8))
  z = relu(linear(reshape(x, [1, -1]), w))
}

bench gradients {
  tensor x: dtype[5, 24]
  tensor ids: i64[5] = randint(7)
  weight table: dtype[7, 24]
  weight w: dtype[7, 24]
  weight scale, shift: dtype[24] = uniform(0.5, 1.5)
  tensor factor: dtype[5, 24]
  tensor picks: i64[5, 9] = randint(24)
  of_classes = grad(cross_entropy(linear(gelu(x), w), ids), [x, w])
  of_norm = grad(sum(layer_norm(x, scale, shift) * factor), [x, scale, shift])
  of_rows = grad(sum(embedding(ids, table) * factor), table)
  of_picks = grad(sum(gather(x, 1, picks) * factor[:, :9]), x)
  weight long: dtype[40, 48]
  tensor many: i64[70] = randint(40)
  tensor others: dtype[70, 48]
  of_long_rows = grad(sum(embedding(many, long) * others), long)
}

bench image_gradients {
  tensor x: dtype[2, 8, 9, 7]
  weight plain: dtype[8, 8, 3, 3]
  weight depthwise: dtype[8, 1, 3, 3]
  weight scale, shift: dtype[8] = uniform(0.5, 1.5)
  def against_noise(y, tensors) {
    tensor factor: dtype[y.shape]
    return grad(sum(y * factor), tensors)
  }
  same = against_noise(conv2d(x, plain, padding = 1), [x, plain])
  strided = against_noise(conv2d(x, plain, stride = 2, padding = [2, 0]), [x, plain])
  grouped = against_noise(conv2d(x, depthwise, dilation = 2, groups = 8), [x, depthwise])
  pooled = against_noise(max_pool2d(x, 3, 2, 1) + avg_pool2d(x, 3, 2, 1), x)
  normed = against_noise(batch_norm(x, none, none, scale, shift, training = true), [x, scale, shift])
}

bench head_gradients {
  tensor q: dtype[2, 4, 19, 16]
  tensor k, v: dtype[2, 2, 35, 16]
  tensor seen: bool[2, 1, 19, 35]
  tensor factor: dtype[2, 4, 19, 16]
  for y in [attention(q, k, v), attention(q, k, v, causal = true, window = 9), attention(q, k, v, mask = seen)] {
    gradients = grad(sum(y * factor), [q, k, v])
  }
}

bench optimisers {
  sweep optimiser in ["sgd", "adamw"]
  tensor x: dtype[6, 4, 3]
  tensor target: dtype[6, 4, 3]
  y = BatchNorm(x, training = true, momentum = 0.1)
  loss = mse_loss(y, target)
  if optimiser == "sgd" { sgd(loss, 0.1, momentum = 0.9) } else { adamw(loss, 0.01) }
}

bench setup {
  tensor x: dtype[5, 16]
  weight u, v: dtype[16, 16]
  setup { w = softmax(u @ v).T }
  y = linear(x, w)
}

bench graph {
  plan { graph = true }
  tensor x: dtype[1, 8, 5, 5]
  weight w: dtype[16, 200]
  y = relu(block(x, 8))
  z = softmax(linear(reshape(x, [1, -1]), w))
}

bench graph_with_branches {
  plan { graph = true, autotune = true }
  tensor x: dtype[16, 32]
  weight a, b: dtype[32, 32]
  y = softmax(x @ a) + cumsum(x @ b, 1)
}

bench measuring {
  time { sync = "each", cache = "cold", inputs = "fresh" }
  tensor x: dtype[16, 16]
  y = x @ x + 1
}

bench host_transfers {
  sweep memory, graph in [("pinned", false), ("pageable", false), ("pinned", true)]
  if len(gpus()) == 0 { skip "no GPU" }
  plan { host_memory = memory, graph = graph }
  tensor x: dtype[16, 16] on cpu
  y = x * 2
  on cpu { y = y + x }
  z = to(y * 2, cpu)
}

bench peer_transfers {
  sweep graph in [false, true]
  if len(gpus()) < 2 { skip "fewer than two GPUs" }
  plan { graph = graph }
  tensor x: dtype[16, 16] on cuda:0
  on cuda:1 { y = x * 2 }
  on cuda:0 { z = y * 2 }
}

# TF32 cannot hold 1024.5, and every partial sum here is exact in f32.
bench exact_f32 {
  if dtype != f32 { skip "only for f32" }
  tensor a: f32[64, 64] = full(1024.5)
  weight b: f32[64, 64] = full(1 / 64)
  product = a @ b
  pointwise = conv2d(reshape(a, [1, 64, 8, 8]), reshape(b, [64, 64, 1, 1]))
  convolved = conv2d(reshape(a, [1, 16, 16, 16]), reshape(b, [64, 16, 2, 2]))
}

# Large enough for other library algorithms, and for the kernels' other forms.
bench large {
  if mode != "frozen" { skip "only for frozen mode" }
  tensor a: dtype[384, 384]
  tensor rows: dtype[2, 40000]
  tensor column: dtype[1031, 1]
  tensor x: dtype[2, 64, 14, 14]
  tensor q: dtype[1, 2, 130, 64]
  tensor wide: dtype[64, 11528]
  tensor many: dtype[65539, 2, 2]
  product = a @ a
  uneven_splits = wide @ reshape(wide, [11528, 64])
  batches = many @ many
  outer = column * transpose(column, 0, 1)
  total = sum(rows)
  long_rows = softmax(rows)
  convolved = relu(block(x, 64))
  attended = attention(q, q, q, causal = true)
}

bench large_gradients {
  if mode != "frozen" { skip "only for frozen mode" }
  tensor x: dtype[2, 32, 14, 14]
  tensor q, k, v: dtype[1, 2, 130, 64]
  weight w: dtype[32, 32, 3, 3]
  convolved = grad(sum(conv2d(x, w, padding = 1) * x.detach()), [x, w])
  attended = grad(sum(attention(q, k, v, causal = true) * q.detach()), [q, k, v])
}
)";

}  // namespace

std::string_view selftest_script() { return selftest_text; }

}  // namespace benchc
