"""Seeded random cases over every family of ops, with sizes such as real work has."""

import math
import random

# A case is drawn again until it lies within these, which keeps a round short.
FEWEST_ELEMENTS, MOST_ELEMENTS = 20_000, 6_000_000
MOST_FLOP = 3e9
WIDTHS = [1, 2, 3, 7, 10, 16, 21, 32, 49, 64, 80, 96, 128, 197, 256, 384, 512, 768, 1000, 1024,
          1536, 2048, 3072, 4096, 32000, 100003]  # fmt: skip
CHANNELS = [1, 3, 8, 16, 24, 32, 64, 96, 128, 144, 256, 320, 512, 960]
SIDES = [7, 8, 13, 14, 19, 28, 32, 56, 64, 75, 112, 224]
BATCHES = [1, 1, 2, 8, 64]
FUNCTIONS = ["relu({})", "gelu({})", "silu({})", "sigmoid({})", "tanh({})", "exp({})", "{} * {}",
             "sqrt(abs({}))", "clamp({}, -1, 1)", "hardswish({})"]  # fmt: skip


class Unsuitable(Exception):
    pass


class Draw:
    """Each family declares its tensors, and returns the expression to time."""

    def __init__(self, generator, dtype):
        self.random, self.dtype = generator, dtype
        self.pick = generator.choice
        self.lines, self.largest = [], 0

    def limit(self, shape, flop=0):
        self.largest = max(self.largest, math.prod(shape))
        if math.prod(shape) > MOST_ELEMENTS or flop > MOST_FLOP or min(shape) < 1:
            raise Unsuitable

    def tensor(self, shape, role="tensor", dtype=None, fill=""):
        self.limit(shape)
        name = f"t{len(self.lines)}"
        self.lines.append(f"{role} {name}: {dtype or self.dtype}{list(shape)}{fill}")
        return name

    def view(self, shape):
        """It is mostly a plain tensor, and sometimes a transposed or sliced one."""
        kind = self.pick(["plain"] * 4 + ["transposed", "sliced"])
        if kind == "transposed" and len(shape) > 1:
            return self.tensor([*shape[:-2], shape[-1], shape[-2]]) + ".mT"
        if kind == "sliced":
            return self.tensor([*shape[:-1], 2 * shape[-1]]) + f"[..., :{shape[-1]}]"
        return self.tensor(shape)

    def image(self):
        side = self.pick(SIDES)
        return [self.pick(BATCHES), self.pick(CHANNELS), side, side]

    def shape(self):
        if self.random.random() < 0.3:
            return self.image()
        return [self.pick(BATCHES)] * self.pick([0, 1]) + [self.pick(WIDTHS), self.pick(WIDTHS)]

    def function(self):
        x = self.view(self.shape())
        return self.pick(FUNCTIONS).format(x, x)

    def broadcast(self):
        shape = self.shape()
        other = [self.pick([1, size]) for size in shape]
        return f"{self.view(shape)} {self.pick('+*/')} {self.tensor(other)}"

    def reduction(self):
        shape = self.shape()
        op = self.pick(["sum", "mean", "amax", "argmax", "var", "logsumexp", "cumsum"])
        dim = self.random.randrange(len(shape))
        if shape[dim] == 1:
            raise Unsuitable
        return f"{op}({self.view(shape)}, {dim})"

    def softmax(self):
        shape = self.shape()
        return (
            f"{self.pick(['softmax', 'log_softmax'])}({self.view(shape)}, {self.pick([-1, -1, 1])})"
        )

    def norm(self):
        if self.random.random() < 0.5:
            shape = self.shape()
            op = self.pick(["layer_norm", "rms_norm"])
            return f"{op}({self.tensor(shape)}, {self.tensor(shape[-1:], 'weight')})"
        shape = self.image()
        x, weight, bias = self.tensor(shape), *(self.tensor(shape[1:2], "weight") for _ in "wb")
        return f"group_norm({x}, {math.gcd(shape[1], 32)}, {weight}, {bias})"

    def product(self):
        m, n, k = (self.pick(WIDTHS) for _ in "mnk")
        batch = self.pick([[], [], [8], [64], [64, 12], [4096]])
        self.limit([*batch, m, n], 2 * math.prod(batch) * m * n * k)
        left, right = self.pick([(batch, batch), (batch, batch), (batch, []), ([], batch)])
        return f"{self.view([*left, m, k])} @ {self.view([*right, k, n])}"

    def linear(self):
        m, n, k = self.pick([1, 1, 4, 16, 64, 197, 512]), self.pick(WIDTHS), self.pick(WIDTHS)
        self.limit([m, n], 2 * m * n * k)
        x, weight, bias = (
            self.tensor([m, k]),
            self.tensor([n, k], "weight"),
            self.tensor([n], "weight"),
        )
        return self.pick(["{}", "gelu({})", "relu({})"]).format(f"linear({x}, {weight}, {bias})")

    def convolution(self):
        batch, channels, side, _ = shape = self.image()
        taps, stride = self.pick([1, 1, 3, 3, 3, 5, 7]), self.pick([1, 1, 2])
        dilation = self.pick([1, 1, 1, 2, 6]) if taps == 3 else 1
        groups = self.pick([1, 1, 1, math.gcd(channels, 32), channels])
        filters = self.pick(CHANNELS) if groups == 1 else channels
        result = [batch, filters, side // stride, side // stride]
        self.limit(result, 2 * math.prod(result) * channels // groups * taps**2)
        weight = self.tensor([filters, channels // groups, taps, taps], "weight")
        rest = f"{stride}, {taps // 2 * dilation}, {dilation}, {groups}"
        return f"conv2d({self.tensor(shape)}, {weight}, none, {rest})"

    def audio_convolution(self):
        batch, channels, filters = self.pick(BATCHES), self.pick(CHANNELS), self.pick(CHANNELS)
        length, taps = self.pick([200, 1500, 16000, 160000]), self.pick([3, 7, 10, 31, 251])
        stride = self.pick([1, 2, max(taps // 2, 1)])
        result = [batch, filters, length // stride]
        self.limit(result, 2 * math.prod(result) * channels * taps)
        x, weight = (
            self.tensor([batch, channels, length]),
            self.tensor([filters, channels, taps], "weight"),
        )
        return f"conv1d({x}, {weight}, none, {stride}, {taps // 2})"

    def pooling(self):
        x = self.tensor(self.image())
        forms = ["max_pool2d({}, 2)", "max_pool2d({}, 3, 2, 1)", "avg_pool2d({}, 3, 1, 1)",
                 "max_pool2d({}, 5, 1, 2)", "adaptive_avg_pool2d({}, 1)"]  # fmt: skip
        return self.pick(forms).format(x)

    def resampling(self):
        shape = self.image()
        self.limit([4, *shape])
        forms = ["interpolate({}, scale_factor = 2)", "pad({}, [3, 3, 3, 3])",
                 'interpolate({}, scale_factor = 2, mode = "bilinear")']  # fmt: skip
        return self.pick(forms).format(self.tensor(shape))

    def movement(self):
        shape = self.shape()
        order = self.random.sample(range(len(shape)), len(shape))
        if order == sorted(order) or min(shape) == 1:
            dim = self.random.randrange(len(shape))
            return f"cat([{self.view(shape)}, {self.tensor(shape)}], {dim})"
        return f"permute({self.tensor(shape)}, {order}).contiguous()"

    def lookup(self):
        rows, width, count = self.pick(WIDTHS[8:]), self.pick(WIDTHS[5:]), self.pick(WIDTHS[8:])
        self.limit([count, width])
        indices = self.tensor([count], dtype="i64", fill=f" = randint({rows})")
        return f"embedding({indices}, {self.tensor([rows, width], 'weight')})"

    def attention(self):
        batch, heads, width = (
            self.pick(BATCHES),
            self.pick([1, 8, 12, 32]),
            self.pick([32, 64, 80, 128]),
        )
        keys = self.pick([49, 77, 197, 512, 1500, 4096])
        queries = self.pick([1, keys, keys])
        self.limit([batch, heads, queries, keys], 4 * batch * heads * queries * keys * width)
        q, k, v = (self.tensor([batch, heads, length, width]) for length in [queries, keys, keys])
        causal = self.pick(["true", "false"]) if queries > 1 else "false"
        return f"attention({q}, {k}, {v}, causal = {causal})"


FAMILIES = [
    Draw.function, Draw.broadcast, Draw.reduction, Draw.softmax, Draw.norm, Draw.product,
    Draw.linear, Draw.convolution, Draw.audio_convolution, Draw.pooling, Draw.resampling,
    Draw.movement, Draw.lookup, Draw.attention, Draw.reduction, Draw.product, Draw.convolution,
]  # fmt: skip


def draw_case(generator, family, dtype):
    while True:
        draw = Draw(generator, dtype)
        try:
            expression = family(draw)
        except Unsuitable:
            continue
        if draw.largest >= FEWEST_ELEMENTS:
            return "; ".join([*draw.lines, f"y = {expression}"])


def survey_cases(seed, count, dtypes):
    """Gives the name and the one-line script of each."""
    for number in range(count):
        generator = random.Random(f"{seed}/{number}")
        family = FAMILIES[number % len(FAMILIES)]
        yield f"{family.__name__}_{number}", draw_case(generator, family, generator.choice(dtypes))
