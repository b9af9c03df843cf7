"""The speed-ups as an SVG, on a logarithmic axis."""

import math

LEFT, WIDTH, ROW, TOP, DECADES = 140, 520, 22, 46, 1.3
COLOURS = {"minitf": "#3a72b8", "interpreted": "#c08a1e"}


def chart(speedups):
    """`speedups[workload][who]` is a ratio to tf.data."""

    def at(ratio):
        return LEFT + WIDTH * (math.log10(ratio) + 0.4) / (DECADES + 0.4)

    def text(x, y, words, anchor="middle", fill="#1f2933"):
        return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{fill}">{words}</text>'

    bottom = TOP + ROW * len(speedups)
    parts = [text(LEFT, 20, "Production pipelines, times tf.data:", "start")]
    parts.append(text(LEFT + 245, 20, "■ minitf", "start", COLOURS["minitf"]))
    parts.append(text(LEFT + 320, 20, "● without native code", "start", COLOURS["interpreted"]))
    for ratio in (0.5, 1, 2, 5, 10, 20):
        parts.append(f'<path d="M{at(ratio):.0f} {TOP - 12}V{bottom}" stroke="#d9dee4"/>')
        parts.append(text(at(ratio), bottom + 16, f"{ratio:,}×", fill="#616e7c"))
    ranked = sorted(speedups.items(), key=lambda item: -item[1]["minitf"])
    for row, (name, ratios) in enumerate(ranked):
        y = TOP + row * ROW
        parts += [
            text(LEFT - 8, y + 5, name, "end"),
            f'<path d="M{at(1):.0f} {y}H{at(ratios["minitf"]):.0f}" stroke="{COLOURS["minitf"]}" '
            'stroke-width="12"/>',
            f'<circle cx="{at(ratios["interpreted"]):.0f}" cy="{y}" r="4" '
            f'fill="{COLOURS["interpreted"]}"/>',
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 40}" '
        f'height="{bottom + 28}" font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
