"""Loggers, and TensorRT's way of failing: log the reason, and return False or None."""

from __future__ import annotations

import functools
import sys
import time
import traceback
from typing import Any, Callable, TypeVar, cast

from .._device import DeviceError
from .enums import Enumeration
from .foundation import CHOSEN_VERSION, Scoped
from .graph import GraphError

Method = TypeVar("Method", bound=Callable[..., Any])


class ILogger(Scoped):
    class Severity(Enumeration):
        INTERNAL_ERROR, ERROR, WARNING, INFO, VERBOSE = range(5)

    INTERNAL_ERROR, ERROR, WARNING, INFO, VERBOSE = Severity

    def log(self, severity: ILogger.Severity, msg: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define log(severity, msg)")


class Logger(ILogger):
    min_severity = ILogger.WARNING

    def __init__(self, min_severity: ILogger.Severity = ILogger.WARNING) -> None:
        self.min_severity = min_severity

    def log(self, severity: ILogger.Severity, msg: str) -> None:
        if severity <= self.min_severity:
            stamp = time.strftime("%m/%d/%Y-%H:%M:%S")
            print(f"[{stamp}] [TRT] [{'FEWIV'[severity]}] {msg}", file=sys.stderr)


def call_back(owner: object, method: str, *arguments: Any) -> Any:
    """Calls the user's code. As in TensorRT, an exception is printed and gives None."""
    try:
        return getattr(owner, method)(*arguments)
    except Exception:
        print(f"[ERROR] Exception caught in {method}():", file=sys.stderr)
        traceback.print_exc()
        return None


def log_error(logger: ILogger, message: str) -> None:
    call_back(logger, "log", ILogger.ERROR, message)


def log_warning(logger: ILogger, message: str) -> None:
    call_back(logger, "log", ILogger.WARNING, message)


def log_info(logger: ILogger, message: str) -> None:
    call_back(logger, "log", ILogger.INFO, message)


def warn_of_int64(logger: ILogger, names: list[str]) -> None:
    """A program that was written for TensorRT 8 may assume INT32 for these tensors."""
    if names and not CHOSEN_VERSION:
        log_warning(
            logger,
            f"{', '.join(names)}: bound as INT64, as in TensorRT 10. "
            "For INT32, as in TensorRT 8, set ROCM_COMPAT_TRT_VERSION=8.6.1 and build again.",
        )


def fails_with(result: Any) -> Callable[[Method], Method]:
    """For a method of an object with a `_logger`. A class as `result` gives a new instance."""

    def decorate(method: Method) -> Method:
        name = method.__name__.lstrip("_")

        @functools.wraps(method)
        def guarded(self: Any, *arguments: Any, **keywords: Any) -> Any:
            try:
                return method(self, *arguments, **keywords)
            except (GraphError, DeviceError) as error:
                log_error(self._logger, f"{type(self).__name__}.{name}: {error}")
                return result() if isinstance(result, type) else result

        return cast(Method, guarded)

    return decorate
