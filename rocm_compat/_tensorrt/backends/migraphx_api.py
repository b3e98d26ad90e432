"""MIGraphX's Python module and its C library, behind one interface."""

from __future__ import annotations

import abc
import contextlib
import ctypes
import os
import weakref
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_void_p
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ... import _rocm
from ..graph import GraphError
from .base import Unavailable

_STREAM_TYPE = "ihipStream_t"
_OUT, _SIZE = POINTER(c_void_p), POINTER(c_size_t)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "argument_buffer": (POINTER(c_char_p), c_void_p),
    "argument_create": (_OUT, c_void_p, c_void_p),
    "argument_destroy": (c_void_p,),
    "argument_shape": (_OUT, c_void_p),
    "arguments_destroy": (c_void_p,),
    "arguments_get": (_OUT, c_void_p, c_size_t),
    "arguments_size": (_SIZE, c_void_p),
    "compile_options_create": (_OUT,),
    "compile_options_destroy": (c_void_p,),
    "compile_options_set_fast_math": (c_void_p, c_bool),
    "compile_options_set_offload_copy": (c_void_p, c_bool),
    "file_options_create": (_OUT,),
    "file_options_destroy": (c_void_p,),
    "load": (_OUT, c_char_p, c_void_p),
    "onnx_options_create": (_OUT,),
    "onnx_options_destroy": (c_void_p,),
    "parse_onnx": (_OUT, c_char_p, c_void_p),
    "parse_onnx_buffer": (_OUT, c_void_p, c_size_t, c_void_p),
    "program_compile": (c_void_p, c_void_p, c_void_p),
    "program_destroy": (c_void_p,),
    "program_get_parameter_shapes": (_OUT, c_void_p),
    "program_parameter_shapes_destroy": (c_void_p,),
    "program_parameter_shapes_get": (_OUT, c_void_p, c_char_p),
    "program_parameter_shapes_names": (POINTER(c_char_p), c_void_p),
    "program_parameter_shapes_size": (_SIZE, c_void_p),
    "program_parameters_add": (c_void_p, c_char_p, c_void_p),
    "program_parameters_create": (_OUT,),
    "program_parameters_destroy": (c_void_p,),
    "program_run_async": (_OUT, c_void_p, c_void_p, c_void_p, c_char_p),
    "quantize_bf16": (c_void_p,),
    "quantize_fp16": (c_void_p,),
    "save": (c_void_p, c_char_p, c_void_p),
    "shape_bytes": (_SIZE, c_void_p),
    "shape_lengths": (POINTER(_SIZE), _SIZE, c_void_p),
    "shape_strides": (POINTER(_SIZE), _SIZE, c_void_p),
    "target_create": (_OUT, c_char_p),
    "target_destroy": (c_void_p,),
}
SIGNATURES = {"migraphx_" + name: types for name, types in _SIGNATURES.items()}


class Layout(NamedTuple):
    lengths: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    size: int  # in bytes, from the first element to the last


class Result(NamedTuple):
    address: int
    layout: Layout
    owner: object


class Api(abc.ABC):
    name: str
    takes_every_type = True

    @abc.abstractmethod
    def has(self, function: str) -> bool: ...
    @abc.abstractmethod
    def target(self, name: str) -> Any: ...
    @abc.abstractmethod
    def parse(self, model: bytes | str) -> Any: ...
    @abc.abstractmethod
    def compile(
        self, program: Any, target: Any, passes: Sequence[str], fast_math: bool
    ) -> None: ...
    @abc.abstractmethod
    def save(self, program: Any, path: str) -> None: ...
    @abc.abstractmethod
    def load(self, path: str) -> Any: ...
    @abc.abstractmethod
    def parameters(self, program: Any) -> dict[str, Layout]: ...
    @abc.abstractmethod
    def arguments(self, program: Any, addresses: Mapping[str, int]) -> Any: ...
    @abc.abstractmethod
    def run(self, program: Any, arguments: Any, stream: int) -> list[Result]: ...


def find() -> Api:
    try:
        module = _rocm.migraphx_module()
    except ImportError as error:
        try:
            return c_library()
        except Unavailable as reason:
            raise Unavailable(f"the migraphx module does not load ({error}); {reason}") from None
    return _PythonApi(module) if module else c_library()


def c_library() -> Api:
    try:
        return _CApi(_rocm.load_migraphx(SIGNATURES))
    except OSError as error:
        raise Unavailable(str(error)) from None


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise GraphError(f"MIGraphX failed: {error}") from None


class _PythonApi(Api):
    name = "Python module"
    takes_every_type = False  # it passes arguments as Python buffers, which lack BF16 and FP8

    def __init__(self, module: Any) -> None:
        self._migraphx = module

    def has(self, function: str) -> bool:
        return hasattr(self._migraphx, function)

    @_reported()
    def target(self, name: str) -> Any:
        return self._migraphx.get_target(name)

    @_reported()
    def parse(self, model: bytes | str) -> Any:
        if isinstance(model, str):
            return self._migraphx.parse_onnx(model)
        return self._migraphx.parse_onnx_buffer(model)

    @_reported()
    def compile(self, program: Any, target: Any, passes: Sequence[str], fast_math: bool) -> None:
        for function in passes:
            getattr(self._migraphx, function)(program)
        program.compile(target, offload_copy=False, **({} if fast_math else {"fast_math": False}))

    @_reported()
    def save(self, program: Any, path: str) -> None:
        self._migraphx.save(program, path)

    @_reported()
    def load(self, path: str) -> Any:
        return self._migraphx.load(path)

    def parameters(self, program: Any) -> dict[str, Layout]:
        return {name: self._layout(shape) for name, shape in program.get_parameter_shapes().items()}

    def arguments(self, program: Any, addresses: Mapping[str, int]) -> Any:
        shapes, wrap = program.get_parameter_shapes(), self._migraphx.argument_from_pointer
        return {name: wrap(shapes[name], address) for name, address in addresses.items()}

    @_reported()
    def run(self, program: Any, arguments: Any, stream: int) -> list[Result]:
        results = program.run_async(arguments, stream, _STREAM_TYPE)
        return [Result(r.data_ptr(), self._layout(r.get_shape()), r) for r in results]

    @staticmethod
    def _layout(shape: Any) -> Layout:
        return Layout(tuple(shape.lens()), tuple(shape.strides()), shape.bytes())


class _CApi(Api):
    """Never names an element type, since their numbers differ between releases of one soname."""

    name = "C library"

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library

    def _call(self, function: str, *arguments: Any) -> None:
        if getattr(self._library, "migraphx_" + function)(*arguments):
            raise GraphError(f"MIGraphX failed in {function}, and wrote the reason to stderr")

    def _get(self, function: str, *arguments: Any, kind: Any = c_void_p) -> Any:
        result = kind()
        self._call(function, byref(result), *arguments)
        return result

    def _own(self, noun: str, *arguments: Any, function: str = "") -> Any:
        """A handle that is destroyed with the last reference to it."""
        handle = self._get(function or noun + "_create", *arguments)
        weakref.finalize(handle, self._call, noun + "_destroy", handle.value).atexit = False
        return handle

    def has(self, function: str) -> bool:
        return hasattr(self._library, "migraphx_" + function)

    def target(self, name: str) -> Any:
        return self._own("target", name.encode())

    def parse(self, model: bytes | str) -> Any:
        options = self._own("onnx_options")
        if isinstance(model, str):
            return self._own("program", os.fsencode(model), options, function="parse_onnx")
        return self._own("program", model, len(model), options, function="parse_onnx_buffer")

    def compile(self, program: Any, target: Any, passes: Sequence[str], fast_math: bool) -> None:
        for function in passes:
            self._call(function, program)
        options = self._own("compile_options")
        self._call("compile_options_set_offload_copy", options, False)
        self._call("compile_options_set_fast_math", options, fast_math)
        self._call("program_compile", program, target, options)

    def save(self, program: Any, path: str) -> None:
        self._call("save", program, path.encode(), self._own("file_options"))

    def load(self, path: str) -> Any:
        return self._own("program", path.encode(), self._own("file_options"), function="load")

    def _shapes(self, program: Any) -> Iterator[tuple[bytes, Any]]:
        noun = "program_parameter_shapes"
        shapes = self._own(noun, program, function="program_get_parameter_shapes")
        names = (c_char_p * self._get(noun + "_size", shapes, kind=c_size_t).value)()
        self._call(noun + "_names", names, shapes)
        for name in names:
            yield name, self._get(noun + "_get", shapes, name)

    def parameters(self, program: Any) -> dict[str, Layout]:
        return {name.decode(): self._layout(shape) for name, shape in self._shapes(program)}

    def arguments(self, program: Any, addresses: Mapping[str, int]) -> Any:
        parameters = self._own("program_parameters")
        for name, shape in self._shapes(program):
            argument = self._own("argument", shape, addresses[name.decode()])
            self._call("program_parameters_add", parameters, name, argument)
        return parameters

    def run(self, program: Any, arguments: Any, stream: int) -> list[Result]:
        queue = stream, _STREAM_TYPE.encode()
        owner = self._own("arguments", program, arguments, *queue, function="program_run_async")
        results = []
        for index in range(self._get("arguments_size", owner, kind=c_size_t).value):
            argument = self._get("arguments_get", owner, index)
            layout = self._layout(self._get("argument_shape", argument))
            start = ctypes.cast(self._get("argument_buffer", argument, kind=c_char_p), c_void_p)
            results.append(Result(start.value or 0, layout, owner))
        return results

    def _layout(self, shape: Any) -> Layout:
        def sizes(function: str) -> tuple[int, ...]:
            count = c_size_t()
            return tuple(self._get(function, byref(count), shape, kind=_SIZE)[: count.value])

        size = self._get("shape_bytes", shape, kind=c_size_t).value
        return Layout(sizes("shape_lengths"), sizes("shape_strides"), size)
