"""Real architectures with random weights, each at its usual size and at a small one."""

import torch
import torchvision.models as vision
import transformers
from torch import nn


class Outputs(nn.Module):
    """Calls a model of transformers with named inputs, and gives its first output."""

    def __init__(self, model, *names):
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs):
        return self.model(**dict(zip(self.names, inputs, strict=True)), use_cache=False)[0]


class Detector(nn.Module):
    """A detector up to its boxes and scores. What follows has sizes that depend on the data."""

    def __init__(self, detector):
        super().__init__()
        self.backbone, self.head = detector.backbone, detector.head

    def forward(self, images):
        return tuple(self.head(list(self.backbone(images).values())).values())


class UNet(nn.Module):
    def __init__(self, widths):
        super().__init__()

        def block(inputs, outputs):
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(4, outputs), nn.SiLU(),
                nn.Conv2d(outputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(),
            )  # fmt: skip

        pairs = list(zip(widths[:0:-1], widths[-2::-1], strict=True))
        self.down = nn.ModuleList(map(block, [3, *widths], widths))
        self.widen = nn.ModuleList(nn.ConvTranspose2d(wide, narrow, 2, 2) for wide, narrow in pairs)
        self.up = nn.ModuleList(block(2 * narrow, narrow) for _, narrow in pairs)
        self.classes = nn.Conv2d(widths[0], 2, 1)

    def forward(self, x):
        skipped = []
        for block in self.down:
            skipped.append(x := block(nn.functional.max_pool2d(x, 2) if skipped else x))
        for widen, block, beside in zip(self.widen, self.up, skipped[-2::-1], strict=True):
            x = block(torch.cat([widen(x), beside], 1))
        return nn.functional.interpolate(self.classes(x), scale_factor=2, mode="bilinear")


def image(side):
    return {"image": torch.randn(1, 3, side, side)}


def classifier(name, **options):
    return lambda small: (vision.get_model(name, **options), image(64 if small else 224))


def vit(small):
    sizes = (32, 16, 2, 2, 32, 64) if small else (224, 16, 12, 12, 768, 3072)
    return vision.VisionTransformer(*sizes), image(sizes[0])


def detector(_small):
    model = vision.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)
    return Detector(model), image(320)


def unet(small):
    return UNet([8, 16] if small else [32, 64, 128, 256]), image(16 if small else 128)


def text_model(model, small):
    ids = torch.randint(100, (2, 12) if small else (1, 128))
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    return Outputs(model, *inputs), inputs


SMALL_TEXT = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "vocab_size": 100,
}


def bert(small):
    sizes = SMALL_TEXT | {"intermediate_size": 64} if small else {}
    return text_model(
        transformers.BertModel(transformers.BertConfig(**sizes), add_pooling_layer=False), small
    )


def gpt2(small):
    config = transformers.GPT2Config(**(SMALL_TEXT if small else {}))
    return text_model(transformers.GPT2LMHeadModel(config), small)


def llama(small):
    usual = {
        "hidden_size": 576,
        "num_hidden_layers": 12,
        "num_attention_heads": 9,
        "vocab_size": 49152,
    }
    sizes = SMALL_TEXT if small else usual
    config = transformers.LlamaConfig(
        **sizes, intermediate_size=64 if small else 1536, num_key_value_heads=2 if small else 3
    )
    return text_model(transformers.LlamaForCausalLM(config), small)


def whisper(small):
    sizes = {"d_model": 24, "encoder_layers": 1, "decoder_layers": 1, "max_source_positions": 20}
    config = transformers.WhisperConfig(**(sizes if small else {}))
    inputs = {
        "input_features": torch.randn(1, 80, 2 * config.max_source_positions),
        "decoder_input_ids": torch.randint(100, (1, 16)),
        "decoder_attention_mask": torch.ones(1, 16, dtype=torch.long),
    }
    return Outputs(transformers.WhisperModel(config), *inputs), inputs


CLASSIFIERS = [
    "alexnet", "vgg11", "resnet18", "resnet50", "resnext50_32x4d", "densenet121", "squeezenet1_1",
    "shufflenet_v2_x1_0", "mobilenet_v2", "mobilenet_v3_large", "efficientnet_b0", "regnet_y_400mf",
    "convnext_tiny",
]  # fmt: skip
ARCHITECTURES = {name: classifier(name) for name in CLASSIFIERS} | {
    "googlenet": classifier("googlenet", init_weights=False, aux_logits=False),
    **{each.__name__: each for each in (vit, detector, unet, bert, gpt2, llama, whisper)},
}


def build(name, small):
    """No weight stays 0 or 1, as exporters would drop or share it, and a test would miss it."""
    torch.manual_seed(0)
    model, inputs = ARCHITECTURES[name](small)
    with torch.no_grad():
        for weight in model.parameters():
            if weight.min() == weight.max():
                weight.add_(0.05 * torch.randn_like(weight))
        # Statistics that fit the weights keep the activations of a deep network in range.
        for norm in model.modules():
            if isinstance(norm, nn.BatchNorm2d):
                norm.momentum = 1
        if "image" in inputs:
            model.train()(torch.randn(4, *inputs["image"].shape[1:]))
    return model.eval(), inputs
