"""Runs the benchmarks side by side, and prints the tables of docs/performance.md."""

import argparse
import importlib
import logging
import os
import statistics
from pathlib import Path

import fresh_process
import growth
import overheads
import pipelines
from chart import chart
from more_workloads import MORE
from production import FURTHER, PRODUCTION
from tqdm import tqdm
from workloads import WORKLOADS

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
GROUPS = {"production": PRODUCTION, "further": FURTHER, "small": WORKLOADS, "more": MORE}
EVERY_WORKLOAD = {name: each for group in GROUPS.values() for name, each in group.items()}
SECTIONS = [*GROUPS, "fresh", "overheads", "growth", "cluster", "sources"]


def table(heading, rows):
    for row in [heading, ["---"] * len(heading), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def short(number):
    return f"{number:,.0f}" if number >= 20 else f"{number:.2g}" if number < 1 else f"{number:.1f}"


def compare(workloads, rounds):
    rows, speedups = [], {}
    for name in tqdm(workloads, desc="Pipelines", leave=False):
        seconds = pipelines.measure(*workloads[name], rounds)
        baseline = seconds.pop("tf.data")
        speedups[name] = {who: baseline / taken for who, taken in seconds.items()}
        rows.append(
            [name, short(baseline * 1e3), short(seconds["minitf"] * 1e3), *cells(speedups[name])]
        )
    everyone = [who for who in speedups[name] if all(who in each for each in speedups.values())]
    means = {who: statistics.geometric_mean(x[who] for x in speedups.values()) for who in everyone}
    rows.append(["Geometric mean", "", "", *cells(means)])
    heading = ["Workload", "tf.data, ms", "minitf, ms", "Speed-up", "Without `native`", "Others"]
    width = 6 if any(row[-1] for row in rows) else 5
    table(heading[:width], [row[:width] for row in rows])
    return speedups


def cells(ratios):
    shown = {who: f"{short(ratio)}×" for who, ratio in ratios.items()}
    ours = shown.pop("minitf"), shown.pop("interpreted")
    return *ours, ", ".join(f"{who} {ratio}" for who, ratio in shown.items())


def compare_fresh_processes():
    rows = []
    for name in tqdm(PRODUCTION, desc="Fresh processes", leave=False):
        each = [fresh_process.measure(library, name) for library in pipelines.LIBRARIES.values()]
        rows.append([name, *(f"{x[0]:.2f}" for x in each), *(short(x[1] / 1e6) for x in each)])
    table(
        ["Workload", "First epoch: tf.data, s", "minitf, s", "Growth: tf.data, MB", "minitf, MB"],
        rows,
    )


def compare_overheads():
    libraries, rows = list(map(importlib.import_module, pipelines.LIBRARIES.values())), []
    for measure in tqdm(overheads.MEASURES, desc="Overheads", leave=False):
        theirs, ours = map(measure, libraries)
        rows.append(
            [measure.__name__, short(theirs * 1e3), short(ours * 1e3), f"{short(theirs / ours)}×"]
        )
    table(["Measure", "TensorFlow, ms", "minitf, ms", "Speed-up"], rows)


def measure_growth(rounds):
    rows = []
    for build, size in tqdm(growth.SIZES.items(), desc="Growth", leave=False):
        epochs = [lambda n=n, build=build: build(n).as_numpy_iterator() for n in (size, 10 * size)]
        small, large = (min(pipelines.epoch_seconds(e) for _ in range(2 * rounds)) for e in epochs)
        before, after = map(pipelines.peak_bytes, epochs)
        rows.append(
            [build.__name__, f"{size:,}", f"{large / small:.1f}×", f"{after / before:.1f}×"]
        )
    table(["Ten times the", "From", "Time", "Peak memory"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=SECTIONS, help=f"workloads, or of {SECTIONS}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="where to write the production workloads' SVG")
    args = parser.parse_args()
    if unknown := set(args.names) - {*SECTIONS, *EVERY_WORKLOAD}:
        parser.error(f"no such workload or section: {', '.join(unknown)}")
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    if chosen := {name: each for name, each in EVERY_WORKLOAD.items() if name in args.names}:
        compare(chosen, args.rounds)
    for name in (name for name in GROUPS if name in args.names):
        speedups = compare(GROUPS[name], args.rounds)
        if args.chart and name == "production":
            args.chart.write_text(chart(speedups), "utf-8")
    if "fresh" in args.names:
        compare_fresh_processes()
    if "overheads" in args.names:
        compare_overheads()
    if "growth" in args.names:
        measure_growth(args.rounds)
    for section in ("cluster", "sources"):
        if section in args.names:
            figures = importlib.import_module(section).measure(args.rounds)
            rows = [[name, f"{x:,.{0 if x >= 1000 else 2}f}"] for name, x in figures.items()]
            table(["Measure", "Value"], rows)


if __name__ == "__main__":
    main()
