"""The page works in a real browser."""

import html
import json
import os
import re
import subprocess

import minitf as tf

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --dump-dom"""
DRIVER = """<script>
const seen = [];
const note = () => seen.push({
  count: document.getElementById("count").textContent,
  values: document.getElementById("values").textContent,
  op: document.querySelector("g.current text")?.textContent,
  pane: document.querySelector("g.current")?.closest("section").id,
  line: document.querySelector("div.current")?.textContent,
  injected: document.querySelectorAll("img").length,
});
const press = (key) => { document.dispatchEvent(new KeyboardEvent("keydown", { key })); note(); };
const click = (id) => { document.getElementById(id).click(); note(); };
note(); click("next"); press("ArrowRight"); press("ArrowLeft");
click("back"); press("ArrowLeft"); press("End");
document.title = JSON.stringify(seen);
</script>"""


def shout(text):
    louder = text + "<img src=x>"
    return tf.strings.upper(louder)


def test_buttons_and_keys_light_each_op_and_its_line(tmp_path):
    path = tmp_path / "run.html"
    tf.explore.page(shout, path, "</script><img src=y>")
    path.write_text(path.read_text("utf-8") + DRIVER, "utf-8")
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *FLAGS.split(),
        *as_root,
        f"--user-data-dir={tmp_path / 'profile'}",
        path.as_uri(),
    ]
    dom = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL, timeout=100)
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))

    assert [int(each["count"].split()[1]) for each in seen] == [1, 2, 3, 2, 1, 1, 8]
    assert "louder = text +" in seen[2]["line"]
    assert "</script><img src=y><img src=x>" in seen[2]["values"]
    assert (seen[2]["pane"], seen[-1]["pane"], seen[-1]["op"]) == (
        "traced",
        "optimised",
        "StringUpper",
    )
    assert {each["injected"] for each in seen} == {0}
