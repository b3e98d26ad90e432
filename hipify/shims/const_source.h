#if HIP_VERSION_MAJOR < 7  // HIP 6 leaves the const out
template <class T>
inline hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const T *from, size_t bytes) {
  return hipMemcpyHtoD(to, (void *)from, bytes);
}
template <class T>
inline hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, const T *from, size_t bytes,
                                     hipStream_t stream) {
  return hipMemcpyHtoDAsync(to, (void *)from, bytes, stream);
}
#endif
