"""Code that relies on how NVIDIA schedules the lanes of a warp may race or hang.

```diff
kernel.cu:
  __device__ void sum_tail(volatile float *v, int tid) {
!   v[tid] += v[tid + 32];  // the tail of a reduction, with no barrier
    v[tid] += v[tid + 16];
  }
  __device__ void take(int *lock) {
!   while (atomicCAS(lock, 0, 1) != 0) {}  // the lanes of one wave contend for a lock
  }
  __device__ int claim(int *slots, int at) {
    while (atomicExch(&slots[at], 1) == 1) at = (at + 1) % 64;
    return at;
  }
```

Put a barrier between the last steps of a reduction. That finding does not block, because the lanes
of a wave run in lockstep. One lane for each warp is still too many for a lock, because a wave of 64
lanes holds two warps. A lock that only the first thread of a block takes is not reported.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.constants import with_constants
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule

_STEP = r"\b(\w+)\s*\[[^;=]*=[^;]*\b\1\s*\[[^][;]*\+\s*(?:32|16|8|4|2|1|offset|stride|s)\s*\]"
_BARRIER = r"__sync(?:threads|warp)\b|\bsync\s*\("
_WHOLE_OPERAND = r"(?:(?<=[(&|])|(?<=[(&|] ))[\w.]+(?:\(\))?"
_IS_ZERO = rf"{_WHOLE_OPERAND}(?=\s*==\s*0\b)|(?<=!)[\w.]+(?=\s*[)&])"
_IS_NOT_ZERO = rf"{_WHOLE_OPERAND}(?=\s*(?:!=|>)\s*0\b)"
_RANK_IN_BLOCK = r"(?:block|cta|grid)\w*\.thread_rank"
_TAKES_LOCK = (
    r"\batomic(?:CAS|Exch)\w*\s*\([^;]*,\s*(?:1u?|true|-1)\s*\)"
    r"|\batomicOr\w*\s*\([^;]*,(?!\s*0[uU]?\s*\))[^;,]*?\)"
)
_DOES_WORK = re.compile(r"\bif\b|\batomic|^[^;]*\{")
_LEAVES_AT_ONCE = re.compile(r"[^;{]*\)[\s{]*break\b")
_MAX_CALL_DEPTH = 2


@kernel_rule(trigger=("volatile", "atomicCAS", "atomicExch", "atomicOr"))
def warp_lockstep(source: CudaSource) -> Iterator[Finding]:
    if not source.has_device_code:
        return
    for function in source.functions:
        whole = source.cpp.token(function.head.start, function.end)
        declared = source.search(r"\bvolatile\b[^;=,()]*?\w+(?=\s*[=,)[;])", whole)
        names = {source.cpp.before(token.end).text for token in declared}
        steps_by_name = defaultdict(list)
        for step in source.search(_STEP, function.body) if names else ():
            steps_by_name[source.cpp.after(step.start).text].append(step)
        for name in sorted(names & steps_by_name.keys()):
            steps = steps_by_name[name]
            ends = [later.start for later in steps[1:]] or [function.end]
            for step, end in zip(steps, ends, strict=False):
                if not any(source.cpp.search(_BARRIER, step.end, end)):
                    yield source.manual(
                        step,
                        f"Lanes pass values through volatile {name} with no barrier, which may "
                        "race on AMD GPUs. Put __syncwarp() between the steps, or use shuffles.",
                        blocking=False,
                    )
                    break
    for keyword, condition, body in _loops(source) if source.search(_TAKES_LOCK) else ():
        attempt = _attempt_to_lock(source, condition, body)
        if not attempt or _tries_other_addresses(attempt, body):
            continue
        if not _is_for_one_thread(source, attempt, _MAX_CALL_DEPTH):
            yield source.manual(
                keyword,
                "This spin lock hangs if two lanes of one wave compete, because a wave runs in "
                "lockstep and may hold two warps. Let one thread of a block take it, or do the "
                "work inside the loop.",
            )


def _loops(source: CudaSource) -> Iterator[tuple[Token, Token, Token]]:
    """The keyword, the condition and the body of each `while` and `do` loop."""
    cpp = source.cpp

    def statement(offset: int) -> Token:
        first = cpp.after(offset)
        if first.text == "{" and (listed := cpp.listed(first)):
            return cpp.token(first.start, listed[1] + 1)
        return next(cpp.search(r"[^;]*;", first.start, first.start + 400), first)

    bodies = (statement(keyword.end) for keyword in source.find("do"))
    before = {cpp.after(body.end).start: body for body in bodies}
    for loop in source.calls("while"):
        if loop.arguments:
            body = before.get(loop.name.start) or statement(loop.close + 1)
            yield loop.name, loop.arguments[0], body


def _attempt_to_lock(source: CudaSource, condition: Token, body: Token) -> Token | None:
    """The atomic that a loop repeats until it has a lock, unless the loop also does the work."""
    if found := source.search(_TAKES_LOCK, condition):
        return found[0]
    for attempt in source.search(_TAKES_LOCK, body)[:1]:
        masked = source.cpp.masked
        earlier, later = masked[body.start : attempt.start], masked[attempt.end : body.end]
        result = re.search(r"(\w+)\s*=[\s(!]*$", earlier)
        is_tested = result and result[1] in re.findall(r"\w+", condition.text)
        if is_tested and not _DOES_WORK.search(later):
            return attempt
        if condition.text in ("true", "1") and _LEAVES_AT_ONCE.match(later):
            return attempt
    return None


def _tries_other_addresses(attempt: Token, body: Token) -> bool:
    """Whether the loop changes the index, as a search for a free slot does. It waits for nobody."""
    changed = re.findall(r"(\w+)\s*(?:[-+^]?=(?!=)|\+\+|--)|(?:\+\+|--)\s*(\w+)", body.text)
    names = set(re.findall(r"\w+", attempt.text.partition(",")[0]))
    return any(names.intersection(pair) for pair in changed)


def _is_for_one_thread(source: CudaSource, token: Token, depth: int) -> bool:
    """Whether at most one thread of a block reaches this location."""
    function = source.function_at(token.start)
    if not function:
        return False
    tests = [t for t in source.tree.conditions_around(function, token.start) if "||" not in t.text]
    earlier = source.cpp.token(function.body.start, token.start)
    returns = source.search(r"\bif\s*\([^;&]*(?:!=|>)\s*0\s*\)\s*\{?\s*return\b", earlier)
    compared = [
        *(name for test in tests for name in source.search(_IS_ZERO, test)),
        *(name for test in returns for name in source.search(_IS_NOT_ZERO, test)),
    ]
    values = (_without_constants(with_constants(source, name)) for name in compared)
    fixed = " ".join(value for value in values if not re.search(r"[%&/]|>>", value))
    axes = {"threadIdx.x", *re.findall(r"threadIdx\.[yz]", function.body.text)}
    if all(axis in fixed for axis in axes) or re.search(_RANK_IN_BLOCK, fixed):
        return True
    callers = [use for use in source.find(function.name.text) if not source.is_declaration(use)]
    return bool(depth and callers) and all(
        _is_for_one_thread(source, c, depth - 1) for c in callers
    )


def _without_constants(value: str) -> str:
    """A division among constants, as in a row's width, does not give two threads one index."""
    return re.sub(r"\([\d\s*/+-]+\)", "1", value)
