import pytest

from rocm_migrate.hipify.catalog import flags
from tests.support import require_tool, run

TABLE = {
    "-O3 -g -DX=1 -Iinc -std=c++17 -m64": "-O3 -g -DX=1 -Iinc -std=c++17 -m64",
    "-gencode arch=compute_80,code=sm_80 -arch=sm_70 -arch sm_60 --generate-code=arch=x -O2": "-O2",
    "-std c++17": "-std=c++17",
    "--std=c++14": "-std=c++14",
    "-Xcompiler -Wall,-fPIC": "-Wall -fPIC",
    "--compiler-options '-fPIC' -Xcompiler=-Wextra": "-fPIC -Wextra",
    "-Xcompiler -Ofast": "-Ofast -Xarch_device -fno-fast-math",
    "--use_fast_math -use_fast_math --expt-relaxed-constexpr --extended-lambda": "",
    "--fmad=false -ftz=true -prec-div=false": "-ffp-contract=off -fgpu-flush-denormals-to-zero",
    "--fmad=true -rdc=false": "",
    "-rdc=true": "-fgpu-rdc",
    "-dc": "-fgpu-rdc -c",
    "-lineinfo -G": "-gline-tables-only -g -O0",
    "--default-stream per-thread": "-fgpu-default-stream=per-thread",
    "-Xptxas -v --ptxas-options=-O3 -Xcudafe --x --threads 4 -t=0 -ccbin g++ -maxrregcount 32": "",
    "-Werror all-warnings --Werror=cross-execution-space-call": "",
    "-Xcompiler -Wall,-Werror,-mfpmath=sse": "-Wall",
    "-Werror -O1": "-Werror -O1",
    "-x cu --define-macro A,B": "-x hip -DA -DB",
    "-Xlinker -rpath,/x -Xlinker --as-needed": "-Wl,-rpath,/x -Xlinker --as-needed",
    "-L/usr/local/cuda-12/lib64 -lcuda -lcudart -lculibos -lcufft_static -lm": (
        "-lamdhip64 -lhipfft -lm"
    ),
    "-DA=1,B -Ia,b -lcufft,m -l cublas --library=z": "-DA=1 -DB -Ia -Ib -lhipfft -lm -lhipblas -lz",
    "--link -nodlink -ewp -noeh --ftemplate-depth 99": "-fno-exceptions -ftemplate-depth=99",
    "--generate-dependencies-with-compile --dependency-output d": "-MD -MF d",
    "-I /usr/local/cuda/include -Icuda/include": "-Icuda/include",
}


def translated(text, **reading):
    words = text.split()
    return " ".join(flags.swapped(words, flags.swaps(words, flags.Reading(**reading))))


@pytest.mark.parametrize(("nvcc", "hipcc"), TABLE.items())
def test_translates(nvcc, hipcc):
    assert translated(nvcc) == hipcc
    assert translated(hipcc) == hipcc


def test_hipcc_accepts_every_translation(tmp_path):
    (tmp_path / "empty.cu").write_text("")
    words = " ".join(TABLE.values()).replace("-Werror", "").split()
    hipcc = require_tool("hipcc")
    result = run(hipcc, "--offload-arch=gfx942", *words, "-###", "empty.cu", cwd=tmp_path)
    assert "error:" not in result.stderr and "warning: unknown" not in result.stderr


def test_flags_of_other_programs_count_only_on_their_way_to_nvcc():
    text = "-G Ninja -arch x86_64 -t 4 --threads 2 -x c --std=c99"
    assert translated(text, for_nvcc=False) == text
    assert translated("-arch sm_80 -lineinfo", for_nvcc=False) == "-gline-tables-only"


def test_thrust_raises_an_old_standard():
    assert translated("-std=c++11 -std=c++20", needs_cpp17=True) == "-std=c++17 -std=c++20"
