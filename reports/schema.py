"""The JSON Schema of results.json. `python -m reports.schema > docs/results.schema.json` publishes it."""

import json
from typing import Any

import msgspec

from reports.merging import Merged
from reports.results import SCHEMA, Run


def json_schema() -> dict[str, Any]:
    (single, merged), definitions = msgspec.json.schema_components([Run, Merged])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "trtconform results.json",
        "type": "object",
        "required": ["schema", "environment", "results"],
        "properties": {"schema": {"const": SCHEMA}},
        "if": {"required": ["runs"]},
        "then": merged,
        "else": single,
        "$defs": definitions,
    }


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
