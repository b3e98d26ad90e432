"""The real MIGraphX, on its reference target."""

import textwrap

from tests.support import CHECKOUT, run
from tests.tensorrt.harness import python_with_rocm


def python(*arguments, **variables):
    environment = {"ROCM_COMPAT_MIGRAPHX_TARGET": "ref", **variables}
    return run(*python_with_rocm(), *arguments, cwd=CHECKOUT, env=environment)


def test_every_test_of_the_adapter_passes():
    python("-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/tensorrt/adapter")


def test_compiled_programs_are_kept_on_disk(tmp_path):
    program = """
        import pathlib, sys
        from tests.tensorrt.harness import *

        def negate(x):
            build = Build()
            build.mark(build.network.add_unary(*build.add_inputs(x), trt.UnaryOperation.NEG))
            assert_close(build.run(x), -x)
            assert "ref target, through its C library" in build.log.text(trt.ILogger.INFO)
            return {f: f.stat().st_ino for f in pathlib.Path(sys.argv[1]).iterdir()}

        first = negate(random(2))
        assert len(first) == 1 and negate(random(2)) == first
        next(iter(first)).write_bytes(b"from another release")
        assert negate(random(2)).keys() == first.keys()
        assert len(negate(random(3))) == 2
    """
    python("-c", textwrap.dedent(program), tmp_path, ROCM_COMPAT_CACHE_DIR=str(tmp_path))
