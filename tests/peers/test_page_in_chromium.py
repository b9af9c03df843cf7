"""The page works in a real browser, on a laptop's screen and on a phone's."""

import html
import json
import os
import re
import subprocess

import pytest

import minitf as tf

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --dump-dom"""
# The page goes in a frame, since a window cannot be as narrow as a phone.
DRIVER = """<meta charset="utf-8"><title></title><script>
function drive(frame) {
  const page = frame.contentDocument, seen = [];
  const all = (selector) => [...page.querySelectorAll(selector)];
  const text = (selector) => all(selector).map((each) => each.textContent).join("|");
  const box = (selector) => all(selector)[0]?.getBoundingClientRect();
  const overlap = (a, b) =>
    a && a.bottom > b.top && a.top < b.bottom && a.right > b.left && a.left < b.right;
  const note = () => seen.push({
    step: Number(text("#count").split(" ")[1]),
    values: text("#values"),
    op: text("g.current text:first-of-type"),
    line: text("#source .current"),
    chosen: text("#canvas .chosen"),
    canvas: text("#canvas"),
    isInView: overlap(box("#canvas .current"), box("#viewport")),
    textHeight: Math.min(...all("svg text").map((each) => each.getBoundingClientRect().height)),
    button: [box("#next").x, box("#next").y],
    spills: page.documentElement.scrollWidth > frame.width || box("footer").bottom > frame.height,
    injected: all("img").length,
  });
  const click = (selector, within = "") => {
    all(selector).find((each) => each.textContent.includes(within)).click();
    note();
  };
  const press = (key) => { page.dispatchEvent(new KeyboardEvent("keydown", { key })); note(); };
  const slide = (value) => {
    Object.assign(all("#slider")[0], { value }).dispatchEvent(new Event("input"));
    note();
  };
  note();
  ACTIONS;
  document.title = JSON.stringify(seen);
}
</script>"""


@pytest.fixture(params=[1280, 390])
def browse(request, tmp_path):
    """Gives what is on the screen at first, and after each action."""

    def run(page, actions):
        frame = f'width="{request.param}" height="720" srcdoc="{html.escape(page.html)}"'
        path = tmp_path / "run.html"
        text = f'{DRIVER.replace("ACTIONS", actions)}<iframe onload="drive(this)" {frame}></iframe>'
        path.write_text(text, "utf-8")
        as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        profile = f"--user-data-dir={tmp_path / 'profile'}"
        command = ["chromium", *FLAGS.split(), *as_root, profile, path.as_uri()]
        dom = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL, timeout=100)
        seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
        assert not any(each["spills"] or each["injected"] for each in seen)
        assert all(each["button"] == seen[0]["button"] for each in seen)
        return seen

    return run


def shout(text):
    louder = text + "<img src=x>"
    return tf.strings.upper(louder)


def collatz(n):
    count = 0
    while n != 1:
        if n % 2 == 0:
            n = n // 2
        else:
            n = 3 * n + 1
        count += 1
    return count


def test_buttons_and_keys_step_and_text_stays_text(browse):
    page = tf.explore.page(shout, None, "</script><img src=y>")
    seen = browse(
        page,
        """click("#next"); press("ArrowRight"); click("#back"); press("ArrowLeft"); press("End");
        click("#passes button", "AutoGraph")""",
    )
    assert [each["step"] for each in seen[:-1]] == [1, 2, 2, 1, 1, 2]
    assert "louder = text +" in seen[0]["line"]
    assert "</script><img src=y><img src=x>" in seen[0]["values"]
    assert seen[1]["op"] == "StringUpper"
    assert "<img src=x>" in seen[-1]["canvas"]


def test_every_step_of_a_loop_lights_a_legible_op_and_its_line(browse):
    seen = browse(
        tf.explore.page(collatz, None, 3),
        """while (!all("#next")[0].disabled) click("#next");
        slide(1); click("#over"); click("#larger")""",
    )
    assert all(each["op"] and each["line"] and each["isInView"] for each in seen)
    assert min(each["textHeight"] for each in seen) >= 11
    last, begun, over, zoomed = seen[-4:]
    assert "returns 7" in last["values"]
    assert (begun["op"], begun["step"], over["step"]) == ("While", 2, last["step"])
    assert zoomed["textHeight"] > over["textHeight"]


def test_a_line_lights_its_ops_in_every_pass(browse):
    seen = browse(
        tf.explore.page(collatz, None, 3),
        """click("[data-line]", "n // 2");
        for (const name of ["AutoGraph", "Simplified", "Vectorised", "Native"]) {
          click("#passes button", name);
        }""",
    )
    wanted = ["FloorDiv", "n = n // 2", "FloorDiv", "FloorDiv", "Region"]
    assert all(part in each["chosen"] for part, each in zip(wanted, seen[1:], strict=True))


def test_a_pipeline_shows_its_buffer_its_drops_and_its_output(browse):
    ds = tf.data.Dataset.range(1000).map(lambda x: x * 3).filter(lambda x: x % 2 == 1)
    seen = browse(
        tf.explore.page(ds.shuffle(100).batch(32)),
        """click("#next"); slide(0); for (let i = 0; i < 5; i++) click("#over"); press("End")""",
    )
    assert seen[1]["op"] == "Mul"
    assert all(each["line"] and each["isInView"] for each in seen)
    assert seen[-2]["values"] == "FilterDataset makes a chunk of 1: [3]"
    assert "Dropped 1, lately: 0" in seen[-2]["canvas"]
    assert "Buffer holds 1: 3" in seen[-2]["canvas"]
    assert "Buffer holds 99" in seen[-1]["canvas"]
    assert "Output so far: [" in seen[-1]["canvas"]
