"""Seeded scripts that take the gradient of each op, on random shapes, strides and attributes."""

import ast

from random_ops import FLOAT_FORMULAS, Script

SMOOTH_FORMULAS = [
    "-{}", "abs({})", "relu({})", "exp({} / 4)", "log(abs({}) + 1)", "sqrt(abs({}) + 1)",
    "rsqrt(abs({}) + 1)", "erf({})", "tanh({})", "sigmoid({})", "silu({})", "gelu({})",
    'gelu({}, approximate = "tanh")', "{} ** 2", "{} ** 3", "{} ** 1", "{} ** 0", "1.5 ** {}",
    "(abs({}) + 1) ** 1.5", "maximum({}, 0.5)", "minimum(1, {})", "2 / (abs({}) + 1)",
    "{}.float().double()", "{}.detach()",
]  # fmt: skip
# These give lists.
SEVERAL_RESULTS = ("split(", "chunk(", "var_mean(", "topk(")
# Each result has its own random factor. The constant keeps the sum from cancelling.
PRELUDE = """def total(results) {
  loss = 10000
  for y in results {
    if y.dtype != bool and y.dtype != i32 and y.dtype != i64 {
      tensor factor: y.dtype[y.shape]
      loss += sum(y.double() * factor.double())
    }
  }
  return loss
}"""


class GradientScript(Script):
    def __init__(self, seed, dtype):
        super().__init__(seed, dtype)
        self.targets = []

    def tensor(self, shape, dtype=None, fill="", role="tensor"):
        self.targets.append(f"d{len(self.lines)}")
        return super().tensor(shape, dtype, fill, role)

    def any_numbers(self, shape):
        return self.tensor(shape)

    def functions(self):
        # The gradient of a reciprocal near 0 is too large for f16.
        formulas = [
            each.replace("reciprocal({})", "reciprocal(abs({}) + 1)") for each in FLOAT_FORMULAS
        ]
        chosen = [
            each.format(self.tensor(self.shape(), fill="normal(0, 3)"))
            for each in formulas + SMOOTH_FORMULAS
        ]
        return f"[{', '.join(chosen)}]"

    def operators(self):
        results = []
        for form in [
            "{} + {}",
            "{} - {}",
            "{} * {}",
            "{} / {}",
            "maximum({}, {})",
            "minimum({}, {})",
            "{1} ** {0}",
        ]:
            shape = self.shape()
            positive = self.tensor(self.broadcastable(shape), fill="uniform(0.5, 2)")
            results.append(form.format(self.tensor(shape), positive))
        return f"[{', '.join(results)}]"

    def choices(self):
        shape = self.shape()
        x, y, z = self.tensor(shape), self.tensor(self.broadcastable(shape)), self.tensor(shape)
        mask = self.tensor(self.broadcastable(shape), "bool")
        return f"[where({mask}, {x}, {y}), masked_fill({z}, {mask}, -3), clamp({x}, -1, 0.5)]"

    def sums(self):
        shape = self.shape()
        dims = self.random.sample(range(len(shape)), self.between(1, len(shape)))
        ops = [
            f"{op}({self.tensor(shape)}, {dims}, {self.flip()})" for op in ["sum", "mean", "amax"]
        ]
        return f"[{', '.join(ops)}, softmax({self.tensor(shape)}, {self.dim(shape)})]"

    def norms(self):
        shape = [self.between(3, 5), self.pick([1, 3, 16]), *self.shape(0, 1), self.between(5, 33)]
        rows = [self.maybe_weight(shape[-1:]) for _ in range(3)]
        affine = [
            f"{self.maybe_weight(shape[1:2])}, {self.maybe_weight(shape[1:2])}" for _ in range(2)
        ]
        x = [self.tensor(shape) for _ in range(4)]
        # PyTorch sums the rows of a layer norm's gradients in 16 bits, and drifts by 1% over 2,000.
        if self.dtype in ["f16", "bf16"]:
            x[0] += "[:2, :3]"
        # PyTorch has no gradient for running statistics.
        mean, var = (Script.tensor(self, shape[1:2], fill="uniform(0.5, 2)") for _ in range(2))
        return (
            f"[layer_norm({x[0]}, {rows[0]}, {rows[1]}), rms_norm({x[1]}, {rows[2]}), "
            f"batch_norm({x[2]}, none, none, {affine[0]}, true), "
            f"batch_norm({x[3]}, {mean}.contiguous(), {var}.contiguous(), {affine[1]})]"
        )

    def products(self):
        rows, depth, columns = (self.pick([1, 2, 7, 24]) for _ in range(3))
        batch = self.pick([[], [2], [2, 3]])
        a = self.pick([[depth], [*batch, rows, depth]])
        b = self.pick([[depth], [depth, columns], [*self.broadcastable(batch), depth, columns]])
        layer = f"{self.tensor(a)}, {self.weight([columns, depth])}, {self.maybe_weight([columns])}"
        return f"[{self.tensor(a)} @ {self.weight(b)}, linear({layer}), {self.convolution(2)}]"

    def attention(self):
        expression = super().attention()
        # An additive mask has no gradient.
        del self.targets[-2]
        # If each query sees one key, q and k have gradients of 0, and no relative difference.
        return f"[{expression}, {self.targets[0]} / 8, {self.targets[1]} / 8]"


GRADIENT_FAMILIES = [
    GradientScript.functions, GradientScript.operators, GradientScript.choices, GradientScript.sums,
    GradientScript.norms, GradientScript.products, GradientScript.attention, Script.triangles,
    Script.reductions, Script.ranking, Script.group_norms, Script.losses, Script.selections,
    Script.convolutions, Script.transposed_convolutions, Script.poolings, Script.paddings,
    Script.resizings, Script.einsum, Script.views,
]  # fmt: skip


def as_flat_list(expression):
    """The expressions are Python's too."""
    tree = ast.parse(expression, mode="eval").body
    items = tree.elts if isinstance(tree, ast.List) else [tree]
    texts = [ast.get_source_segment(expression, item) for item in items]
    return " + ".join(text if text.startswith(SEVERAL_RESULTS) else f"[{text}]" for text in texts)


def random_gradients(seed, dtype, families=GRADIENT_FAMILIES):
    script = GradientScript(seed, dtype)
    for family in families:
        script.targets = []
        results = as_flat_list(family(script))
        targets = ", ".join(script.targets)
        script.lines.append(f"{family.__name__} = grad(total({results}), [{targets}], true)")
    return "\n".join([PRELUDE, *script.lines]) + "\n"
