"""Prints each include that goes against the table of layers in docs/architecture.md."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
table = (root / "docs/architecture.md").read_text().split("| Folder | Job |")[1].split("\n\n")[0]
layers = {
    folder: layer
    for layer, row in enumerate(table.splitlines()[2:])
    for folder in re.findall(r"`(.+?/)`", row.split("|")[1])
}


def layer_of(path):
    return next((layer for folder, layer in layers.items() if path.startswith(folder)), None)


for top in sorted({folder.split("/")[0] for folder in layers}):
    for source in sorted([*(root / top).rglob("*.h"), *(root / top).rglob("*.cpp")]):
        name = source.relative_to(root).as_posix()
        if layer_of(name) is None:
            print(f"{name} is in no layer")
            continue
        for included in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
            if (layer_of(included) or 0) > layer_of(name):
                print(f"{name} includes {included}")
print(f"checked {len(layers)} folders")
