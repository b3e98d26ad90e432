template <class Kernel>
inline hipError_t hipLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                  size_t shared = 0, hipStream_t stream = 0) {
  return hipLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
