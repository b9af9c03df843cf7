"""The parts of a page as HTML. All text from the user's program is escaped here."""

import ast
import linecache
import os
from collections.abc import Iterable, Mapping
from html import escape
from types import CodeType

from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.optimizer.explain import shown_arguments
from minitf._src.explore.diagrams import as_id, stage_keys
from minitf._src.explore.lengths import length_rule
from minitf._src.functions.autograph import source
from minitf._src.functions.autograph.rewriting import for_reading
from minitf._src.graph.node import Origin

_NEIGHBOURS = 2


def numbered_lines(origins: Iterable[Origin], codes: Iterable[CodeType]) -> dict[Origin, int]:
    """A number for each line to show: those of the functions, and those near the origins."""
    steps = range(-_NEIGHBOURS, _NEIGHBOURS + 1)
    lines = {Origin(file, line + step) for file, line in set(origins) for step in steps}
    for code in codes:
        last = max(line or 0 for _, _, line in code.co_lines())
        lines |= {Origin(code.co_filename, line) for line in range(code.co_firstlineno, last + 1)}
    found = sorted(origin for origin in lines if linecache.getline(*origin))
    return {origin: number for number, origin in enumerate(found)}


def source_view(lines: Mapping[Origin, int]) -> str:
    rows, previous = [], Origin("", 0)
    for origin, number in lines.items():
        if previous.file != origin.file:
            rows.append(f"<h3>{escape(os.path.basename(origin.file))}</h3>")
        elif previous.line != origin.line - 1:
            rows.append("<hr>")
        text, previous = escape(linecache.getline(*origin).rstrip()), origin
        rows.append(f'<button data-line="{number}"><span>{origin.line}</span>{text}</button>')
    return "\n".join(rows) or "<h3>The source is not available.</h3>"


def converted_lines(code: CodeType) -> list[tuple[str, Origin]]:
    """AutoGraph's Python for a function, each line with the one that it came from."""
    if (definition := source.find(code)) is None:
        return []
    tree = for_reading(definition)
    text = ast.unparse(tree)
    # Parsed again, the same statements come in the same order, with their places in the text.
    old, new = (
        [node for node in ast.walk(each) if isinstance(node, ast.stmt)]
        for each in (tree, ast.parse(text))
    )
    came_from = {ours.lineno: theirs.lineno for theirs, ours in zip(old, new, strict=False)}
    return [
        (line, Origin(code.co_filename, came_from.get(number, definition.lineno)))
        for number, line in enumerate(text.splitlines(), 1)
        if line
    ]


def code_view(lines: Iterable[str], keys: Iterable[str] = ()) -> str:
    """Lines of code. One that has a key can be lit, as an op can."""
    marks = (f' data-op="{as_id(key)}"' for key in keys)
    rows = (f"<div{next(marks, '')}>{escape(line)}</div>" for line in lines)
    return f'<div class="code">{"".join(rows)}</div>'


def stages_view(dataset: DatasetOp) -> str:
    """A card for each stage, with places for the script to show elements in."""
    keys, cards = stage_keys(dataset), []
    numbers = {stage: number for number, stage in enumerate(keys, 1)}
    for stage, key in keys.items():
        reads = [numbers[each] for each in stage.inputs]
        is_plain = reads in ([], [numbers[stage] - 1])
        settings = [*([] if is_plain else (f"#{n}" for n in reads)), *shown_arguments(stage)]
        specs = ", ".join(spec.brief for spec in stage.specs)
        readers = [f"#{numbers[each]}" for each in keys if stage in each.inputs]
        is_next = readers in ([], [f"#{numbers[stage] + 1}"])
        cards.append(
            f'<div class="stage" data-op="{as_id(key)}"><div class="card">'
            f"<div><b>#{numbers[stage]} {escape(stage.type)}</b> "
            f"<code>({escape(', '.join(settings))}) &rarr; {escape(specs)}</code></div>"
            f"<div><b>Cardinality {stage.bounds}</b>: {escape(length_rule(stage))}</div>"
            '<div class="buffer"></div><div class="dropped"></div></div>'
            f'<div class="pipe"><span>&darr;{"" if is_next else " to " + ", ".join(readers)}</span>'
            '<span class="made"></span><span class="chunk"></span></div></div>'
        )
    return f'<div class="stages">{"".join(cards)}<div class="card output"></div></div>'
