"""Writes the small model files of these tests into the working directory."""

import os
import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def save(name, nodes, inputs, constants=None, outputs=("y",), opset=17, **options):
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info(key, *kind) for key, kind in inputs.items()],
        [helper.make_empty_tensor_value_info(key) for key in outputs],
        [
            numpy_helper.from_array(np.asarray(value), key)
            for key, value in (constants or {}).items()
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    onnx.save(model, f"{name}.onnx", **options)


def floats(*shape):
    return TensorProto.FLOAT, shape


def save_encoder(name, **options):
    nodes = [
        node("Gather", ["table", "token:0"], ["embedded"], "/embed/Gather"),
        node("Transpose", ["dense.weight"], ["turned"], "/block.3/dense/Transpose"),
        node("MatMul", ["embedded", "turned"], ["product"], "/block.3/dense/MatMul"),
        node("Sigmoid", ["product"], ["gate"], "/block.3/act/Sigmoid"),
        node("Mul", ["product", "gate"], ["hidden"], "/block.3/act/Mul"),
        node("Shape", ["hidden"], ["batch"], end=1),
        node("Concat", ["batch", "rest"], ["sizes"], axis=0),
        node("Reshape", ["hidden", "sizes"], ["flat"]),
        node("Cast", ["mask"], ["kept"], to=TensorProto.FLOAT),
    ]
    inputs = dict.fromkeys(["token:0", "mask"], (TensorProto.INT64, ["batch", "length"]))
    constants = {"table": normal(50, 32), "dense.weight": normal(24, 32), "rest": [-1]}
    save(name, nodes, inputs, constants, ["kept", "flat"], **options)


def save_quantised():
    nodes = [
        node("QuantizeLinear", ["x", "step", "zero"], ["narrow"]),
        node("DequantizeLinear", ["narrow", "step", "zero"], ["rounded"]),
        node("DequantizeLinear", ["w", "steps"], ["weights"], axis=1),
        node("MatMul", ["rounded", "weights"], ["y"]),
        node("DynamicQuantizeLinear", ["x"], ["bytes", "scale", "offset"]),
        node("MatMulInteger", ["bytes", "w", "offset", "w_zero"], ["whole"]),
    ]
    constants = {"step": np.float32(0.05), "zero": np.uint8(120), "steps": abs(normal(80))}
    constants |= {"w": RANDOM.integers(-64, 64, (64, 80), np.int8), "w_zero": np.int8(3)}
    save("quantised", nodes, {"x": floats(5, 64)}, constants, ["y", "whole"])


def save_windows():
    nodes = [
        node("Conv", ["x", "w"], ["a"], auto_pad="SAME_LOWER", strides=[2, 2]),
        node(
            "MaxPool",
            ["a"],
            ["b"],
            kernel_shape=[3, 2],
            pads=[0, 1, 2, 0],
            strides=[2, 2],
            ceil_mode=1,
        ),
        node("AveragePool", ["a"], ["c"], kernel_shape=[3, 3], pads=[1, 0, 0, 2]),
        node("ConvTranspose", ["a", "w"], ["d"], strides=[2, 2], pads=[1, 0, 0, 1]),
        node("Resize", ["a", "", "scales"], ["e"], mode="cubic"),
        node("Resize", ["a", "", "scales"], ["f"]),
        node("Slice", ["a", "last", "before", "axis", "last"], ["g"]),
        node("LRN", ["a"], ["h"], size=3, alpha=0.1),
    ]
    constants = {"w": normal(4, 3, 2, 3), "scales": np.float32([1, 1, 1.7, 0.6])}
    constants |= {"last": [-1], "before": [-(2**63)], "axis": [2]}
    save("windows", nodes, {"x": floats("batch", 3, "height", "width")}, constants, "bcdefgh")


def save_folded():
    """The import works out numbers and shapes here, which must be those of a real run."""
    nodes = [
        node("Shape", ["x"], ["size"]),
        node("Cast", ["size"], ["real"], to=TensorProto.FLOAT),
        node("Mul", ["real", "share"], ["scaled"]),
        node("Floor", ["scaled"], ["whole"]),
        node("Cast", ["whole"], ["end"], to=TensorProto.INT64),
        node("Slice", ["x", "zero", "end"], ["head"]),
        node("Slice", ["x", "size", "far"], ["nothing"]),
        node("Concat", ["head", "nothing"], ["y"], axis=0),
    ]
    constants = {"share": np.float32(0.7), "zero": [0], "one": [1], "far": [2**63 - 1]}
    save("scaled_fixed", nodes, {"x": floats(90)}, constants)
    save("scaled", nodes, {"x": floats("n")}, constants)
    nodes = [
        node("Slice", ["x", "one", "far"], ["rest"]),
        node("Concat", ["x", "rest"], ["y"], axis=0),
    ]
    save("rest", nodes, {"x": floats("batch", 8)}, constants)
    nodes = [node("Add", ["x", "vast"], ["y"])]
    save("vast", nodes, {"x": (TensorProto.INT64, [4])}, {"vast": np.int64(2**53 + 1)})
    nodes = [
        node("MatMul", ["q", "k"], ["scores"]),
        node("Softmax", ["scores"], ["p"]),
        node("MatMul", ["p", "v"], ["y"]),
    ]
    inputs = {"q": floats(1, 2, 8, 4), "k": floats(1, 2, 4, 8), "v": floats(1, 2, 8, 4)}
    save("attention", nodes, inputs)
    save("attention_shown", nodes, inputs, outputs="yp")


def save_refused():
    nodes = [
        node("Erfinv", ["x"], ["a"], "first"),
        node("Erfinv", ["a"], ["b"]),
        node("Gelu", ["b"], ["c"], "fused\x1b[31m", domain="com.microsoft"),
        node("Resize", ["c"], ["d"], "shrink", antialias=1),
        node("Reshape", ["x", "sizes"], ["y"], "late"),
    ]
    save("unsupported", nodes, {"x": floats(4), "sizes": (TensorProto.INT64, [1])})
    save("old", [node("Relu", ["x"], ["y"])], {"x": floats(4)}, opset=5)
    save("unordered", [node("Relu", ["y"], ["y"])], {"x": floats(4)})
    save("long", [node("Relu", ["x"], ["y"])] * 100_001, {"x": floats(4)})
    Path("cut.onnx").write_bytes(Path("encoder.onnx").read_bytes()[:3000])
    Path("empty.onnx").write_bytes(b"")
    Path("noise.onnx").write_bytes(RANDOM.bytes(500))
    Path("pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    Path("weights.safetensors").write_bytes(b'\x08\0\0\0\0\0\0\0{"a": 1}')
    zipfile.ZipFile("weights.pt", "w").writestr("data.pkl", "")
    os.mkdir("inner")
    model = onnx.load("apart.onnx", load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../apart.data"
    Path("inner/escapes.onnx").write_bytes(model.SerializeToString())


def save_odd_names():
    name = 'w"); import "x.bench" #\n\u202e'
    nodes = [node("Mul", ["for", name], ["1 <b>"], '/a"} {\n[/Mul')]
    save("names", nodes, {"for": floats("n\nparam evil = 1", 70)}, {name: normal(70)}, ["1 <b>"])


save_encoder("encoder")
save_encoder("apart", save_as_external_data=True, location="apart.data")
save_quantised()
save_windows()
save_folded()
save_refused()
save_odd_names()
np.save("tokens.npy", np.array([[3, 49, 0]]))
