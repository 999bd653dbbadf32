# ruff: noqa: F821 (lit provides `config` and `lit_config`)
import os
import sys
from pathlib import Path

import lit.formats

config.name = "benchc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".bench", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = f"{config.source_root}/tests/lit"
config.test_exec_root = f"{config.build_root}/tests/lit"

config.environment["PATH"] = os.pathsep.join(
    [f"{config.build_root}/bin", config.llvm_tools, os.environ["PATH"]]
)
config.environment["XDG_CACHE_HOME"] = f"{config.test_exec_root}/cache"
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# Tests run side by side, so idle threads must not spin.
config.environment["OMP_WAIT_POLICY"] = "passive"
for name in ("CUDA_HOME", "HOME", "OPENBLAS_CORETYPE"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.substitutions += [
    ("%examples", f"{config.source_root}/examples"),
    ("%root", config.source_root),
    ("%build", config.build_root),
    ("%python", sys.executable),
]
if config.sanitized:
    config.available_features.add("sanitized")

# Each file adds the features and substitutions of one optional tool.
for extension in sorted(Path(config.test_source_root, "features").glob("*.py")):
    lit_config.load_config(config, str(extension))
# For a test of which only a part needs the tool: `if %has_torch; then ...; fi`.
for feature in ("torch", "fake_cuda", "jsonschema"):
    config.substitutions.append(
        (f"%has_{feature}", str(feature in config.available_features).lower())
    )
