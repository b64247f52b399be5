"""Paddle's CPU build cannot make an op that it has no kernel for, though it loads a model that holds one."""

from collections.abc import Mapping, Sequence
from typing import Any

from conformance.cases.case import EngineSpec
from conformance.ops import records


def fusion_of(spec: EngineSpec) -> dict[str, Any]:
    """The keywords of `fuse`, or nothing for an op that its call makes."""
    record = records().get(spec.op)
    if not (record and record.fused_results):
        return {}
    name, slots = next(iter(record.paddle3.items()))
    return {"name": name, "slots": slots.split(), "attrs": spec.full_attrs, "results": record.fused_results}


def fuse(
    path: str, name: str, slots: Sequence[str], attrs: Mapping[str, Any], results: Sequence[str]
) -> None:
    """Put one op in the place of all those of a saved model, as a fusion pass would. Scripts hold a copy."""
    import json
    from pathlib import Path

    def tagged(value: Any) -> dict[str, Any]:
        if isinstance(value, list | tuple):
            return {"#": "0.a_array", "D": list(map(tagged, value))}
        return {"#": "0.a_" + {bool: "bool", int: "i32", float: "f32", str: "str"}[type(value)], "D": value}

    file = Path(f"{path}.json")
    model = json.loads(file.read_bytes())
    block = model["program"]["regions"][0]["blocks"][0]
    parameters, feeds, (fetch,) = (
        [op for op in block["ops"] if op["#"] == kind] for kind in ("p", "1.data", "1.fetch")
    )
    ids = {op["A"][-1]: op["O"]["%"] for op in parameters}
    ids |= {each["AT"]["D"]: op["O"][0]["%"] for op in feeds for each in op["A"] if each["N"] == "name"}
    fetched = fetch["O"][0]
    types = {"tensor": fetched["TT"], "list": {"#": "0.t_vec", "D": []}}
    fused = {
        "#": f"1.{name}",
        "A": [{"N": key, "AT": tagged(value)} for key, value in attrs.items()],
        "I": [{"%": ids.get(slot, 0)} for slot in slots],  # 0 is an operand that is not given.
        "O": [{"%": number, "TT": types[kind]} for number, kind in enumerate(results, fetched["%"] + 1)],
        "OA": [],
    }
    fetch["I"] = [{"%": fetched["%"] + 1}]
    block["ops"] = [*parameters, *feeds, fused, fetch]
    file.write_text(json.dumps(model), encoding="utf-8")
