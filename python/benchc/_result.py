"""What a command found."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from benchc._program import Error, call

Row = dict[str, Any]


def flatten(record: Mapping[str, Any], prefix: str = "") -> Row:
    """`{"seconds": {"median": 1}}` gives `seconds.median`. Lists of records are left out."""
    row: Row = {}
    for key, value in record.items():
        if isinstance(value, dict):
            row.update(flatten(value, f"{prefix}{key}."))
        elif not (isinstance(value, list) and any(isinstance(item, dict) for item in value)):
            row[prefix + key] = value
    return row


def with_identity(case: Row, row: Row) -> Row:
    """A param that has the name of another column is called `params.NAME`."""
    params = {
        f"params.{name}" if name in row or name == "bench" else name: value
        for name, value in case["params"].items()
    }
    return {"bench": case["bench"], **params, **row}


def data_frame(rows: list[Row]) -> Any:
    import pandas

    return pandas.DataFrame(rows)


class Result:
    """`data` is the whole JSON result, and `cases` is its list of cases."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.data: Row = json.loads(text)
        self.cases: list[Row] = self.data["cases"]

    @property
    def interrupted(self) -> bool:
        return bool(self.data["interrupted"])

    def to_pandas(self) -> Any:
        """A row for each case, or for each case and card of an estimate."""
        rows = []
        for case in self.cases:
            hidden = ("params", "samples", "steps", "distribution", "burn_in")
            row = flatten({key: value for key, value in case.items() if key not in hidden})
            row["devices"] = "+".join(case["devices"])
            row["warnings"] = " ".join(warning["kind"] for warning in case["warnings"])
            rows += [with_identity(case, row | card) for card in case.get("estimates", [{}])]
        return data_frame(rows)

    def steps(self) -> Any:
        """A row for each step. It has a time if the run had `profile=True`."""
        return data_frame(
            [with_identity(case, flatten(step)) for case in self.cases for step in case["steps"]]
        )

    def render(self, form: str = "table") -> str:
        """The report in any form that `--format` takes."""
        return call(["report", "-", f"--format={form}"], self._text, rewrites=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves it in the format of the file's extension. Only `.json` can be loaded again."""
        call(["report", "-", f"--out={os.fspath(path)}"], self._text, rewrites=True)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        """The page, with its styles confined to itself."""
        page = re.search("<style>(.*?)</style>.*?<body>(.*)</body>", self.render("html"), re.DOTALL)
        if page is None:
            raise Error("the program's page has no body")
        style = re.sub(r":root|\bbody\b", "&", page[1])
        return f'<div class="benchc"><style>.benchc {{ {style} }}</style>{page[2]}</div>'
