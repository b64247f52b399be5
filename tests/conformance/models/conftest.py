import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """For each format, the folder of its models."""
    folders = {suffix: tmp_path_factory.mktemp(suffix) for suffix in ("json", "pdmodel")}
    script = Path(__file__).with_name("saved_models.py")
    exports = [
        subprocess.Popen(
            [sys.executable, script],
            cwd=folder,
            env=os.environ | {"FLAGS_enable_pir_api": str(suffix == "json")},
        )
        for suffix, folder in folders.items()
    ]
    assert [each.wait() for each in exports] == [0, 0]
    return folders
