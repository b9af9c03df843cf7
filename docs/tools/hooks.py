"""What MkDocs adds to the written pages: the front page, the reference, and the source."""

import html
import keyword
import posixpath
import re
from typing import ClassVar

import pygments
from mkdocs.structure.files import File
from pointers import POINTER, ROOT, line_of, source_url, target
from public import public_names, tensorflow_names
from pygments.formatters import HtmlFormatter
from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Keyword, String, Text

STYLE = """body { margin: 1em; font-family: sans-serif } pre .linenos { margin-right: 1em }
span[id^=line-] { display: block; scroll-margin-top: 3em } span:target { background: #ffc }
"""
# A search puts `Dataset`'s methods ahead of the raw ops and older names for the same.
BOOSTS = {
    "reference/tf.data.md": 1.3,
    "reference/tf.data.experimental.md": 0.4,
    "reference/tf.raw_ops.md": 0.2,
}
pointed_to = set()  # Files outside `src/` have a page only if something points to them.


class QuickLexer(RegexLexer):
    """Comments, strings and keywords. Pygments's own Python lexer would double the build's time."""

    tokens: ClassVar = {
        "root": [
            (r"#.*", Comment),
            (r'''(?s:""".*?""")|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*\'''', String),
            (words(keyword.kwlist, suffix=r"\b"), Keyword),
            (r"""\w+|[^\w#"']+|.""", Text),
        ]
    }


def on_config(config):
    pages = [{space: f"reference/{space}.md"} for space in public_names()]
    config.nav.append({"Reference": ["supported.md", *pages]})


def on_files(files, config):
    readme = (ROOT / "README.md").read_text("utf-8")
    pages = {"index.md": readme.replace("](docs/", "]("), "supported.md": supported_page()}
    for space in public_names():
        pages[f"reference/{space}.md"] = f"# {space}\n\n::: {space}\n"
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files


def supported_page():
    rows = (
        f"| `{space}` | {', '.join(f'[`{name}`][{space}.{name}]' for name in names)} |"
        for space, names in tensorflow_names().items()
    )
    head = "# TensorFlow's names\n\nAny other name raises an error that says it is missing.\n"
    return "\n".join([head, "| Namespace | Names |", "|---|---|", *rows])


def on_page_markdown(markdown, page, **_):
    """Pointers, and links to Python files, lead to the files' pages."""
    here = page.file.src_uri
    if here == "supported.md":  # It holds every name, so every search would find it.
        page.meta["search"] = {"exclude": True}
    elif here in BOOSTS:
        page.meta["search"] = {"boost": BOOSTS[here]}

    def link(found):
        file = (ROOT / "docs" / here).parent.joinpath(found["path"]).resolve()
        return anchor(found["text"], file, here)

    parts = re.split(r"(?ms)(^```.*?^```)", markdown)
    for index in range(0, len(parts), 2):  # The others are code.
        text = POINTER.sub(lambda found: linked(found, here), parts[index])
        parts[index] = re.sub(r"\[(?P<text>[^\]]+)\]\((?P<path>[^):]+\.py)\)", link, text)
    return "".join(parts)


def linked(pointer, here):
    """The pointer's text, with its path as a link from that page."""
    file = target(pointer["path"])
    if file is None or file.is_dir():
        return pointer[0]
    line = pointer["name"] and line_of(pointer["name"], file)
    before = pointer[0].removesuffix(f"`{pointer['path']}`")
    return before + anchor(f"`{pointer['path']}`", file, here, line)


def anchor(text, file, here, line=None):
    pointed_to.add(file)
    url = posixpath.relpath(source_url(file), posixpath.dirname(here) or ".")
    return f'<a href="{url}{f"#line-{line}" if line else ""}">{text}</a>'


def on_post_build(config):
    site = ROOT / config.site_dir
    formatter = HtmlFormatter(linenos="inline", linespans="line")
    for file in {*(ROOT / "src").rglob("*.py"), *pointed_to}:
        page = site / source_url(file)
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(source_page(file, formatter), "utf-8")
    (site / "source/style.css").write_text(STYLE + formatter.get_style_defs(), "utf-8")


def source_page(file, formatter):
    here, title = source_url(file), html.escape(file.relative_to(ROOT).as_posix())
    code = pygments.highlight(file.read_text("utf-8"), QuickLexer(stripnl=False), formatter)
    up = "../" * here.count("/")
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<link rel="stylesheet" href="{up}source/style.css">
<p><a href="{up}index.html">minitf</a> / {title}</p>
{POINTER.sub(lambda found: linked(found, here), code)}"""
