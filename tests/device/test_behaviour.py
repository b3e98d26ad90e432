"""Ported programs are run, on the CPU and with a pretended GPU."""

import pytest

from tests.support import FIXTURES, Sandbox

PRETEND_GPU = "import torch\ntorch.cuda.is_available = lambda: True\n"


@pytest.mark.parametrize("case", sorted(p.name for p in (FIXTURES / "cases/device").glob("*.py")))
def test_case_prints_ok(project, case):
    project.copy(f"cases/device/{case}").apply()
    result = project.python(case)
    assert result.stdout == "OK\n"
    assert result.stderr.count("no GPU found") == 1


def test_the_tool_cannot_be_imported_where_results_run(project):
    assert "No module named" in project.python("-c", "import rocm_migrate", check=False).stderr


CPU_PROGRAM = """
    import io
    import torch
    from torch import nn
    from batches import Batch, Net, Pinned, Tracked

    def move(thing, *args):
        return thing.cuda(*args)

    assert move(Batch(torch.ones(1))).moved and move(Net()).moved
    assert move(torch.ones(2), 0, True).sum() == 2
    assert isinstance(move(Tracked()), Tracked)

    saved = io.BytesIO()
    torch.save(torch.ones(2), saved)
    saved.seek(0)
    assert torch.load(saved, map_location=lambda s, at: s.cuda(0)).sum() == 2

    def restore(s, where):
        return s.cuda(0)

    saved.seek(0)
    assert torch.load(saved, restore).sum() == 2

    def pick():
        return "cuda"

    class Runner:
        def run(self, x, device):
            return x.to(device)

    devices = [f"cuda:{i}" for i in range(2)]
    y = Runner().run(torch.ones(1, device=0).to(0).to(pick()).to(devices[1]), "cuda")
    y.record_stream(torch.cuda.current_stream())

    torch.cuda.set_device(0)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()), torch.cuda.nvtx.range("a"):
        x = torch.ones(2).pin_memory().to(torch.cuda.current_device())
    end.record()
    torch.cuda.current_stream().synchronize()
    torch.cuda.reset_peak_memory_stats()
    assert start.elapsed_time(end) > 0 and torch.cuda.current_stream().cuda_stream == 0
    assert x.type("torch.cuda.LongTensor").dtype == torch.int64
    assert x.to("cuda:1").device == (lambda device=torch.device("cuda:1"): device)()

    class Layer(nn.Module):
        def forward(self, x):
            return x.cuda() + torch.ones(2, device="cuda:0")

    assert torch.jit.script(Layer())(x).sum() == 4
    assert torch.jit.script(Pinned())(x).sum() == 2
    assert torch.fx.symbolic_trace(Layer())(x).sum() == 4
    print("OK")
"""
OWN_CLASSES = """
    import torch

    class Batch:
        def __init__(self, x):
            self.x = x
        def cuda(self):
            self.x, self.moved = self.x.cuda(), True
            return self

    class Net(torch.nn.Module):
        def cuda(self, device=None):
            self.moved = True
            return super().cuda(device)

    class Pinned(torch.nn.Module):
        def forward(self, x):
            torch.cuda.synchronize()
            return x.pin_memory()

    class Tracked(torch.nn.Module):
        def to(self, where):
            raise AssertionError("cuda() never called this")
"""


def test_every_helper_on_the_cpu(project):
    project.write({"main.py": CPU_PROGRAM, "batches.py": OWN_CLASSES}).apply()
    assert project.python("main.py").stdout == "OK\n"


def test_torch_compile_takes_the_selector_in_one_graph(project):
    program = """
        import torch

        @torch.compile(fullgraph=True, backend="eager")
        def double(x):
            return x.cuda(0) + torch.ones(2, device="cuda")

        print(double(torch.ones(2)).tolist())
    """
    project.write({"main.py": program}).apply()
    assert project.python("main.py").stdout == "[2.0, 2.0]\n"


RECORDS_REQUESTS = """
    import torch

    def record(x, device=None, non_blocking=False):
        device = torch.device("cuda", device) if isinstance(device, int) else device or "cuda"
        print(torch.device(device), non_blocking)
        return x

    torch.Tensor.cuda = torch.Tensor.to = record
    for name in ("synchronize", "set_device", "Event", "current_stream"):
        setattr(torch.cuda, name, lambda *args, name=name, **kwargs: print(name, args, kwargs))
"""
GPU_PROGRAM = """
    import torch

    x, rank = torch.ones(1), 3
    x.cuda(), x.cuda(None), x.cuda(rank, True), x.cuda(non_blocking=True), x.cuda(*[2])
    x.cuda(torch.device("cuda:2")), x.to("cuda"), x.to(f"cuda:{rank}"), x.to("cuda:" + "1")
    DEVICE = "cuda:%d" % rank
    kind = torch.cuda.HalfTensor
    print(repr(DEVICE), repr(torch.device("cuda")), repr(torch.device("cuda", 1)), kind)
    torch.cuda.set_device(rank), torch.cuda.synchronize(), torch.cuda.Event(enable_timing=True)
"""


def test_a_gpu_gets_the_same_requests_as_before(project):
    project.write({"main.py": GPU_PROGRAM, "gpu.py": PRETEND_GPU})
    spy = Sandbox(project.root.parent / "spy").write({"spy.py": RECORDS_REQUESTS})
    command = ["-c", "import gpu, spy, main"]
    before = project.python(*command, path=[spy.root])
    project.apply()
    after = project.python(*command, path=[spy.root])
    assert "rocm_compat.device" in project.read("main.py")
    assert after.stdout == before.stdout and "cuda:3 True" in after.stdout
    assert "no GPU" not in after.stderr


def test_torchscript_keeps_a_gpu_user_on_the_gpu(project):
    program = """
        import torch

        @torch.jit.script
        def where(index: int):
            return torch.device("cuda"), torch.device("cuda", index), torch.device("cuda:1")

        print(*where(2))
    """
    project.write({"main.py": program, "gpu.py": PRETEND_GPU}).apply()
    assert project.read("main.py").count("rocm_compat.device(") == 3
    assert project.python("-c", "import gpu, main").stdout == "cuda cuda:2 cuda:1\n"


def test_the_selector_probes_late_and_obeys_the_environment(project):
    program = """
        import os, sys
        import rocm_compat
        assert "torch" not in sys.modules
        import torch

        seen = []
        def available():
            seen.append(os.environ.get("PYTORCH_NVML_BASED_CUDA_CHECK"))
            return True
        torch.cuda.is_available = available
        select = rocm_compat.device
        assert seen == []
        assert str(select()) == str(select()) == "cuda" and seen == ["1"]
        assert "PYTORCH_NVML_BASED_CUDA_CHECK" not in os.environ

        def choose(forced):
            os.environ["ROCM_COMPAT_DEVICE"] = forced
            try:
                return str(select(1))
            except (RuntimeError, ValueError) as error:
                return str(error)

        assert [choose(name) for name in ("cpu", "cuda", "mps")] == ["cpu", "cuda:1", "mps"]
        assert "not a ROCm build" in choose("rocm") and "cpu, cuda, rocm or mps" in choose("gpu")
        torch.version.hip = "7.2"
        assert choose("rocm") == "cuda:1"
        torch.cuda.is_available = lambda: False
        assert "sees no GPU" in choose("rocm")
        print("OK")
    """
    project.write({"use.py": "import torch\nx.cuda()\n"}).apply()
    project.write({"main.py": program})
    assert project.python("main.py").stdout == "OK\n"


def test_a_class_with_its_own_to_is_still_moved_as_cuda_moved_it(project):
    program = """
        import torch

        class Base(torch.nn.Linear):
            pass

        class Encoder(Base):
            def to(self, where):
                super().to(where)

        print(Encoder(1, 1).cuda().in_features)
    """
    project.write({"main.py": program}).apply()
    assert project.python("main.py").stdout == "1\n"
