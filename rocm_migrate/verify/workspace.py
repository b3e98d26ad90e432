"""The scratch folder, compilers, threads and cache of one run."""

import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.system.files import cache_home
from rocm_migrate.system.process import Runner
from rocm_migrate.verify.cache import CompilationCache
from rocm_migrate.verify.request import Request
from rocm_migrate.verify.tools import Tools


class Workspace(NamedTuple):
    request: Request
    scratch: Path
    tools: Tools
    env: Mapping[str, str]
    runner: Runner
    pool: ThreadPoolExecutor
    cache: CompilationCache


@contextmanager
def open_workspace(request: Request, jobs: int) -> Iterator[Workspace]:
    tools = Tools.find()
    env = {name: text for name, text in tools.environment().items() if name not in request.withheld}
    runner = Runner(env)
    with ExitStack() as cleanup:
        folder = tempfile.TemporaryDirectory(prefix="rocm-migrate-", ignore_cleanup_errors=True)
        scratch = Path(cleanup.enter_context(folder)).resolve()
        cache_folder = None if request.no_cache else cache_home() / "verify"
        cache = CompilationCache(runner, request.limit, scratch, cache_folder)
        cleanup.callback(cache.trim)
        pool = ThreadPoolExecutor(jobs)
        cleanup.callback(pool.shutdown, cancel_futures=True)
        cleanup.callback(runner.close)  # this runs first, so that Ctrl-C stops the compilers
        yield Workspace(request, scratch, tools, env, runner, pool, cache)
