"""The built site holds together, loads nothing from other hosts, and can be searched."""

import functools
import http.server
import os
import queue
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from public import METHODS, public_names

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync"""
# Reports the first result that is a section, and not a whole page.
DRIVER = """<iframe src="index.html?q=QUERY" width="1280" height="720"></iframe><script>
const timer = setInterval(() => {
  const link = frames[0].document.querySelector('.md-search-result__link[href*="#"]');
  if (link) {
    clearInterval(timer);
    fetch("/", { method: "POST", body: link.hash });
  }
}, 100);
</script>"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    return folder


@functools.cache
def anchors(page):
    return set(re.findall(r' id="([^"]+)"', page.read_text("utf-8")))


def test_every_public_name_has_an_entry(site):
    entries = set().union(*map(anchors, site.glob("reference/*.html")))
    names = {f"{space}.{name}" for space, values in public_names().items() for name in values}
    missing = {*names, *METHODS} - entries
    inherited = {name for name in missing if f"tf.data.Dataset.{name.split('.')[-1]}" in entries}
    assert missing == inherited and all("Dataset." in name for name in inherited)


def test_source_links_lead_to_lines_and_nothing_is_loaded_from_elsewhere(site):
    count = 0
    for page in site.rglob("*.html"):
        text = page.read_text("utf-8")
        assert not re.search(r'<(script|link|img|iframe)\b[^>]*="(https?:)?//', text), page
        for path, line in re.findall(r'<a href="([^"#]+\.py\.html)#?([^"]*)"', text):
            assert (line or "line-1") in anchors((page.parent / path).resolve()), (page, path)
            count += 1
    assert count > 1000


@pytest.mark.parametrize(
    ("query", "entry"),
    [
        ("padded_batch", "tf.data.Dataset.padded_batch"),
        ("shuffle", "tf.data.Dataset.shuffle"),
        ("tf.matmul", "tf.matmul"),
    ],
)
def test_search_finds_the_entry(site, tmp_path, query, entry):
    reports = queue.Queue()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_POST(self):
            reports.put(self.rfile.read(int(self.headers["Content-Length"])).decode())

    (site / "driver.html").write_text(DRIVER.replace("QUERY", query), "utf-8")
    handler = functools.partial(Handler, directory=site)
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/driver.html"
        command = ["chromium", *FLAGS.split(), *as_root, f"--user-data-dir={tmp_path}", url]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            try:
                found = reports.get(timeout=60)
            finally:
                browser.terminate()
                server.shutdown()
    assert found == f"#{entry}"
