import json
from types import SimpleNamespace

import pytest

from rocm_migrate.engine import registry


@pytest.fixture
def sample_rules(monkeypatch):
    pack = SimpleNamespace(module="tests.reports.sample_rules")
    monkeypatch.setattr(registry, "entry_points", lambda group: [pack])
    registry.all_rules.cache_clear()
    yield
    registry.all_rules.cache_clear()


@pytest.fixture
def mixed(project, sample_rules):
    """A project with every kind of finding, a notebook and a file that cannot be parsed."""
    cells = [
        {"cell_type": "markdown", "source": ["# Title"]},
        {"cell_type": "code", "source": ['name = "é"\n', 'print("é"); block()\n', "after = 1"]},
    ]
    return project.write(
        {
            "a_good.py": "fine()\ntidy()\n",
            "model.py": "import os\nswap()\nx = block()\nrisk()\nlast = 1\n",
            "demo.ipynb": json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode(),
            "broken.py": "block(((\n",
        }
    )
