"""What both shipped routes do."""

import re
import subprocess
import sys

import pytest

from conformance.routes.faults import of_route, page_of
from conformance.siblings import ROOT
from tests.lines import line, tensor
from tests.reports.report_commands import trtconform

TWICE = line("flip", {"axis": [1, -1]}, tensor([[1.0, 2.0, 3.0]]))
ONCE = line("flip", {"axis": [0]}, tensor([1.0, 2.0, 3.0]))


def name_of(route):
    return route[0].removeprefix("--route=")


def test_each_fault_on_its_page_is_shown_by_its_example(command, route):
    page = (ROOT / page_of(name_of(route))).read_text(encoding="utf-8")
    examples = dict(re.findall(r"^### ([^\n]+).*?such as `(\S+)`", page, re.MULTILINE | re.DOTALL))
    assert examples.keys() == {each.title for each in of_route(name_of(route))}
    done = command(*route, "-k", " or ".join(examples.values()))
    found = {each["id"]: each.get("finding") for each in done.results}
    assert {title: found[case] for title, case in examples.items()} == {title: title for title in examples}
    assert done.status == 0, done.output
    assert re.search(r"As expected: \d+ results, \d+ known to be wrong", done.output)


def test_a_known_fault_fails_a_users_case_and_names_its_page(entry_point, route):
    done = entry_point(*route, f"--cases={entry_point.write('c.jsonl', ONCE + TWICE)}")
    assert (done.status, done.statuses) == (1, ["pass", "fail"]), done.output
    assert page_of(name_of(route)) in done.output
    assert done.run["environment"]["route"] == name_of(route)


def test_a_known_fault_fails_a_model(command, route):
    save = """
import paddle
from paddle.static import InputSpec
def net(x):
    return paddle.nn.functional.adaptive_avg_pool2d(paddle.nn.functional.relu(x), 3)
paddle.jit.save(paddle.jit.to_static(net, input_spec=[InputSpec([1, 2, 8, 8])], full_graph=True), "m/model")
"""
    subprocess.run([sys.executable, command.write("save.py", save)], cwd=command.folder, check=True)
    done = command(*route, "--model=m", "--op=relu", "--op=pool2d")
    assert (done.status, done.statuses) == (1, ["pass", "fail"]), done.output
    assert done.results[1]["finding"] == "Adaptive pooling takes other windows"


def test_what_paddle_cannot_run_or_express_blames_no_converter(command, route):
    invalid = line("flip", {"axis": [4]}, tensor([1.0]))
    legacy = line("relu6", {"threshold": 3.0}, tensor([4.0]))
    done = command(*route, f"--cases={command.write('c.jsonl', invalid + legacy + ONCE)}")
    assert done.statuses == ["unsupported", "unsupported", "pass"], done.output


def test_a_route_is_not_blamed_for_the_sigmoid_of_tensorrt_8_5(command, route):
    done = command(*route, f"--cases={command.write('c.jsonl', line('sigmoid', {}, tensor([-20.0])))}")
    assert (done.status, "TensorRT 8.5" in done.results[0]["wrong_if"]) == (0, True), done.output


def test_the_fuzzer_finds_a_fault(folder, route):
    done = trtconform(
        "fuzz",
        *route,
        "--backend=sim",
        "--op=scale",
        "--seed=1",
        "--seconds=4",
        "--jobs=1",
        "--out",
        folder / "f.jsonl",
    )
    assert done.exit_code == 1, done.output
    assert f"--route {name_of(route)}" in done.output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--route=onnx"], "unknown route 'onnx'"),
        (["--route=paddle3", "--backend=paddle"], "would not run --route"),
        (["--route=paddle3", "--converters=c.py"], "--converters is for --route builtin"),
        (["--route-source=."], "--route-source is for --route paddle3"),
        (["--route=paddle3", "--route-option=a=1"], "--route-option is for --route paddle2onnx"),
        (["--route=paddle3", "--route-source=absent"], "no such file"),
        (["--route=paddle3", "--route-source=."], "holds no paddle/tensorrt/converter.py"),
        (["--route=paddle3"], "pip download --no-deps"),
    ],
)
def test_bad_usage_names_its_cause(command, arguments, cause):
    done = command(*arguments, "--op=relu", "--jobs=1")
    assert (done.status, cause in done.output) == (2, True), done.output
