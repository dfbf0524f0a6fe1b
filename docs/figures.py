#!/usr/bin/env python3
"""Fills the docs' tables and draws their chart from docs/results.jsonl.

A table takes its figures from the comment above it, which has an entry for each column:

    <!-- figures: - | sweep-dense-{} us | peer_us | peer_us/us -->

An entry is a field, or a quotient of fields and numbers. A case in front of it holds for the
columns that follow too, and {} there stands for the row's first cell; until one is named, the case
is that cell. "-" leaves a column as it was written.

The paragraph under <!-- origin --> says which run the figures are from.
"""

import argparse
import json
import re
import sys
from pathlib import Path

Result = dict[str, float | str]
Results = dict[str, Result]

# What the results file does not say of itself. The fields are those of its lines.
ORIGIN = """\
The figures are from one run on an {gpu}, in a virtual machine with PCIe 5,
{cores} shared Xeon cores, {gstreamer}, NPP 13.0 and OpenCV 4.6.
"""

DOCS = Path(__file__).resolve().parent
TABLE = re.compile(r"(<!-- figures: (.*) -->\n\n?\|.*\n\|.*\n)((?:\|.*\n)+)")
ORIGIN_PARAGRAPH = re.compile(r"(?<=<!-- origin -->\n)(?:.+\n)+")
# Each case of the chart, with its label and its peer.
CHARTED = {
    "bayer-malvar": ("Demosaic, 4K", "NPP"),
    "convolve-3": ("3x3 kernel, 4K", "NPP"),
    "convolve-9": ("9x9 kernel, 4K", "NPP"),
    "convolve-31": ("31x31 kernel, 4K", "NPP"),
    "cascade-haar": ("Haar faces, 1080p", "OpenCV, OpenCL"),
}


def written(value: float | str) -> str:
    """Three significant digits, and no fewer than the whole part has."""
    if isinstance(value, str):
        return value
    if value >= 99.95 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 9.995 else f"{value:.2f}"


def figure(result: Result, entry: str) -> str:
    """Empty where the case lacks a field, such as a peer."""
    terms = [float(term) if term.isdigit() else result.get(term) for term in entry.split("/")]
    match terms:
        case [float() | int() as above, float() | int() as below]:
            return written(above / below)
        case [float() | int() | str() as value]:
            return written(value)
    return ""


def filled_row(row: str, entries: list[str], results: Results) -> str:
    cells = [cell.strip() for cell in row[1:-1].split("|")]
    key = cells[0].strip("`")
    case = key
    for column, entry in enumerate(entries):
        if entry == "-":
            continue
        *pattern, fields = entry.split()
        if pattern:
            case = pattern[0].format(key)
        cells[column] = figure(results.get(case, {}), fields)
    if not any(cell for cell, entry in zip(cells, entries, strict=True) if entry != "-"):
        sys.exit(f"results.jsonl has nothing for this row: {row}")
    return "| " + " | ".join(cells) + " |\n"


def filled_page(text: str, results: Results) -> str:
    def filled_table(table: re.Match[str]) -> str:
        entries = [entry.strip() for entry in table[2].split("|")]
        return table[1] + "".join(
            filled_row(row, entries, results) for row in table[3].splitlines()
        )

    origin = ORIGIN.format_map(results["bayer-malvar"])
    return ORIGIN_PARAGRAPH.sub(origin, TABLE.sub(filled_table, text))


def draw_chart(results: Results) -> None:
    import matplotlib  # Only here, so that --check works without it.
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cudacam"})
    chart = Figure(figsize=(8, 3.6), layout="constrained")
    axes = chart.subplots()
    for row, (case, (_, peer)) in enumerate(CHARTED.items()):
        for field, name, shift, color in (
            ("us", "cudacam", -0.2, "#2e7d32"),
            ("peer_us", peer, 0.2, "#b0b0b0"),
        ):
            time = float(results[case][field])
            bar = axes.barh(row + shift, time, height=0.38, color=color)
            axes.bar_label(bar, [f"{written(time)}  {name}"], padding=4, fontsize=9)
    axes.set_yticks(range(len(CHARTED)), [label for label, _ in CHARTED.values()])
    axes.invert_yaxis()
    card = results["bayer-malvar"]["gpu"]
    axes.set(xscale="log", xlim=(5, 2e6), xlabel=f"Microseconds a frame, on a log scale ({card})")
    axes.spines[["top", "right"]].set_visible(False)
    chart.savefig(DOCS / "images/speed.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--check", action="store_true", help="fail if a table is out of date")
    check = parser.parse_args().check
    lines = (DOCS / "results.jsonl").read_text(encoding="utf-8").splitlines()
    results: Results = {result["case"]: result for result in map(json.loads, lines)}
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]:
        text = page.read_text(encoding="utf-8")
        if (filled := filled_page(text, results)) == text:
            continue
        if check:
            sys.exit(f"{page.name} differs from results.jsonl; run docs/figures.py")
        page.write_text(filled, encoding="utf-8")
    if not check:
        draw_chart(results)


if __name__ == "__main__":
    main()
