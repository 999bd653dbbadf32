"""Seeded scripts that call each op on random shapes, strides and attributes."""

import math
import random

FLOAT_FORMULAS = [
    "sin({})", "cos({})", "floor({})", "ceil({})", "round({})", "trunc({})", "log1p(abs({}))",
    "reciprocal({})", "leaky_relu({})", "leaky_relu({}, -2)", "elu({})", "elu({}, 0.5)",
    "relu6({})", "hardswish({})", "hardsigmoid({})", "softplus({})", "softplus({}, 2, 3)",
    "mish({})", "clamp({}, -1, 0.5)", "clamp({}, max = 1)", "isnan({})", "cast({}, i32)",
    "cast({}, bool)", "dropout({}, training = false) + 1",
]  # fmt: skip
INTEGERS = ["i8", "u8", "i4"]
QUANTIZED = [*INTEGERS, "f8e4m3", "f8e5m2", "f4e2m1"]


class Script:
    """Each method that is named in FAMILIES adds declarations, and returns an expression."""

    def __init__(self, seed, dtype):
        self.random = random.Random(seed)
        self.dtype = dtype
        self.lines = []
        self.between, self.pick = self.random.randint, self.random.choice

    def flip(self):
        return self.pick(["true", "false"])

    def shape(self, least=1, most=4):
        sizes = [1, 2, 3, 4, 5, 8, 17, 33]
        while (
            math.prod(shape := [self.pick(sizes) for _ in range(self.between(least, most))]) > 3000
        ):
            pass
        return shape

    def dim(self, shape):
        return self.between(-len(shape), len(shape) - 1)

    def tensor(self, shape, dtype=None, fill="", role="tensor"):
        """A declaration, or a transposed or sliced view of one."""
        name, stored = f"d{len(self.lines)}", list(shape)
        form = self.pick(["{}", "{}", "transposed", "sliced"]) if shape else "{}"
        dim = self.between(0, max(len(shape) - 1, 0))
        if form == "transposed":
            stored[dim], stored[-1] = stored[-1], stored[dim]
            form = f"transpose({{}}, {dim}, -1)"
        elif form == "sliced":
            step = self.between(1, 2)
            stored[dim] = stored[dim] * step + 1
            form = f"{{}}[{':, ' * dim}1::{step}]"
        self.lines.append(f"{role} {name}: {dtype or self.dtype}{stored}{fill and ' = ' + fill}")
        return form.format(name)

    def weight(self, shape):
        return self.tensor(shape, role=self.pick(["weight", "weight", "tensor"]))

    def maybe_weight(self, shape):
        return self.pick([True, False]) and self.weight(shape) or "none"

    def indices(self, shape, limit):
        return self.tensor(shape, self.pick(["i32", "i64"]), f"randint(0, {limit})")

    def broadcastable(self, shape):
        return [self.pick([1, size, size]) for size in shape[self.between(0, len(shape)) :]]

    def any_numbers(self, shape):
        if self.between(0, 2):
            return self.tensor(shape)
        return self.tensor(shape, self.pick(["i32", "i64"]), "randint(-50, 50)")

    def formulas(self):
        chosen = [
            each.format(self.tensor(self.shape(0), fill="normal(0, 4)")) for each in FLOAT_FORMULAS
        ]
        return f"[{', '.join(chosen)}]"

    def masks(self):
        shape = self.shape()
        x, y = self.any_numbers(shape), self.any_numbers(self.broadcastable(shape))
        given = self.tensor(self.broadcastable(shape), "bool")
        compared = [
            f"({x} {sign} {self.pick([y, 1])})" for sign in ["<", "<=", ">", ">=", "==", "!="]
        ]
        a, b, *others = self.random.sample(compared, 6)
        return (
            f"[where({a} & ~{given} | {b}, {x}, {self.pick([y, 2])}), "
            f"masked_fill({x}, {given}, -3), clamp({x}, {y}, 2), {', '.join(others)}]"
        )

    def integers(self):
        shape, limit = self.shape(), self.pick([9, 30000, 2**25])
        a, b = (self.tensor(shape, "i64", f"randint(-{limit}, {limit})") for _ in range(2))
        mask, dim = self.tensor(shape, "bool"), self.dim(shape)
        return (
            f"[{a} * {b} - {a} + 3, sum(abs({a}), {dim}), sum({mask}), cumsum({b}, {dim}), "
            f"{a} / {limit}, {self.tensor(shape)} * {mask}, maximum({a}, {b}), cast({a}, i32)]"
        )

    def triangles(self):
        x = self.any_numbers(self.shape(2))
        return f"[tril({x}, {self.between(-3, 3)}), triu({x}, {self.between(-3, 3)})]"

    def ranges(self):
        start, step = self.between(-9, 9), self.pick([1, 3, -2, 0.25])
        end = start + step * self.between(1, 70)
        return (
            f"[arange({start}, {end}, {step}), arange({self.between(1, 99)}, dtype = {self.dtype})]"
        )

    def reductions(self):
        shape = [*self.shape(0, 3), self.between(2, 70)]
        x, dim, keep = self.tensor(shape), self.dim(shape), self.flip()
        dims = self.random.sample(range(len(shape)), self.between(1, len(shape)))
        return (
            f"[amin({x}, {dims}, {keep}), logsumexp({x}, {dims}, {keep}), log_softmax({x}, {dim}), "
            f"var({x}, -1, keepdim = {keep}), var_mean({x}, {dims}, 0, {keep}), cumsum({x}, {dim})]"
        )

    def ranking(self):
        shape = self.shape()
        x, dim = self.any_numbers(shape), self.dim(shape)
        extremes = [
            f"{op}({x}, {self.pick([dim, dim, 'none'])}, {self.flip()})"
            for op in ["argmax", "argmin"]
        ]
        # PyTorch gives equal values in any order, and 16-bit floats have many.
        distinct = self.tensor(shape, "f64" if self.dtype == "f64" else "f32")
        top = f"topk({distinct}, {self.between(1, shape[dim])}, {dim}, {self.flip()})"
        return f"[{', '.join(extremes)}, {top}]"

    def group_norms(self):
        groups, length = self.between(1, 4), self.between(9, 20)
        shape = [self.between(1, 3), groups * self.pick([1, 3, 8]), *self.shape(0, 1), length]
        x, weight, bias = (
            self.tensor(shape),
            self.maybe_weight(shape[1:2]),
            self.maybe_weight(shape[1:2]),
        )
        affine = f"{weight}, {bias}"
        return f"[group_norm({x}, {groups}, {affine}), instance_norm({x}, {affine}, 0.1)]"

    def losses(self):
        shape = [self.between(1, 9), self.between(2, 40), *self.shape(0, 1)]
        x, reduction = self.tensor(shape), f'reduction = "{self.pick(["mean", "sum", "none"])}"'
        classes = self.indices(shape[:1] + shape[2:], shape[1])
        shares = self.tensor(shape, fill="uniform(0, 0.1)")
        return (
            f"[cross_entropy({x}, {classes}, {reduction}), "
            f"cross_entropy({x}, {shares}, {reduction}), "
            f'cross_entropy({x}, {classes}, 1, "sum"), mse_loss({x}, {shares}, {reduction})]'
        )

    def selections(self):
        shape, rows = self.shape(1, 3), self.between(1, 40)
        x, dim = self.any_numbers(shape), self.dim(shape)
        picked = [self.between(1, size) for size in shape]
        picked[dim] = self.between(1, 9)
        table = self.weight([rows, self.between(1, 40)])
        return (
            f"[embedding({self.indices(self.shape(0, 2), rows)}, {table}), "
            f"gather({x}, {dim}, {self.indices(picked, shape[dim])}), "
            f"index_select({x}, {dim}, {self.indices([self.between(1, 9)], shape[dim])})]"
        )

    def images(self, dims, channels, least=1):
        batch = self.pick([[], [1], [2]])
        return self.tensor(
            [*batch, channels, *(self.between(least, least + 6) for _ in range(dims))]
        )

    def each(self, dims, low, high):
        return [self.between(low, high) for _ in range(dims)]

    def convolution(self, dims):
        groups, inputs, outputs = self.between(1, 2), self.pick([1, 3, 8]), self.pick([1, 2, 8])
        w = self.weight([groups * outputs, inputs, *self.each(dims, 1, 3)])
        return (
            f"conv{dims}d({self.images(dims, groups * inputs, 5)}, {w}, "
            f"{self.maybe_weight([groups * outputs])}, "
            f"{self.each(dims, 1, 2)}, {self.each(dims, 0, 2)}, {self.each(dims, 1, 2)}, {groups})"
        )

    def convolutions(self):
        return f"[relu({self.convolution(1)}), {self.convolution(3)}]"

    def transposed_convolution(self, dims):
        groups, inputs, outputs = self.between(1, 2), self.pick([1, 3, 8]), self.pick([1, 2, 8])
        w = self.weight([groups * inputs, outputs, *self.each(dims, 1, 4)])
        stride, dilation = self.each(dims, 1, 3), self.each(dims, 1, 2)
        extra = [self.between(0, max(pair) - 1) for pair in zip(stride, dilation, strict=True)]
        return (
            f"conv_transpose{dims}d({self.images(dims, groups * inputs, 5)}, {w}, "
            f"{self.maybe_weight([groups * outputs])}, {stride}, {self.each(dims, 0, 2)}, "
            f"{extra}, {groups}, {dilation})"
        )

    def transposed_convolutions(self):
        return f"[{self.transposed_convolution(1)}, {self.transposed_convolution(2)}]"

    def pooling(self, kind, dims):
        kernel = self.each(dims, 1, 4)
        padding = [self.between(0, size // 2) for size in kernel]
        x = self.images(dims, self.pick([1, 3, 16]), 4)
        # PyTorch's CPU has no 16-bit average of volumes.
        if kind == "avg" and dims == 3:
            x = f"cast({x}, f32)"
        counting = f", count_include_pad = {self.flip()}" if kind == "avg" else ""
        window = f"{kernel}, {self.each(dims, 1, 3)}, {padding}"
        return f"{kind}_pool{dims}d({x}, {window}, ceil_mode = {self.flip()}{counting})"

    def poolings(self):
        pooled = [self.pooling(kind, dims) for kind in ["max", "avg"] for dims in [1, 2, 3]]
        adaptive = (
            f"adaptive_avg_pool2d({self.images(2, 3, 4)}, {self.pick([1, 2, self.each(2, 1, 12)])})"
        )
        return f"[{', '.join(pooled)}, {adaptive}]"

    def paddings(self):
        dims, mode = self.between(1, 3), self.pick(["reflect", "replicate", "circular"])
        x = self.images(dims, 3, 4)
        filled = f"pad({x}, {self.each(2 * dims, -1, 3)}, value = 2)"
        return f'[{filled}, pad({x}, {self.each(2 * dims, 0, 3)}, "{mode}")]'

    def resizing(self, dims, mode):
        x = self.tensor([self.between(1, 2), self.pick([1, 3, 8]), *self.each(dims, 2, 9)])
        how = self.pick(
            [f"size = {self.each(dims, 1, 20)}", f"scale_factor = {self.pick([2, 3, 0.5, 1.7])}"]
        )
        corners = "" if mode == "nearest" else f", align_corners = {self.flip()}"
        return f'interpolate({x}, {how}, mode = "{mode}"{corners})'

    def resizings(self):
        dims = self.pick([1, 2, 2, 3])
        linear = ["linear", "bilinear", "trilinear"][dims - 1]
        return f"[{self.resizing(dims, 'nearest')}, {self.resizing(dims, linear)}]"

    def batched_products(self):
        batch = [self.pick([2, 3, 17]) for _ in range(self.between(1, 3))]
        rows, depth, columns = (self.pick([1, 2, 3, 4, 19]) for _ in range(3))
        left = self.tensor([*self.broadcastable(batch), rows, depth])
        return f"{left} @ {self.tensor([*self.broadcastable(batch), depth, columns])}"

    def einsum(self):
        sizes = {label: self.pick([1, 2, 3, 5, 8]) for label in "abcdE"}
        terms = [
            "".join(self.random.choices(list(sizes), k=self.between(0, 4)))
            for _ in range(self.between(1, 3))
        ]
        batch = self.pick([[], [], [2]])
        start = "..." if batch else ""
        operands = [self.tensor(batch + [sizes[label] for label in term]) for term in terms]
        used = sorted(set("".join(terms)))
        output = "".join(self.random.sample(used, self.between(0, len(used))))
        arrow = self.pick(["", f"->{start}{output}", f" -> {output}{start}"])
        return f'einsum("{",".join(start + term for term in terms)}{arrow}", {", ".join(operands)})'

    def attention(self):
        batch, groups, width = self.between(1, 2), self.between(1, 2), self.pick([8, 16, 24])
        heads, queries = groups * self.between(1, 2), self.pick([1, 3, 20])
        keys = queries + self.pick([0, 2, 60])
        q = self.tensor([batch, heads, queries, width])
        k, v = (self.tensor([batch, groups, keys, width]) for _ in range(2))
        scores = [*self.broadcastable([batch, heads]), self.pick([1, queries]), keys]
        masks = ["none", self.tensor(scores), self.tensor(scores, "bool")]
        order = self.pick(
            ["", ", causal = true", f", causal = true, window = {self.between(1, keys)}"]
        )
        mask, scale = self.pick(masks), self.pick(["none", 0.1])
        return f"attention({q}, {k}, {v}, mask = {mask}, scale = {scale}{order})"

    def divisor(self, size):
        return self.pick([each for each in range(1, size + 1) if size % each == 0])

    def conversions(self):
        shape, kind = [*self.shape(0, 2), self.pick([1, 5, 24, 64])], self.pick(QUANTIZED)
        x, q = self.tensor(shape, "f32", "normal(0, 3)"), self.tensor(shape, self.pick(QUANTIZED))
        block = self.pick(["none", -1, self.divisor(shape[-1])])
        fitting = f"clamp({x}, 0, 7)" if kind in INTEGERS else f"{x} * 64"
        return (
            f"[quantize({x}, {kind}, {block}), cast({fitting}, {kind}), cast({q}, {self.dtype}), "
            f"{q}[..., -1:], {self.dequantized(shape, self.dtype, self.pick(QUANTIZED))}]"
        )

    def dequantized(self, shape, dtype, kind):
        q = self.tensor(shape, kind, role=self.pick(["weight", "tensor"]))
        grouped = [self.pick([1, size, size, self.divisor(size)]) for size in shape]
        groups = self.pick([[], grouped, grouped, [*grouped[:-1], 1]])
        scale = self.tensor(groups, self.pick(["f32", "f16", "bf16"]), "uniform(0.01, 0.02)")
        zero = self.pick([*["none"] * 4, 3, self.tensor(groups, self.pick(INTEGERS), "randint(4)")])
        return f"dequantize({q}, {scale}, {dtype}, {zero})"

    def product_shapes(self):
        depth = self.pick([1, 7, 24, 64, 96, 256, 1056])
        left = [*self.pick([[], [], [2]]), *self.pick([[], [1], [2], [7], [20]]), depth]
        return left, [*self.pick([[], [], [], [2, 1]]), self.pick([1, 5, 16, 36]), depth]

    def quantized_products(self):
        left, right = self.product_shapes()
        dtype = "f32" if self.dtype == "f64" else self.dtype
        kinds = self.pick([INTEGERS, ["i8", "i4"], QUANTIZED, QUANTIZED[3:]])
        x, w = (self.dequantized(shape, dtype, self.pick(kinds)) for shape in [left, right])
        floats = self.tensor(left, dtype)
        bias = self.tensor(right[:1], dtype)
        plain = f"linear({floats}, {w}, {bias})" if len(right) == 2 else f"{floats} @ {w}.mT"
        return f"[{x} @ {w}.mT, {plain}, {x} @ {self.tensor([*right[:-2], right[-1], 3], dtype)}]"

    def bare_products(self):
        left, right = self.product_shapes()
        a, b = (self.tensor(shape, self.pick(INTEGERS)) for shape in [left, right])
        c, d = (self.tensor(shape, self.pick(QUANTIZED[3:])) for shape in [left, right])
        half = self.pick(["f16", "bf16"])
        e, f = (self.tensor(shape, half) for shape in [left, right])
        return f"[{a} @ {b}.mT, matmul({c}, {d}.mT, f32), matmul({e}, {f}.mT, out_dtype = f32)]"

    def views(self):
        shape = [*self.shape(1, 3), self.between(4, 9)]
        x, dim = self.any_numbers(shape), self.dim(shape)
        grown = [2, *(self.pick([3, -1]) if size == 1 else size for size in shape)]
        return (
            f"[flatten({x}, {self.between(0, len(shape) - 1)}), squeeze({x}), squeeze({x}, {dim}), "
            f"unsqueeze({x}, {dim}), expand({x}, {grown}), split({x}, {self.between(1, 4)}, -1), "
            f"chunk({x}, 3, {dim}), stack([{x}, {x} * 2], {dim}), cat([{x}, {x}], {dim}), "
            f"{x}[-1], {x}[..., None, 1::2], {x}[:, :3].mT]"
        )


FAMILIES = [
    Script.formulas, Script.masks, Script.integers, Script.triangles, Script.ranges,
    Script.reductions, Script.ranking, Script.group_norms, Script.losses, Script.selections,
    Script.convolutions, Script.transposed_convolutions, Script.poolings, Script.paddings,
    Script.resizings, Script.einsum, Script.attention, Script.views, Script.conversions,
    Script.quantized_products, Script.bare_products, Script.batched_products,
]  # fmt: skip


def random_ops(seed, dtype, families=FAMILIES):
    script = Script(seed, dtype)
    for family in families:
        expression = family(script)
        script.lines.append(f"{family.__name__} = {expression}")
    return "\n".join(script.lines) + "\n"
