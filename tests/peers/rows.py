"""The times of one case, and the table that they make."""

import statistics
from dataclasses import dataclass, field

from usual_cases import SPEED_SET
from writing import as_code, milliseconds

PEERS = {
    "eager": "PyTorch eager",
    "script": "TorchScript",
    "compile": "torch.compile",
    "graph": "CUDA graph",
    "compile-graph": "torch.compile as a CUDA graph",
    "onnx": "ONNX Runtime",
    "openvino": "OpenVINO",
}
CHANNELS_LAST = "-nhwc"


def peer_of(variant):
    return variant.removesuffix(CHANNELS_LAST)


def title_of(side):
    layout = ", channels-last" if side.endswith(CHANNELS_LAST) else ""
    return PEERS.get(peer_of(side), side) + layout


@dataclass
class Row:
    name: str
    # For benchc and each variant that ran, the median seconds of each round.
    seconds: dict = field(default_factory=dict)
    # Why the others did not.
    notes: dict = field(default_factory=dict)
    failed: bool = False
    # What benchc reported in its last round.
    result: dict = field(default_factory=dict)

    def ratios(self, variant):
        pairs = zip(self.seconds[variant], self.seconds["benchc"], strict=True)
        return [theirs / ours for theirs, ours in pairs]

    def ratio(self, variant):
        return statistics.median(self.ratios(variant))

    def fastest(self, peers=PEERS):
        """The best variant of these peers, or None."""
        variants = (variant for variant in self.seconds if peer_of(variant) in peers)
        return min(variants, key=self.ratio, default=None)

    def time(self, side):
        return milliseconds(statistics.median(self.seconds[side]))

    def ratio_with_range(self, variant):
        low, high = min(self.ratios(variant)), max(self.ratios(variant))
        return f"{self.ratio(variant):.2f}x ({low:.2f}-{high:.2f})"


def row_cells(row, peers):
    if row.failed:
        return [row.name, "failed", *[""] * (len(peers) + 1)]
    cells = [row.name, row.time("benchc")]
    for peer in peers:
        if variant := row.fastest([peer]):
            layout = "" if variant == peer else " NHWC"
            cells.append(f"{row.time(variant)}{layout}, {row.ratio_with_range(variant)}")
        else:
            cells.append("n/a")
    fastest = row.fastest()
    return [*cells, f"**{row.ratio(fastest):.2f}x**" if fastest else "n/a"]


def print_means(title, rows):
    over_fastest = [row.ratio(best) for row in rows if (best := row.fastest())]
    over_eager = [row.ratio(best) for row in rows if (best := row.fastest(["eager"]))]
    if not over_fastest:
        return
    eager = f", {statistics.geometric_mean(over_eager):.2f}x PyTorch eager" if over_eager else ""
    print(
        f"- {title} ({len(over_fastest)} measured): geometric mean"
        f" {statistics.geometric_mean(over_fastest):.2f}x the fastest peer{eager};"
        f" lowest {min(over_fastest):.2f}x."
    )


def print_summary(rows):
    print("\nEach peer: ms, then its time over benchc's (median, and range over the rounds).")
    print("NHWC marks a peer that was faster with its weights channels-last.\n")
    measured = [row for row in rows if not row.failed]
    speed_set = {name for name, _, _ in SPEED_SET}
    print_means("Speed set", [row for row in measured if row.name in speed_set])
    print_means("All cases", measured)
    for row in rows:
        for side, note in row.notes.items():
            print(f"- {row.name}, {title_of(side)}: {as_code(note)}")
