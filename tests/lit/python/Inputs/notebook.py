"""Executes a real notebook, whose kernel is reached through files in the working folder."""

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

CELLS = [
    "import benchc, numpy, torch",
    "%%benchc --duration 1s --device cpu\ntensor a: f32[64, 64]\nb = a @ a",
    """
values = numpy.arange(6, dtype="f4").reshape(2, 3)
script = "sweep status in [1, 2]; tensor x: f32[2, 3]; y = x * status"
result = benchc.run(text=script, inputs={"x": values}, set={"status": 2},
                    save="saved", iterations=2)
assert (numpy.load("saved/outputs/y.npy") == 2 * values).all()
table = benchc.run(text=script, iterations=2, profile=True)
assert list(table.to_pandas()["params.status"]) == [1, 2]
assert (table.to_pandas()["seconds.median"] > 0).all()
assert list(table.steps()["share"]) == [1, 1]
assert list(benchc.estimate(text=script, gpu="t4,l4").to_pandas()["gpu"]) == ["t4", "l4"] * 2
""",
    """
module = torch.nn.Sequential(torch.nn.Linear(8, 4), torch.nn.Dropout(), torch.nn.ReLU())
[case] = benchc.run_torch(module, torch.randn(3, 8), iterations=2, device="cpu").cases
assert case["verified"] and case["flop"]["matrix"] == 2 * 3 * 8 * 4 and module.training
""",
    "%%benchc\ny = nothing",
]

notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
notebook.cells[-1].metadata.tags = ["raises-exception"]
NotebookClient(notebook, km=AsyncKernelManager(transport="ipc")).execute(cleanup_kc=True)

*streams, shown = notebook.cells[1].outputs
assert "[###" in "".join(stream.text for stream in streams), streams
assert "<table" in shown.data["text/html"] and "<svg" in shown.data["text/html"]
assert "verified" in shown.data["text/plain"]
assert "'nothing'" in notebook.cells[-1].outputs[-1].evalue
nbformat.write(notebook, "executed.ipynb")
