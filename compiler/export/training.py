"""What an exported script needs for gradients and optimisers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

# Gradients come from PyTorch's autograd and updates from torch.optim, so neither owes anything to
# the way that benchc derives them.


@torch.compiler.disable  # type: ignore[misc, unused-ignore]
def grad(loss: torch.Tensor, tensors: list[torch.Tensor], retain: bool) -> Sequence[torch.Tensor]:
    gradients: Sequence[torch.Tensor] = torch.autograd.grad(
        loss, tensors, retain_graph=retain, materialize_grads=True
    )
    return gradients


@dataclass(frozen=True)
class Optimizer:
    """A call of `sgd` or `adamw`. It names the model's buffers that are its weights and state."""

    kind: str
    options: dict[str, Any]
    weights: list[str]
    state: dict[str, list[str]] = field(default_factory=dict)

    def __call__(self, model: torch.nn.Module) -> Any:
        """Returns the function that takes one step from a loss."""
        weights = [model.get_buffer(name) for name in self.weights]
        options = self.options | {"fused": True}
        if self.kind == "AdamW":
            options["capturable"] = all(weight.is_cuda for weight in weights)
        optimizer = getattr(torch.optim, self.kind)(weights, **options)
        state = {key: list(map(model.get_buffer, names)) for key, names in self.state.items()}
        # benchc counts the steps once, and PyTorch for each weight.
        (step,) = state.pop("step", [None])
        counts = {
            weight.device: torch.zeros(len(weights), device=weight.device) for weight in weights
        }
        for number, weight in enumerate(weights):
            optimizer.state[weight] = {key: tensors[number] for key, tensors in state.items()}
            if step is not None:
                optimizer.state[weight]["step"] = counts[weight.device][number]

        def take_step(loss: torch.Tensor, retain: bool) -> None:
            torch.autograd.backward(loss, inputs=weights, retain_graph=retain)
            if step is not None:
                for count in counts.values():
                    count.copy_(step)
                step.add_(1)
            optimizer.step()
            optimizer.zero_grad()

        return torch.compiler.disable(take_step)
