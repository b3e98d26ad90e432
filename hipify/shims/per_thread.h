// With a default stream for each thread, HIP's macros rename these calls, and
// hide their templates.
#ifdef HIP_API_PER_THREAD_DEFAULT_STREAM
template <class T>
inline hipError_t
hipMemcpyToSymbol(const T &symbol, const void *from, size_t bytes,
                  size_t offset = 0,
                  hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return hipMemcpyToSymbol((const void *)&symbol, from, bytes, offset, kind);
}
template <class T>
inline hipError_t
hipMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                    hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return hipMemcpyFromSymbol(to, (const void *)&symbol, bytes, offset, kind);
}
template <class T>
inline hipError_t hipMemcpyToSymbolAsync(const T &symbol, const void *from,
                                         size_t bytes, size_t offset,
                                         hipMemcpyKind kind,
                                         hipStream_t stream = 0) {
  return hipMemcpyToSymbolAsync((const void *)&symbol, from, bytes, offset,
                                kind, stream);
}
template <class T>
inline hipError_t
hipMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset,
                         hipMemcpyKind kind, hipStream_t stream = 0) {
  return hipMemcpyFromSymbolAsync(to, (const void *)&symbol, bytes, offset,
                                  kind, stream);
}
template <class Kernel>
inline hipError_t hipLaunchCooperativeKernel(Kernel *kernel, dim3 grid,
                                             dim3 block, void **arguments,
                                             size_t shared,
                                             hipStream_t stream) {
  return hipLaunchCooperativeKernel((const void *)kernel, grid, block,
                                    arguments, (unsigned)shared, stream);
}
#endif
