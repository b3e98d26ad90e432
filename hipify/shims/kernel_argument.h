// CUDA takes the kernel itself where HIP takes its address as `const void *`.
template <class... A>
inline hipError_t hipFuncSetAttribute(void (*kernel)(A...), hipFuncAttribute name, int value) {
  return hipFuncSetAttribute((const void *)kernel, name, value);
}
template <class... A>
inline hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, void (*kernel)(A...)) {
  return hipFuncGetAttributes(attributes, (const void *)kernel);
}
template <class... A>
inline hipError_t hipFuncSetCacheConfig(void (*kernel)(A...), hipFuncCache_t config) {
  return hipFuncSetCacheConfig((const void *)kernel, config);
}
template <class... A>
inline hipError_t hipFuncSetSharedMemConfig(void (*kernel)(A...), hipSharedMemConfig config) {
  return hipFuncSetSharedMemConfig((const void *)kernel, config);
}
template <class... A>
inline hipError_t hipLaunchKernel(void (*kernel)(A...), dim3 grid, dim3 block, void **arguments,
                                  size_t shared = 0, hipStream_t stream = 0) {
  return hipLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
