"""What a page holds. It is also run in a browser, under tests/peers."""

import html
import json
import re

import pytest
from hypothesis import given

import minitf as tf
from minitf import testing
from minitf._src.core.savable import CLASSES
from minitf._src.explore import flow, lengths, recording

D = tf.data.Dataset


def shown(subject, *args):
    return data_of(tf.explore.page(subject, None, *args))


def data_of(page):
    data = json.loads(re.search(r"const data = (.*);\n", page.html)[1])
    return data | {each["name"]: each for each in data["passes"]}


def lit(data, name, step):
    """The source lines that a step of a pass lights."""
    lines = re.findall(r"</span>(.*)</button>", data["source"])
    return [html.unescape(lines[n]).strip() for n in data[name]["ops"][step["op"]]["lines"]]


def texts(run):
    return "\n".join(step["text"] for step in run["steps"])


def collatz(n):
    count = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    return count


def test_each_step_lights_an_op_that_works_and_its_line_and_the_result_is_stated():
    data = shown(collatz, 6)
    assert (data["title"], data["Traced"]["outcome"]) == ("collatz(6)", "returns 8")
    assert data["Vectorised"]["outcome"] == "returns [8, 8]"
    assert "ag__.while_stmt" in data["AutoGraph"]["views"][0]["html"]
    assert not re.search("Const|Placeholder|captured", texts(data["Traced"]))
    for each in data["passes"]:
        assert all(lit(data, each["name"], step) for step in each["steps"])
    halving = next(step for step in data["Traced"]["steps"] if "FloorDiv" in step["text"])
    assert halving["text"] == "FloorDiv(n=6, 2) → 3"
    assert lit(data, "Traced", halving) == ["n = n // 2 if n % 2 == 0 else 3 * n + 1"]


def test_outer_values_go_by_their_names():
    weight, offset = tf.Variable(2), tf.constant(7)

    def scaled(x):
        limit = x * 10
        return tf.minimum(x * weight + offset, limit) if x > 0 else x

    steps = texts(shown(scaled, 1)["Traced"])
    for part in ("ReadVariableOp(weight)", "offset=7", "limit=10"):
        assert part in steps
    page = tf.explore.page(D.from_tensors(1).map(lambda x: x + offset))
    assert "AddV2(x=1, offset=7)" in texts(data_of(page)["Traced"])


def test_the_op_that_fails_is_the_last_step():
    def divide(x):
        for i in tf.range(3):
            x += 6 // (1 - i)
        return x

    data = shown(divide, 1)
    last = data["Traced"]["steps"][-1]
    assert last["fails"] and last["text"].startswith("FloorDiv(6, 0) raises InvalidArgumentError")
    assert lit(data, "Traced", last) == ["x += 6 // (1 - i)"]


def test_plain_numbers_that_would_leave_only_a_constant_become_tensors():
    data = shown(tf.function(collatz), 6)
    assert "(n=6), which leaves only a constant" in data["hint"]
    assert "While" in texts(data["Traced"])
    data = shown(tf.function(lambda n: len("ab"[:n])), 1)
    assert "Pass tensors" in data["hint"] and data["Traced"]["outcome"] == "returns 1"


def test_simplifying_says_what_it_changed():
    data = shown(lambda x: (x + 1) * (x + 1), 2)
    assert data["Simplified"]["summary"] == "5 → 3 ops"
    assert data["Simplified"]["notes"][0] == "Removed 1 Const, 1 AddV2."


def test_a_long_run_is_cut_with_a_notice_and_an_endless_one_is_stopped(monkeypatch):
    monkeypatch.setattr(recording, "MOST_STEPS", 20)
    monkeypatch.setattr(recording, "MOST_CALLS", 100)
    monkeypatch.setattr(flow, "MOST_WORK", 3000)
    run = shown(collatz, 6)["Traced"]
    assert (len(run["steps"]), run["outcome"]) == (20, "returns 8")
    assert "cut" in run["notice"]
    for data in shown(collatz, 0), shown(D.counter().filter(lambda x: x < 0)):
        assert "stopped" in data["Traced"]["outcome"] and "cut" in data["Traced"]["notice"]
        assert not data["Native"]["steps"]


def test_effects_happen_once_and_in_full(monkeypatch):
    monkeypatch.setattr(recording, "MOST_STEPS", 5)
    monkeypatch.setattr(recording, "MOST_CALLS", 5)
    total = tf.Variable(0)

    def bump(n):
        for _ in tf.range(n):
            total.assign_add(1)

    assert "repeat its effects" in shown(bump, 30)["Simplified"]["notes"][-1]
    assert int(total) == 30
    shown(D.range(3).map(lambda x: total.assign_add(1)))
    assert int(total) == 33


def test_elements_flow_through_every_stage():
    ds = D.range(1000).map(lambda x: x + (tf.constant(1, tf.int64) - 1))
    ds = ds.filter(lambda x: x % 4 != 0)
    ds = ds.shuffle(100, seed=1)
    data = shown(ds.batch(32))
    first_element = int(next(iter(ds)))
    for name in ("Traced", "Vectorised"):
        steps = [step for step in data[name]["steps"] if "stages" in step]
        assert len({step["op"] for step in steps}) == 5
        assert all(lit(data, name, step) for step in steps)
        _, _, kept, shuffled, _ = ({k: v for s in steps for k, v in s["stages"].items()}).values()
        assert {int(x) % 4 for x in kept["dropped"]["items"]} == {0}
        assert shuffled["buffer"]["count"] == 99
        first = next(step for step in steps if "Shuffle" in step["text"])
        assert lit(data, name, first) == ["ds = ds.shuffle(100, seed=1)"]
        assert steps[-1]["output"][0].startswith(f"[{first_element},")
    assert data["Simplified"]["notes"][0].startswith("simplify_function, on MapDataset. Inline")
    assert "at most 1000</b>: only running the predicate" in data["Traced"]["views"][0]["html"]


def test_a_stage_that_a_rewrite_makes_lights_the_lines_of_those_it_replaces():
    ds = D.range(3)
    ds = ds.map(lambda x: x + 1)
    ds = ds.map(lambda x: x * 2)
    data = shown(ds)
    assert lit(data, "Simplified", data["Simplified"]["steps"][-1]) == [
        "ds = ds.map(lambda x: x + 1)",
        "ds = ds.map(lambda x: x * 2)",
    ]


def test_an_op_that_a_rewrite_makes_up_lights_its_stage_s_line():
    ds = D.range(3).flat_map(lambda x: D.range(x))
    data = shown(ds)
    assert "flatten_nesting" in str(data["Simplified"]["notes"])
    lines = {tuple(lit(data, "Simplified", step)) for step in data["Simplified"]["steps"]}
    assert lines == {("ds = D.range(3).flat_map(lambda x: D.range(x))",)}


@testing.seeded(5)
@given(testing.datasets())
def test_every_pass_gives_the_same_elements(ds):
    runs = [each["steps"] for each in shown(ds)["passes"] if each["steps"]]
    outputs = [[step["output"] for step in run if "output" in step][-1] for run in runs]
    assert all(each == outputs[0] for each in outputs)


def test_each_rule_for_a_length_is_some_stage_s():
    assert all("infer_bounds" in vars(CLASSES[name]) for name in lengths.RULES)


def test_native_code_is_shown_unless_it_is_off(monkeypatch):
    pytest.importorskip("llvmlite")
    monkeypatch.delenv("MINITF_NATIVE", raising=False)
    native = shown(collatz, 6)["Native"]
    assert (native["summary"], native["outcome"]) == ("1 region", "returns 8")
    assert "define" in native["views"][-1]["html"]
    monkeypatch.setenv("MINITF_NATIVE", "never")
    assert shown(collatz, 6)["Native"]["summary"] == "not run"


def test_data_and_source_stay_text_in_the_file_and_in_a_notebook(tmp_path):
    ds = D.from_tensor_slices(["</script><i>", "$x"]).map(lambda s: tf.add(s, "<i>"))
    page = tf.explore.page(ds, tmp_path / "p.html")
    assert (tmp_path / "p.html").read_text("utf-8") == page.html
    assert page.html.count("</script>") == 1
    data = data_of(page)
    markup = [data["source"], *(view["html"] for each in data["passes"] for view in each["views"])]
    assert "<i>" not in "".join(markup)
    assert html.unescape(re.search('srcdoc="([^"<]*)"', page._repr_html_())[1]) == page.html


def test_a_page_shows_rows_of_different_lengths():
    assert "[[], [5], [5, 6]]" in texts(
        shown(D.range(3).map(lambda x: tf.range(x) + 5))["Vectorised"]
    )
