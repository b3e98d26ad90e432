"""A made-up machine: a folder for its root, scripts for its programs, and a bare interpreter."""

import json
import shlex
import shutil
from pathlib import Path

from rocm_migrate.doctor import examine
from rocm_migrate.doctor.machine import Machine

FIXTURES = Path(__file__).parents[2] / "fixtures"
RX_7900_XTX = (FIXTURES / "cases/rocminfo/rx7900xtx.txt").read_text()
MI300X_PAIR = (FIXTURES / "cases/rocminfo/mi300x-pair.txt").read_text()
HIPINFO_780M = (FIXTURES / "doctor/hipinfo-780m.txt").read_text()
HIPINFO_6650_XT = (FIXTURES / "doctor/hipinfo-rx6650xt.txt").read_text()
HIP_ERROR_100 = (
    'checkHipErrors() HIP API error = 0100 "no ROCm-capable device is detected" '
    "from file <hipInfo.cpp>, line 192."
)
SLEEP = shutil.which("sleep")


class Findings:
    def __init__(self, report):
        self.report = report
        self.checks = {check.id: check for check in report.checks}
        self.failed = [check.id for check in report.failures]
        self.targets = [gpu.gfx for gpu in report.gpus]
        self.install = "\n".join(report.install)
        assert all(check.fix for check in report.failures)

    def __getitem__(self, check_id):
        return self.checks[check_id]

    def fix(self, check_id):
        return "\n".join(self[check_id].fix)


class Bench:
    def __init__(self, root, python):
        self.root, self.python = root, python
        self.env = {"PATH": str(root / "bin")}

    def file(self, path, text=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def script(self, name, body):
        file = self.file(f"bin/{name}", f"#!/bin/sh\n{body}\n")
        file.chmod(0o755)
        return file

    def program(self, name, stdout="", stderr="", status=0):
        prints = f"printf %s {shlex.quote(stdout)}; printf %s {shlex.quote(stderr)} >&2"
        return self.script(name, f"{prints}; exit {status}")

    def amdgpu(self, *target_versions):
        self.file("sys/module/amdgpu/initstate", "live\n")
        self.file("dev/kfd")
        self.file("dev/dri/renderD128")
        for node, version in enumerate([0, *target_versions], start=8):
            properties = f"simd_count {96 if version else 0}\ngfx_target_version {version}\n"
            self.file(f"sys/class/kfd/kfd/topology/nodes/{node}/properties", properties)

    def adapters(self, *names):
        rows = [
            {"Name": name, "DriverVersion": "32.0.1", "PNPDeviceID": "PCI\\VEN_1002&DEV_15BF"}
            for name in names
        ]
        self.program("powershell", json.dumps(rows[0] if len(rows) == 1 else rows))

    def torch(self, **settings):
        self.env["PYTHONPATH"] = f"{FIXTURES / 'doctor/fake_torch'}:{self.root / 'site'}"
        self.env["FAKE_TORCH"] = json.dumps(settings)

    def rocm_torch(self, name="AMD Radeon RX 7900 XTX", gfx="gfx1100", **changes):
        build = {"version": "2.15.0+rocm10.2.0", "hip": "7.17.26434", "targets": [gfx]}
        self.torch(**{**build, "devices": [(name, gfx)], **changes})

    def module(self, name, source):
        self.env.setdefault("PYTHONPATH", str(self.root / "site"))
        self.file(f"site/{name}.py", source)

    def machine(self, system="linux", kind=Machine):
        return kind(system, self.env, self.root, "linux")

    def examine(self, system="linux", limit=60, kind=Machine):
        return Findings(examine.examine(self.machine(system, kind), self.python, limit))
