"""One op from cold, with caches, and after an edit to its converter that changes its fp16 engines.

python -m benchmarks.edit [--backend NAME] [--op OP]
"""

import argparse
import os

from benchmarks import whole_runs

CONVERTER = """
from conformance import built_in_converter, converter

@converter({op!r})
def mine(ctx, inputs, attrs):
    outputs = built_in_converter({op!r})(ctx, inputs, attrs)
    for name, tensor in outputs.items():
        if tensor.dtype == ctx.trt.float16:
            outputs[name] = ctx.network.add_identity(tensor).get_output(0)
    return outputs
"""
PYTEST = ("pytest", "-q", "conformance/suite.py")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="")
    parser.add_argument("--op", default="pad3d")
    parser.add_argument("--tactic-sources")
    given = parser.parse_args()
    options = [f"--backend={given.backend}", "-k", given.op]
    options += [f"--tactic-sources={given.tactic_sources}"] if given.tactic_sources else []
    with whole_runs.empty_caches() as folder:

        def step(label, *more, **how):
            entries, cpu = len(list(folder.rglob("*.entry"))), sum(os.times()[2:4])
            run, seconds = whole_runs.harness(*options, *more, **how)
            entries, cpu = len(list(folder.rglob("*.entry"))) - entries, sum(os.times()[2:4]) - cpu
            verdict = "as expected" if run.as_expected else "NOT as expected"
            print(
                f"{label:<28}{seconds:6.1f} s,{cpu:6.1f} s of CPU,{entries:4} new in the cache, {verdict}",
                flush=True,
            )

        step("cold")
        step("cached")
        step("cached, pytest on the suite", start=PYTEST)
        (folder / "mine.py").write_text(CONVERTER.format(op=given.op))
        step("edited", f"--converters={folder / 'mine.py'}")
        step("cached, pytest on all tests", start=PYTEST[:2])


if __name__ == "__main__":
    main()
