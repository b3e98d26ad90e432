"""The stand-ins for PyCUDA and cuda-python."""

import ctypes

import numpy as np
import pytest

from rocm_migrate.rocm_compat._cuda import cuda as driver
from rocm_migrate.rocm_compat._cuda import cudart
from rocm_migrate.rocm_compat._pycuda import gpuarray
from tests.tensorrt.harness import cuda, random

X = random(2, 8)
KIND = cudart.cudaMemcpyKind


def value_of(result):
    status, *values = result
    assert status.value == 0
    return values[0] if values else None


def test_pycuda_copies_in_every_direction():
    stream, first, second = cuda.Stream(), cuda.mem_alloc(64), cuda.mem_alloc(64)
    host = cuda.pagelocked_zeros(X.shape, np.float32)
    start = cuda.Event().record(stream)
    cuda.memcpy_htod_async(first, X, stream)
    cuda.memset_d8(second, 0, 32)
    cuda.memcpy_dtod_async(int(second) + 32, first, 32, stream)
    cuda.memcpy_dtoh_async(host, second, stream)
    end = cuda.Event().record(stream).synchronize()
    assert stream.is_done() and end.query() and start.time_till(end) > 0
    np.testing.assert_array_equal(host, [np.zeros(8), X[0]])


def test_pycuda_contexts_nest():
    outer, inner = cuda.Device(0).make_context(), cuda.Device(0).make_context()
    assert inner.get_device().name() and cuda.Device(0).total_memory() > 0
    inner.pop()
    assert cuda.Context.get_current() is outer
    outer.detach()
    with pytest.raises(cuda.LogicError, match="invalid device"):
        cuda.Device(cuda.Device.count())


def test_pycuda_never_mixes_up_host_and_device():
    device, host = cuda.mem_alloc(32), cuda.pagelocked_empty(16, np.float32)
    with pytest.raises(cuda.LogicError, match="host memory, not device memory"):
        cuda.memcpy_htod(host.ctypes.data, X)
    with pytest.raises(TypeError, match="expected device memory"):
        cuda.memcpy_htod(host, X)
    with pytest.raises(cuda.LogicError, match="64 bytes are needed, but the buffer has 32"):
        cuda.memcpy_dtoh(host, device)
    with pytest.raises(ValueError, match="not contiguous"):
        cuda.memcpy_htod(device, X[:, ::2])
    device.free()
    with pytest.raises(cuda.LogicError, match="already freed"):
        device.free()


def test_cudart_takes_arrays_and_real_addresses():
    stream, device = value_of(cudart.cudaStreamCreate()), value_of(cudart.cudaMalloc(64))
    host, event = value_of(cudart.cudaMallocHost(64)), value_of(cudart.cudaEventCreate())
    value_of(cudart.cudaHostRegister(X.ctypes.data, 64, cudart.cudaHostRegisterDefault))
    value_of(cudart.cudaMemcpy(device, X, 64, KIND.cudaMemcpyHostToDevice))
    value_of(cudart.cudaHostUnregister(X.ctypes.data))
    value_of(cudart.cudaMemsetAsync(device, 0, 32, stream))
    value_of(cudart.cudaMemcpyAsync(host, device, 64, KIND.cudaMemcpyDeviceToHost, stream))
    value_of(cudart.cudaEventRecord(event, stream))
    value_of(cudart.cudaStreamWaitEvent(0, event, 0))
    value_of(cudart.cudaDeviceSynchronize())
    view = np.ctypeslib.as_array(ctypes.cast(host, ctypes.POINTER(ctypes.c_float)), (2, 8))
    np.testing.assert_array_equal(view, [np.zeros(8), X[1]])
    for release in (
        cudart.cudaFree(device),
        cudart.cudaFreeHost(host),
        cudart.cudaStreamDestroy(stream),
    ):
        assert release == (cudart.cudaError_t.cudaSuccess,)


def test_cudart_gives_a_status_for_a_mix_up():
    device, result = value_of(cudart.cudaMalloc(64)), X.copy()
    invalid = (cudart.cudaError_t.cudaErrorInvalidValue,)
    with pytest.warns(RuntimeWarning, match="device memory, not host memory"):
        assert cudart.cudaMemcpy(result, device, 64, KIND.cudaMemcpyHostToHost) == invalid
    with pytest.warns(RuntimeWarning, match="not a live host allocation"):
        assert cudart.cudaFreeHost(device) == invalid
    assert cudart.cudaGetLastError() == invalid and cudart.cudaGetLastError() == (0,)
    assert value_of(cudart.cudaGetErrorName(invalid[0])) == b"cudaErrorInvalidValue"
    with pytest.warns(RuntimeWarning, match="out of memory"):
        assert cudart.cudaMalloc(1 << 60) == (cudart.cudaError_t.cudaErrorMemoryAllocation, None)


def test_the_driver_api_copies():
    value_of(driver.cuInit(0))
    value_of(driver.cuCtxCreate(None, 0, value_of(driver.cuDeviceGet(0))))
    device, result = value_of(driver.cuMemAlloc(64)), np.empty_like(X)
    value_of(driver.cuMemcpyHtoD(device, X.ctypes.data, 64))
    value_of(driver.cuMemcpyDtoH(result, device, 64))
    value_of(driver.cuMemFree(device))
    np.testing.assert_array_equal(result, X)


def test_the_driver_api_has_contexts_events_and_host_memory():
    context = value_of(driver.cuDevicePrimaryCtxRetain(0))
    value_of(driver.cuCtxSetCurrent(context))
    assert value_of(driver.cuCtxGetCurrent()) == context
    stream = value_of(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING))
    start, end = (value_of(driver.cuEventCreate(0)) for _ in range(2))
    first, second = (value_of(driver.cuMemAlloc(64)) for _ in range(2))
    host = value_of(driver.cuMemAllocHost(64))
    value_of(driver.cuEventRecord(start, stream))
    value_of(driver.cuMemcpyHtoD(first, X, 64))
    value_of(driver.cuMemsetD8(first, 0, 32))
    value_of(driver.cuMemcpyDtoD(second, first, 64))
    value_of(driver.cuMemcpyDtoHAsync(host, second, 64, stream))
    value_of(driver.cuEventRecord(end, stream))
    assert driver.cuEventSynchronize(end)[0] is driver.CUresult.CUDA_SUCCESS
    assert value_of(driver.cuEventElapsedTime(start, end)) > 0
    assert ctypes.string_at(host, 64) == bytes(32) + X[1].tobytes()
    value_of(driver.cuMemFreeHost(host))


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (2, 0, 1)])
def test_a_transposed_array_keeps_its_order_in_memory_as_in_pycuda(axes):
    memory = np.arange(24, dtype=np.float32)
    given = memory.reshape(2, 3, 4).transpose(axes)
    for array in (gpuarray.to_gpu(given), gpuarray.to_gpu_async(given).copy()):
        assert array.strides == given.strides == gpuarray.zeros_like(array).strides
        assert np.array_equal(cuda.from_device(array.gpudata, 24, np.float32), memory)
        pending = array.get_async()
        cuda.Context.synchronize()
        assert np.array_equal(pending, given) and np.array_equal(array.get(), given)


def test_handles_and_pointers_are_taken_as_cuda_python_takes_them():
    memory, result = value_of(driver.cuMemAlloc(X.nbytes)), np.empty_like(X)
    assert ctypes.c_void_p.from_address(memory.getPtr()).value == int(memory)
    source = ctypes.c_void_p(X.ctypes.data)
    value_of(cudart.cudaMemcpy(ctypes.c_void_p(memory), source, X.nbytes, KIND.cudaMemcpyDefault))
    value_of(driver.cuMemcpyDtoH(result, driver.CUdeviceptr(init_value=memory), X.nbytes))
    assert np.array_equal(result, X)
