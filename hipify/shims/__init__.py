"""Small definitions of what CUDA has and HIP lacks. The code of each is in NAME.h here.

This index lists the shims for the language and the runtime. Those for a library are listed in its
row of `catalog/libraries.py`. `docs/cuda-cpp.md` says how to add one.
"""

from collections.abc import Iterable

from rocm_migrate.hipify.catalog.libraries import CUB, CURAND, LIBRARIES, NVTX
from rocm_migrate.hipify.catalog.shim import PREFERRED, Readers, Shim, each


def _plain(name: str, *supplies: str) -> Shim:
    return Shim(name, readers=Readers.ALL, supplies=supplies)


def _host(name: str) -> Shim:
    return Shim(name, readers=Readers.CXX)


def _device(name: str, *supplies: str) -> Shim:
    return Shim(name, supplies=supplies)


def _correction(name: str, *corrects: str) -> Shim:
    return Shim(name, corrects=corrects, uses=(PREFERRED,))


def _ptx(name: str, helpers: str) -> Shim:
    return Shim(f"ptx_{name}", supplies=each("hip_ptx::{}", helpers))


_REDUCTIONS = each("__reduce_{}_sync", "add min max and or xor")
_VOTE = Shim(
    "vote",
    takes_over=each("__{}_sync", "ballot any all"),
    supplies=("__uni_sync", *each("cuda_to_hip::{}", "ballot any all activemask")),
    uses=(PREFERRED,),
)
_CONVERSIONS = _ptx("conversions", "clamp to_integer ftz to_tf32 low high pack")
_FROM_BFLOAT16 = tuple(
    name
    for way in "ndzu"
    for name in each(f"__bfloat162{{}}_r{way}", "int uint short ushort ll ull")
    if name != "__bfloat162int_rz"
)
_ROUNDED = "fadd fsub fmul fdiv fsqrt frcp fmaf dadd dsub dmul ddiv dsqrt drcp fma"
_PACKED = (
    "mins minu maxs maxu absdiffs absdiffu addss addus subss subus cmplts cmpltu cmples cmpleu "
    "cmpgts cmpgtu cmpges cmpgeu add sub cmpeq cmpne"
)
_ATOMIC_BUILTINS = (
    *each("__nv_atomic_{}", "load store exchange compare_exchange thread_fence"),
    *each("__nv_atomic_{}_n", "load store exchange compare_exchange"),
    *each("__nv_atomic_{}", "add sub and or xor min max"),
    *each("__nv_atomic_fetch_{}", "add sub and or xor min max"),
    *each("__NV_ATOMIC_{}", "RELAXED CONSUME ACQUIRE RELEASE ACQ_REL SEQ_CST"),
    *each("__NV_THREAD_SCOPE_{}", "THREAD BLOCK CLUSTER DEVICE SYSTEM"),
)
_INTEGERS = "short ushort int uint ll ull"
_COMPARISONS = "eq ne lt le gt ge equ neu ltu leu gtu geu"
_HALF_HELPERS = Shim("half_helpers", uses=(PREFERRED,))
_HALVES = (
    Shim(
        "half_conversions",
        corrects=(
            *(name for way in "nduz" for name in each(f"__half2{{}}_r{way}", _INTEGERS)),
            *(name for way in "duz" for name in each(f"__{{}}2half_r{way}", _INTEGERS)),
        ),
        uses=(PREFERRED, _CONVERSIONS),
    ),
    Shim(
        "bfloat16_rounding",
        supplies=(
            *(n for way in "duz" for n in each(f"__{{}}2bfloat16_r{way}", f"float {_INTEGERS}")),
            *each("__{}2bfloat16_rn", "short ushort uint ll ull"),
        ),
        is_separate=True,
    ),
    Shim(
        "half_arithmetic",
        supplies=(
            *each("__h{}_rn", "add sub mul add2 sub2 mul2"),
            *each("__h{}", "max2_nan min2_nan fma_relu fma2_relu"),
        ),
        corrects=each("__h{}_sat", "add sub mul fma add2 sub2 mul2 fma2"),
        uses=(_HALF_HELPERS,),
        is_separate=True,
    ),
    Shim(
        "half_comparisons",
        supplies=each("__h{}2_mask", _COMPARISONS),
        corrects=each("__h{}", "ne ne2 bne2 bequ2 bltu2 bleu2 bgtu2 bgeu2 isinf"),
        uses=(_HALF_HELPERS,),
        is_separate=True,
    ),
)
_HOST_BFLOAT16 = _host("host_bfloat16")
_MEMORY_LOCATION = _host("memory_location")
_ATOMIC_UPDATE = _device("atomic_update")
_IN_WRITTEN_ORDER = (
    _plain("annotations", "CUDART_CB", "CUDA_CB", "__grid_constant__"),
    _plain("optimiser_hints", *each("__{}__", "maxnreg local_maxnreg nv_pure inline_hint")),
    _plain("float_limits"),
    _plain("profiler"),
    _plain("carveout", *each("cudaSharedmemCarveout{}", "Default MaxL1 MaxShared")),
    *NVTX.shims,
    _plain("handle_types"),
    _plain("map_flags", "cudaGraphicsResourceSetMapFlags"),
    *CURAND.shims,
    Shim("pinned_flags", readers=Readers.C),
    _HOST_BFLOAT16,
    Shim("bfloat16_type", readers=Readers.CXX, uses=(_HOST_BFLOAT16,)),
    _host("half_type"),
    *CUB.shims,
    Shim("in_braces", readers=Readers.CXX, supplies=("cuda_to_hip::in_braces",)),
    _host("event_flags"),
    _host("array_flags"),
    _host("typed_device_pointer"),
    _host("set_attribute"),
    _host("get_attributes"),
    _host("kernel_config"),
    _host("per_thread"),
    _host("launch_kernel"),
    _host("cooperative_launch"),
    _host("symbol_copies"),
    _host("capture_info"),
    _host("unified_copies"),
    _host("const_source"),
    _host("graph_instantiate"),
    _MEMORY_LOCATION,
    Shim(
        "host_location",
        readers=Readers.CXX,
        supplies=("cudaMemLocationTypeHost",),
        uses=(_MEMORY_LOCATION,),
    ),
    _device("trap", "__trap"),
    _device("nanosleep", "__nanosleep"),
    PREFERRED,
    Shim("syncwarp", supplies=("__syncwarp",), uses=(PREFERRED,)),
    Shim(
        "shuffle",
        uses=(PREFERRED,),
        takes_over=each("__{}_sync", "shfl shfl_up shfl_down shfl_xor"),
    ),
    _VOTE,
    Shim("match", uses=(_VOTE,), takes_over=each("__match_{}_sync", "any all")),
    Shim("warp_reduce", supplies=_REDUCTIONS, uses=(_VOTE,), takes_over=_REDUCTIONS),
    _correction("saturate", "__saturatef"),
    _correction("exact_roots", "__fsqrt_rn", "__frsqrt_rn"),
    _correction("unfused", *each("__{}_rn", "fadd fsub fmul dadd dsub dmul")),
    _correction("integer_results", "__popc", "__popcll", "__umul24"),
    _correction("complex_range", *each("cuC{}", "abs absf div divf")),
    _correction("odd_bessel", "cyl_bessel_i1"),
    Shim("first_set", corrects=("__ffs", "__ffsll")),
    Shim("nth_set", corrects=("__fns",)),
    Shim(
        "directed_rounding",
        supplies=tuple(name for way in "duz" for name in each(f"__{{}}_r{way}", _ROUNDED)),
        is_separate=True,
    ),
    _device(
        "address_spaces",
        *each("__cvta_generic_to_{}", "shared global"),
        *each("__cvta_{}_to_generic", "shared global"),
        *each("__is{}", "Shared Local Global"),
    ),
    _ptx("bits", "shl shr bfe bfi prmt lop3"),
    _ptx("integers", "mul_hi add_cc sub_cc dp4a sad4"),
    _CONVERSIONS,
    Shim(
        "wide_conversions",
        corrects=tuple(
            name
            for way in "nduz"
            for name in each(f"__{{}}_r{way}", "float2ll float2ull double2ll double2ull")
        ),
        uses=(PREFERRED, _CONVERSIONS),
    ),
    _ptx("memory", "load store copy"),
    _ptx("atomics", "atomic_cas atomic_inc atomic_dec"),
    _ptx("shuffle", "shfl"),
    _ptx("timer", "global_timer"),
    _device("dot_product", "__dp4a", "__dp2a_lo", "__dp2a_hi"),
    _device("packed_integers", *each("__v{}2", _PACKED), *each("__v{}4", _PACKED)),
    _device("typed_min_max", "umin", "umax", "llmin", "llmax", "ullmin", "ullmax"),
    _device("mixed_min_max"),
    _device("host_math"),
    _device("math_header"),
    _device("host_min_max"),
    _device("cache_hints", *each("__{}", "ldca ldcg ldcs ldlu ldcv stcg stcs stwb stwt")),
    _device(
        "block_atomics", *each("atomic{}_block", "Add Sub Exch Min Max Inc Dec CAS And Or Xor")
    ),
    Shim("atomic_builtins", supplies=_ATOMIC_BUILTINS, is_separate=True),
    _device("byte_swaps", *each("__nv_bswap{}", "16 32 64")),
    _device("fast_tanh", "__tanhf"),
    _device("system_atomics", "atomicInc_system", "atomicDec_system"),
    _device(
        "bfloat16_conversions",
        *each("__{}_rn", "float2bfloat16 float2bfloat162 floats2bfloat162 int2bfloat16"),
        "__bfloat162int_rz",
        "make_bfloat162",
    ),
    Shim("bfloat16_integers", supplies=_FROM_BFLOAT16, uses=(_CONVERSIONS,)),
    _device("half_tanh", *each("{}", "htanh h2tanh htanh_approx h2tanh_approx")),
    _device("bfloat16_tanh"),
    _HALF_HELPERS,
    *_HALVES,
    _device("float_sincos"),
    _device("signed_bit_atomics"),
    _device("ushort4_load"),
    _device("bfloat16_load"),
    _device("double_to_half", "__double2half"),
    _device("surface_modes"),
    _device("half2_min_max", "__hmax2", "__hmin2"),
    _ATOMIC_UPDATE,
    Shim("half_atomics", uses=(_ATOMIC_UPDATE,)),
    Shim("bfloat16_atomics", uses=(_ATOMIC_UPDATE,)),
    Shim("short_swap", uses=(_ATOMIC_UPDATE,)),
    *(shim for row in LIBRARIES for shim in row.shims),  # the rest of the libraries' shims
)
SHIMS = {shim.name: shim for shim in _IN_WRITTEN_ORDER}
SUPPLIER = {name: shim for shim in SHIMS.values() for name in (*shim.supplies, *shim.corrects)}
HELPER = r"\b(?:cuda_to_hip|hip_ptx)::\w+"
"""How code names the shims' own functions."""
SUPERSEDED = (
    "6f35ea125144b056",  # atomic_update
    "2c72dec225eb3d34",  # bfloat16_conversions
    "d115c9ede544ce03",  # cache_hints
    "ba331b257d13f1ed",  # dot_product
    "67c79ff69a5797e6",  # group_reduce
    "0300437dda19059c",  # mixed_min_max
    "d05ceea039327540",  # shuffle
    "a60e771b95d10e47",  # syncwarp
    "3c606968880a88e7",  # vote
    "21fd90c3fbe8e601",  # warp_reduce
)
"""Digests of shims as earlier releases wrote them. `apply` replaces these in a project's files."""
_POSITION = {name: position for position, name in enumerate(SHIMS)}


def in_order(shims: Iterable[Shim]) -> list[Shim]:
    """These and all that they use, each after those that it uses. The tool's own come first."""
    ordered: dict[str, Shim] = {}

    def add(wanted: Iterable[Shim]) -> None:
        for shim in sorted(wanted, key=lambda s: (_POSITION.get(s.name, len(SHIMS)), s.name)):
            add(shim.uses)
            ordered.setdefault(shim.name, shim)

    every = list(shims)
    for shim in every:
        every += shim.uses
    add(every)
    return list(ordered.values())


IN_ADAPTER = in_order(
    SHIMS[name]
    for name in (
        "trap nanosleep syncwarp shuffle vote match warp_reduce saturate first_set "
        "typed_min_max mixed_min_max block_atomics "
    ).split()
)
"""Those that rocm_compat puts before the kernels that it compiles."""
