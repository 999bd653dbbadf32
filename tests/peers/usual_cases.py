"""The cases that tests/peers/run times unless it is given a script."""

GEMM_SHAPES = [
    (1760, 16, 1760),
    (35, 8457, 1760),
    (3072, 64, 1024),
    (512, 32, 512),
    (5124, 700, 2048),
    (7680, 1, 2560),
]
# Each is a name, an example and the flags that choose one case of it.
SPEED_SET = [
    ("chain", "chain", "--set M=2048"),
    ("speed f32", "speed", "--set dtype=f32 --set n=2048"),
    ("layers linear", "layers", "--bench linear --set dtype=f32 --set width=4096"),
    ("layers conv2d", "layers", "--bench conv2d --set dtype=f32 --set side=96"),
    ("boardnet", "boardnet", "--set variant=frozen"),
    ("resnet18", "resnet18", ""),
    ("pointwise 256", "pointwise", "--set mode=fused --set n=256"),
    ("pointwise 4096", "pointwise", "--set mode=fused --set n=4096"),
    ("decoder bf16", "decoder", "--set dtype=bf16 --set seq=128"),
]
OTHER_CASES = [
    ("mobilenet", "mobilenet", ""),
    ("vit", "vit", ""),
    ("train_gpt", "train_gpt", ""),
    ("train_resnet18", "train_resnet18", ""),
    *((f"gemm {m}x{n}x{k}", "gemm_shapes", f"--set m={m} --set n={n} --set k={k}")
      for m, n, k in GEMM_SHAPES),
]  # fmt: skip
GPU_CASES = [
    ("speed bf16 8192", "speed", "--set dtype=bf16 --set n=8192"),
    ("boardnet graph", "boardnet", "--set variant=graph"),
    ("decoder bf16 2048", "decoder", "--set dtype=bf16 --set seq=2048"),
]
