import datetime
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from rocm_migrate import facts
from rocm_migrate.facts import wheels


@pytest.mark.parametrize(
    "name", sorted(path.stem for path in Path(facts.__file__).parent.glob("*.toml"))
)
def test_every_table_has_its_date_and_sources(name):
    table = facts.load_table(name)
    assert isinstance(table["as_of"], datetime.date)
    assert table["sources"]


@pytest.mark.parametrize(
    ("pins", "best"),
    [
        ({"torch": "==2.1.0+cu118"}, "torch==2.1.0+rocm5.6"),
        ({"torch": "==2.6"}, "torch==2.6.0+rocm6.2.4"),
        ({"torch": "~=2.4.0"}, "torch==2.4.1+rocm6.1"),
        ({"torch": ">=2", "torchvision": "==0.15.2"}, "torch==2.0.1+rocm5.4.2"),
        ({"torch": "==2.10.0"}, "torch[device-all]==2.10.0+rocm7.14.1"),
        ({"torch": ""}, "torch[device-all]==2.15.0+rocm10.2.0"),
    ],
)
def test_the_best_build_keeps_the_pin_on_the_newest_rocm(pins, best):
    assert wheels.builds_matching(pins)[0].requirement("torch") == best


@pytest.mark.parametrize(
    "pins",
    [
        {"torch": "==1.4.0"},
        {"torch": "==2.16.0"},
        {"torch": "=2"},
        {"torch": "==2.1.0", "torchvision": "==0.20.0"},
    ],
)
def test_no_build_is_invented(pins):
    assert wheels.builds_matching(pins) == []


def test_every_pin_parses_and_no_index_is_frozen():
    for build in wheels.torch_builds():
        assert not wheels.is_frozen_index(build.index_url)
        for package in build.versions:
            requirement = Requirement(build.requirement(package, ["gfx1100", "gfx90a"]))
            assert str(requirement.specifier).endswith(f"+rocm{build.rocm}")


def test_frozen_indexes_and_placeholders_are_recognised():
    assert wheels.is_frozen_index("-i https://rocm.nightlies.amd.com/v2/gfx110X-all/")
    assert wheels.is_frozen_index("https://d2awnip2yjpvqn.cloudfront.net/v2/gfx110X-dgpu/")
    assert wheels.is_placeholder("AMD_Torch.Device-gfx1100")
    assert not wheels.is_placeholder("torch-migraphx")
