"""What each device rule makes of one snippet. `R` stands for `rocm_compat`."""

import re

import pytest

HEAD = "import torch\n"

REWRITTEN = [
    ("x.cuda()", "x.to(R.device())"),
    ("x.cuda(1)", "x.to(R.device(1))"),
    ("x.cuda(device=gpu)", "x.to(device=R.device(gpu))"),
    ("x.cuda(0, True)", "x.to(R.device(0), non_blocking=True)"),
    ("x.cuda(0, (a or b))", "R.to_device(x, 0, (a or b))"),
    ("x.cuda(memory_format=f)", "x.to(R.device(), memory_format=f)"),
    ("x.cuda(async=True)", "x.to(R.device(), non_blocking=True)"),
    ("x.cuda(0, async=True)", "x.to(R.device(0), non_blocking=True)"),
    ("x.copy_(y, async=True)", "x.copy_(y, non_blocking=True)"),
    ("x.cuda(*a, **k)", "R.to_device(x, *a, **k)"),
    ("(a + b).cuda(*a).cuda(*b)", "R.to_device(R.to_device((a + b), *a), *b)"),
    ("f(a.cuda()).cuda()", "f(a.to(R.device())).to(R.device())"),
    ("(x.cuda  # (a)\n  ( ))", "(x.to  # (a)\n  (R.device() ))"),
    ("x.cuda(\n  non_blocking=True,\n)", "x.to(\n  R.device(),\n  non_blocking=True,\n)"),
    ("f'{x.cuda()}'", "f'{x.to(R.device())}'"),
    ("def f(a=x.cuda()): pass", "def f(a=x.to(R.device())): pass"),
    ("torch.Tensor.cuda(x)", "torch.Tensor.to(x, R.device())"),
    ("torch.Tensor.cuda(x, 1)", "torch.Tensor.to(x, R.device(1))"),
    ("x.cuda(torch.cuda.current_device())", "x.to(R.device(R.current_device()))"),
    (
        "torch.load(f, map_location=lambda s, at: s.cuda(0))",
        "torch.load(f, map_location=lambda s, at: R.to_device(s, 0))",
    ),
    ("if a:\n  pass\nelif b:\n  x.cuda()", "if a:\n  pass\nelif b:\n  x.to(R.device())"),
    ("done = False\nif done: x.cuda()", "done = False\nif done: x.to(R.device())"),
    ("x.to('cuda')", "x.to(R.device())"),
    ("torch.ones(1, device='cuda:1')", "torch.ones(1, device=R.device(1))"),
    ("x.new_ones(1, device='cuda')", "x.new_ones(1, device=R.device())"),
    ("torch.Generator('cuda')", "torch.Generator(R.device())"),
    ("torch.set_default_device('cuda')", "torch.set_default_device(R.device())"),
    ("torch.load(f, 'cuda')", "torch.load(f, R.device())"),
    ("d = torch.device('cuda', i)", "d = R.device(i)"),
    ("d = torch.device(type='cuda', index=i)", "d = R.device(i)"),
    ("d = torch.device(f'cuda:{r}')", "d = R.device(r)"),
    ("x.to('cuda:%d' % r)", "x.to(R.device(r))"),
    ("x.to('cuda:%d' % (r,))", "x.to(R.device(r))"),
    ("x.to('cuda:{}'.format(r + 1))", "x.to(R.device(r + 1))"),
    ("x.to('cuda:' + s)", "x.to(R.device(s))"),
    ("x.to(f'cuda:{torch.cuda.current_device()}')", "x.to(R.device(R.current_device()))"),
    ("DEVICE = 'cuda'", "DEVICE = R.device_name()"),
    ("n, device = 1, 'cuda'", "n, device = 1, R.device_name()"),
    ("where = 'cuda'\nx.to(where)", "where = R.device_name()\nx.to(where)"),
    ("def f(a, device='cuda', b=1): pass", "def f(a, device=R.device_name(), b=1): pass"),
    ("def f(*, a, device='cuda'): pass", "def f(*, a, device=R.device_name()): pass"),
    ("def f(device): pass\nf('cuda')", "def f(device): pass\nf(R.device_name())"),
    ("pipeline(device='cuda')", "pipeline(device=R.device_name())"),
    ("c = {'device': 'cuda'}", "c = {'device': R.device_name()}"),
    ("c['device'] = 'cuda:0'", "c['device'] = R.device_name(0)"),
    ("d = os.environ.get('DEVICE', 'cuda')", "d = os.environ.get('DEVICE', R.device_name())"),
    ("x.to(d or 'cuda')", "x.to(d or R.device_name())"),
    (
        "p.add_argument('--device', default='cuda', choices=['cuda'])",
        "p.add_argument('--device', default=R.device_name(), choices=['cuda'])",
    ),
    (
        "torch.load(f, map_location={'cuda:0': 'cuda:1'})",
        "torch.load(f, map_location={'cuda:0': R.device_name(1)})",
    ),
    ("T = torch.cuda.FloatTensor", "T = R.FloatTensor"),
    ("x.type(torch.cuda.LongTensor)", "x.type(R.LongTensor)"),
    ("x.type('torch.cuda.LongTensor')", "x.type(R.LongTensor)"),
    ("with torch.cuda.device(0): pass", "with R.device_guard(0): pass"),
    ("torch.cuda.nvtx.range_push('a')", "R.nvtx.range_push('a')"),
    ("torch.cuda.current_stream().synchronize()", "R.current_stream().synchronize()"),
    ("x.pin_memory().cuda()", "R.pin_memory(x).to(R.device())"),
    ("import torch as th\nth.cuda.synchronize()", "R.synchronize()"),
    (
        "from torch import cuda as c\nc.set_device(0)",
        "R.set_device(0)",
    ),
    (
        "from torch.cuda import FloatTensor as F\nF(1)",
        "R.FloatTensor(1)",
    ),
    (
        "from torch import device as d\nx = d('cuda')",
        "x = R.device()",
    ),
    ("from torch import *\nx = device('cuda')", "from torch import *\nx = R.device()"),
    (
        "os.environ['CUDA_VISIBLE_DEVICES'] = '1'\ndevice = 'cuda'",
        "os.environ['CUDA_VISIBLE_DEVICES'] = '1'\ndevice = R.device_name()",
    ),
    ("type A[T] = list[T]\nx.cuda()", "type A[T] = list[T]\nx.to(R.device())"),
    ("def f[T](x: T): x.cuda()", "def f[T](x: T): x.to(R.device())"),
    ("class A[T]: y = x.cuda()", "class A[T]: y = x.to(R.device())"),
    ('f"{d["k"].cuda()} !"', 'f"{d["k"].to(R.device())} !"'),
    ('print(x.cuda(async=1), end="")', 'print(x.to(R.device(), non_blocking=1), end="")'),
]

LEFT_ALONE = [
    "args.cuda, hasattr(x, 'cuda')",
    "f'{x.cuda()=}'",
    "list(map(torch.Tensor.cuda, xs))",
    "if torch.cuda.is_available(): x.cuda()",
    "if not torch.cuda.is_available():\n  pass\nelse:\n  x.cuda()",
    "ok = torch.cuda.is_available()\ny = x.cuda() if ok else x",
    "def f(x):\n  if not torch.cuda.is_available():\n    return x\n  return x.cuda()",
    "args.cuda = args.cuda and torch.cuda.is_available()\nif args.cuda: x.cuda()",
    "def ok(): return torch.cuda.device_count() > 0\nif ok(): x.cuda()",
    "on = False\nif torch.cuda.is_available(): on = True\nif on: x.cuda()",
    "if y.is_cuda: x.cuda()",
    "from unittest.mock import Mock\nm = Mock()\nm.cuda()",
    "pipeline('ner', device=0), torch.ones(1).to(d, 1), supported_devices == ['cuda', 'xpu']",
    "assert torch.cuda.device_count() > rank\ntorch.cuda.set_device(rank)",
    "if rank >= torch.cuda.device_count(): raise ValueError\nx.cuda(rank)",
    "device = kind if kind != 'hip' else 'cuda'",
    "device_str = 'device' if is_new else 'cuda'",
    "cpu = torch.device('cpu')\ncuda = torch.device('cuda')",
    "if d.type == 'cuda': torch.cuda.synchronize()",
    "if d != 'cpu': torch.cuda.synchronize()",
    "torch.cuda.is_available() and x.cuda()",
    "@unittest.skipIf(not torch.cuda.is_available(), '')\ndef test(): x.cuda()",
    "pytestmark = pytest.mark.skipif(not torch.cuda.is_available())\ndef test(): x.cuda()",
    "class M(torch.nn.Module):\n  def to(self, d): return self.cuda()",
    "import open3d\ny = open3d.core.Tensor(1)\ny.cuda()",
    "device = 'cuda' if torch.cuda.is_available() else 'cpu'",
    "device = torch.device('cuda' if args.fast else 'cpu')",
    "device = 'cuda'\nif not torch.cuda.is_available():\n  device = 'cpu'",
    "def f(device='cuda'):\n  device = device if torch.cuda.is_available() else 'cpu'",
    "for d in [torch.device('cpu'), torch.device('cuda')]: pass",
    "d.type in ('cuda', 'xpu'), d.startswith('cuda'), {'cuda': 1}, join('/usr', 'cuda')",
    "x.device == torch.device('cuda')",
    "class Kind(Enum):\n  DEVICE = 'cuda'",
    "torch.autocast('cuda'), torch.autocast(device_type='cuda')",
    "torch.amp.GradScaler(device='cuda')",
    "isinstance(x, torch.cuda.FloatTensor), x.type() == 'torch.cuda.FloatTensor'",
    "def f(x: torch.cuda.FloatTensor, e: torch.cuda.Event): pass",
    "torch.cuda.empty_cache(), torch.cuda.manual_seed(1), torch.cuda.mem_get_info()",
    "n = torch.cuda.current_device() + 1",
    "torch.utils.data.DataLoader(d, pin_memory=True)",
    "from torch import cuda\ndef f(cuda): cuda.synchronize()",
    "from numba import cuda\ncuda.synchronize()",
    "@torch.jit.script\ndef f(): torch.cuda.synchronize()",
    "print 'Python 2', x.cuda()",
]

UNSAFE = [
    "if args.cuda: x.cuda()",
    "if not args.no_cuda: x.cuda()",
    "if args.gpu is not None: x.cuda(args.gpu)",
    "try:\n  x.cuda()\nexcept Exception:\n  slow = True",
    "device = torch.device('cuda')\nos.environ['CUDA_VISIBLE_DEVICES'] = '1'",
    "def options(): p.add_argument('--device', default='cuda')\n"
    "def main():\n  options()\n  os.environ['HIP_VISIBLE_DEVICES'] = '1'",
    "device = 'cuda'\nwith torch.autocast(device): pass",
    "def start(): dist.init_process_group('nccl')\ndef f(): x.cuda()\nstart()",
]


def ported(project, code, *flags):
    project.write({"main.py": f"{HEAD}{code}\n".encode()})
    project.apply("--select", "device", *flags)
    text = project.read("main.py").replace("import rocm_compat\n", "").removeprefix(HEAD)
    return re.sub(r"\brocm_compat\b", "R", text).rstrip("\n")


@pytest.mark.parametrize(("before", "after"), REWRITTEN)
def test_rewritten(project, before, after):
    assert ported(project, before) == after


@pytest.mark.parametrize("code", LEFT_ALONE)
def test_left_alone_even_with_unsafe_fixes(project, code):
    assert ported(project, code, "--unsafe-fixes") == code
    assert project.scan()["skipped"] == []


@pytest.mark.parametrize("code", UNSAFE)
def test_rewritten_only_on_request(project, code):
    assert ported(project, code) == code
    assert "R.device" in ported(project, code, "--unsafe-fixes")


def fixes(project, path):
    return [f["fix"] for f in project.findings("--select", "device") if f["path"] == path]


def test_a_file_with_no_torch_in_sight_is_unsafe(project):
    project.write(
        {
            "move.py": "def move(x):\n    return x.cuda()\n",
            "net.py": "import torch\nimport settings\n",
            "run.py": "from net import Net\nNet().cuda()\n",
            "settings.py": "DEVICE = 'cuda'\n",
            "unread_config.py": "device = 'cuda'\n",
        }
    )
    assert fixes(project, "move.py") == fixes(project, "unread_config.py") == ["unsafe"]
    assert fixes(project, "run.py") == fixes(project, "settings.py") == ["safe"]


@pytest.mark.parametrize(("order", "fix"), [(1, "unsafe"), (-1, "safe")])
def test_visible_devices_set_in_another_file(project, order, fix):
    lines = ["import settings\n", "os.environ['CUDA_VISIBLE_DEVICES'] = '1'\n"][::order]
    project.write(
        {"settings.py": "import torch\nDEVICE = 'cuda'\n", "run.py": "import os\n" + "".join(lines)}
    )
    assert fixes(project, "settings.py") == [fix]


def test_the_minimal_profile_mends_only_what_is_broken(project):
    code = "x.cuda(async=True), y.cuda()"
    assert ported(project, code, "--profile", "minimal") == "x.cuda(non_blocking=True), y.cuda()"
    assert not (project.root / "rocm_compat").exists()


def test_what_works_on_rocm_never_blocks(project):
    project.write({"main.py": HEAD + "\n".join(UNSAFE + LEFT_ALONE[:-1])})
    report = project.scan("--select", "device")
    assert (report["verdict"], report["score"]) == ("ready", 100)
    assert report["summary"]["works"] > 40


def test_python_2_blocks_and_is_still_reported(project):
    code = "import torch\nif x <> 0777L:\n\tprint >>f, `x.cuda()`, ur'a'\n        raise A, 'b'\n"
    project.write({"old.py": code.encode()})
    found = [(f["rule"], f["line"], f["category"], f["fix"]) for f in project.findings()]
    assert found == [("python2-file", 1, "manual", None), ("cuda-call", 3, "works", None)]


def test_code_that_is_switched_off_in_a_string_is_reported_and_kept(project):
    code = '''
        """
        x.cuda()
        """
        import torch
        """
        d = torch.device('cuda')
        """
        """
        Prose about x.cuda() is no code.
        """
        template = """
        x.cuda()
        """
    '''
    assert project.write({"a.py": code}).apply() == b""
    assert [(f["line"], f["category"]) for f in project.findings()] == [(6, "works")]


@pytest.mark.parametrize(
    "no_guard",
    [
        "if not torch.cuda.is_available(): logging.error('')",
        "assert torch.cuda.device_count() >= 0",
    ],
)
def test_what_only_looks_like_a_guard(project, no_guard):
    project.write({"a.py": f"import torch\n{no_guard}\nx.cuda()\n"}).apply()
    assert "x.to(rocm_compat.device())" in project.read("a.py")
