"""What tests/gpu/accept runs. To add a case, add it to one of these lists."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    # A script's text, or the path of a .bench or .onnx file from the root.
    script: str
    # Values of its params and sweeps, and those that replace them under --small.
    values: str = ""
    small: str = ""
    # A warning that docs/cuda.md promises for this case. It is reported, but is no failure.
    known: str = ""


MATMUL = """param dtype = f16; param batch = 1; param m = 64; param n = 64; param k = 64
tensor a: dtype[batch, m, k]; tensor b: dtype[batch, k, n]; c = a @ b"""
CONV = """param window = 3; param batch = 8; param channels = 256; param side = 28
tensor x: f32[batch, channels, side, side]; weight w: f32[channels, channels, window, window]
y = conv2d(x, w, padding = window // 2)"""
ATTENTION = """param queries = 1; param keys = 32768; param dim = 128; param heads = 32
tensor q: f16[1, heads, queries, dim]; tensor k, v: f16[1, heads // 4, keys, dim]
y = attention(q, k, v, causal = true)"""
MASKED = """param seq = 509; param heads = 12
tensor q, k, v: bf16[2, heads, seq, 64]; tensor seen: bool[2, 1, 1, seq]
padded = attention(q, k, v, mask = logical_and(seen, ge(reshape(arange(seq), [seq, 1]), 2)))
recent = attention(q, k, v, causal = true, window = seq // 4); output padded, recent"""
SAMPLING = """param words = 128256; param best = 50
tensor logits: f32[4, words]; tensor ids: i64[4] = randint(0, words); weight table: bf16[words, 64]
top, places = topk(logits, best); running = cumsum(softmax(logits), 1); rows = embedding(ids, table)
output top, places, running, rows"""
STATE = """param n = 2 ** 20; tensor g: f32[n]; weight w, moment: f32[n]
update moment = moment * 0.9 + g; update w = w - moment * 0.01"""
CONV_GRADIENT = CONV + "; tensor r: f32[y.shape]; g = grad(sum(y * r), [x, w])"
ATTENTION_GRADIENT = ATTENTION + "; tensor r: f16[y.shape]; g = grad(sum(y * r), [q, k, v])"
QUANTIZED = """import nn; param rows = 512; param n = 4096; param weights = i4; param block = 32
param activations = i8; tensor x: bf16[rows, n]
y = QuantizedLinear(x, n, weights, block, activations)"""
SMALL_QUANTIZED = "n=128"
SMALL_CONV = "batch=1 channels=8 side=4"
SMALL_ATTENTION = "keys=32 heads=4"

# Shapes for which the libraries are known to be fragile, or that the selftest's are too small for.
# Each must be verified.
FRAGILE = [
    Case("f16[64, 11528] @ f16[11528, 64]", MATMUL, "k=11528", "m=8 n=8 k=24"),
    Case("f16 matmul, K = 65,536", MATMUL, "k=65536", "m=8 n=8 k=32"),
    Case("bf16 matmul, K = 65,536", MATMUL, "dtype=bf16 k=65536", "m=8 n=8 k=32"),
    Case("f16 matmul, batch of 70,000", MATMUL, "batch=70000 m=8 n=8 k=8", "batch=3"),
    Case("f32 matmul, batch of 70,000", MATMUL, "dtype=f32 batch=70000 m=4 n=4 k=4", "batch=3"),
    Case("f32 3x3 convolution", CONV, "window=3", SMALL_CONV),
    Case("f32 1x1 convolution", CONV, "window=1", SMALL_CONV),
    Case("attention, 1 query over 32,768 keys", ATTENTION, "queries=1", SMALL_ATTENTION),
    Case("attention, 4 queries over 32,768 keys", ATTENTION, "queries=4", SMALL_ATTENTION),
    Case("attention, head size 60", ATTENTION, "queries=512 keys=512 dim=60",
         f"queries=4 {SMALL_ATTENTION}"),
    Case("attention, a mask and a window", MASKED, small="seq=9 heads=1"),
    Case("top-k, sums and rows of a vocabulary", SAMPLING, small="words=24 best=3"),
    Case("state updated in place", STATE, small="n=64"),
    Case("gradients of a 3x3 convolution in f32", CONV_GRADIENT, "window=3", SMALL_CONV),
    Case("gradients of attention, 509 keys", ATTENTION_GRADIENT, "queries=509 keys=509",
         f"queries=4 {SMALL_ATTENTION}"),
    Case("an ONNX model", "tests/fuzz/seeds/model/encoder.onnx", "batch=32", "batch=1 length=4"),
    Case("an RMS norm of one's own", "examples/kernels/rms_norm.bench", small="rows=2 width=40"),
    Case("a tiled matmul of one's own", "examples/kernels/matmul.bench", small="size=9 tile=8"),
    Case("int4 weights in groups, 1 row", QUANTIZED, "rows=1", SMALL_QUANTIZED),
    Case("int8, a scale for each row", QUANTIZED, "weights=i8 block=-1", "rows=12 n=16"),
    Case("fp8, a scale for each row", QUANTIZED, "weights=fp8 activations=fp8 block=-1",
         "rows=4 n=16"),
    Case("fp8, a scale for each 128", QUANTIZED, "weights=fp8 activations=fp8 block=128",
         f"rows=4 {SMALL_QUANTIZED}"),
]  # fmt: skip

LARGE_MATMUL = Case("bf16 matmul of size 8192", "examples/speed.bench", "dtype=bf16 n=8192", "n=16")
LARGE_FP8_MATMUL = Case(
    "fp8 matmul of size 8192", "examples/speed.bench", "dtype=fp8 n=8192", "n=16"
)
BOARDNET = Case("boardnet as a graph", "examples/boardnet.bench", "variant=graph")
MULTIPLY_ADD = Case(
    "fused multiply-add", "param n = 2 ** 26; tensor a, b: f32[n]; y = a * b + b", small="n=256"
)
# This is how `benchc devices --measure` copies.
COPY = Case("copy", "param n = 2 ** 26; tensor a: f32[n]; y = -a", small="n=256")
RESNET = Case("resnet18, f16, batch 32", "examples/resnet18.bench", "dtype=f16 batch=32", "batch=1")
SMALL_DECODER = "seq=8 width=64 heads=4 kv_heads=2 hidden=96"
DECODER = Case("decoder, bf16, 2,048 tokens", "examples/decoder.bench", "seq=2048", SMALL_DECODER)
TRAIN_GPT = Case(
    "train_gpt, GPT-2 small in bf16",
    "examples/train_gpt.bench",
    "dtype=bf16 batch=8 seq=1024 width=768 layers=12 heads=12 words=50304",
    "batch=1 seq=8 width=16 layers=1 heads=2 words=16",
)
TRAIN_RESNET = Case(
    "train_resnet18, bf16, batch 256",
    "examples/train_resnet18.bench",
    "dtype=bf16 batch=256",
    "batch=2 side=32",
)

# The targets hold for this card. On another they are shown, and not judged.
TARGET_CARD = "H100"
# Each is a case, and the least share of the bandwidth of COPY that it must reach.
BANDWIDTH_TARGETS = [(MULTIPLY_ADD, 0.9)]
# Each is a case, its peers, and the least speed that it must reach over the best of them.
BESIDE_PYTORCH = [
    (LARGE_MATMUL, "eager graph", 0.98),
    (LARGE_FP8_MATMUL, "eager graph", 0.98),
    (BOARDNET, "graph", 1.5),
    (MULTIPLY_ADD, "eager graph", None),
]
# These come last, because torch.compile is slow to start.
BESIDE_COMPILED_PYTORCH = [
    (BOARDNET, "compile-graph", None),
    (DECODER, "eager compile-graph", None),
    (RESNET, "eager compile-graph", None),
    (TRAIN_GPT, "compile", 1.0),
    (TRAIN_RESNET, "compile", 1.0),
]

# Every example runs as written. Under --small only these do, as some have no size to set.
SMALL_EXAMPLES = {
    "chain": "M=16",
    "decoder": SMALL_DECODER,
    "gemm_shapes": "m=35 n=1 k=24",
    "pointwise": "n=16",
    "speed": "n=16",
}
SMALL_SELFTEST_GROUPS = ["matmul", "graph", "peer_transfers"]
SMALL_SELFTEST_VALUES = "dtype=f32 mode=frozen"

# It has one op for each way through the kernel generators.
GENERATED_KERNELS = "tests/lit/cuda/Inputs/generated.bench"
SMALL_GENERATED_BENCH = "rows"
SANITIZER_TOOLS = ["memcheck", "racecheck", "synccheck"]
SANITIZER_DTYPES = ["f32", "bf16"]
