"""Runs the benchmarks side by side, and prints the tables of docs/performance.md."""

import argparse
import importlib
import logging
import os
import statistics
from pathlib import Path

import growth
import overheads
import pipelines
from chart import chart
from more_workloads import MORE
from tqdm import tqdm
from workloads import WORKLOADS

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
SECTIONS = ["main", "more", "overheads", "growth", "cluster"]


def table(heading, rows):
    for row in [heading, ["---"] * len(heading), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def short(number):
    return f"{number:,.0f}" if number >= 20 else f"{number:.2g}" if number < 1 else f"{number:.1f}"


def compare(workloads, rounds):
    rows, speedups = [], {}
    for name in tqdm(workloads, desc="Pipelines", leave=False):
        seconds, peak = pipelines.measure(*workloads[name], rounds)
        baseline = seconds.pop("tf.data")
        speedups[name] = ratios = {who: baseline / taken for who, taken in seconds.items()}
        others = ", ".join(f"{who} {short(ratios[who])}×" for who in list(ratios)[1:])
        times = short(baseline * 1e3), short(seconds["minitf"] * 1e3)
        rows.append([name, *times, f"{short(ratios['minitf'])}×", short(peak / 1e6), others])
    means = [
        f"{short(statistics.geometric_mean(each[who] for each in speedups.values()))}×"
        for who in ("minitf", "by hand")
        if all(who in each for each in speedups.values())
    ]
    rows.append(["Geometric mean", "", "", means[0], "", *[f"by hand {x}" for x in means[1:]]])
    heading = ["Workload", "tf.data, ms", "minitf, ms", "Speed-up", "Peak MB", "Others' speed-ups"]
    width = 6 if len(means) > 1 else 5
    table(heading[:width], [row[:width] for row in rows])
    return speedups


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
    parser.add_argument("--chart", type=Path, help="where to write the main workloads' SVG")
    args = parser.parse_args()
    if unknown := set(args.names) - {*SECTIONS, *WORKLOADS, *MORE}:
        parser.error(f"no such workload or section: {', '.join(unknown)}")
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    if chosen := {name: each for name, each in (WORKLOADS | MORE).items() if name in args.names}:
        compare(chosen, args.rounds)
    if "main" in args.names:
        speedups = compare(WORKLOADS, args.rounds)
        if args.chart:
            args.chart.write_text(chart(speedups), "utf-8")
    if "more" in args.names:
        compare(MORE, args.rounds)
    if "overheads" in args.names:
        compare_overheads()
    if "growth" in args.names:
        measure_growth(args.rounds)
    if "cluster" in args.names:
        figures = importlib.import_module("cluster").measure(args.rounds)
        table(["Measure", "Value"], [[name, f"{value:.2f}"] for name, value in figures.items()])


if __name__ == "__main__":
    main()
