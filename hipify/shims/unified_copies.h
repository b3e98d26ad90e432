// The driver's copies tell the direction from the addresses.
template <class = void>
inline hipError_t hipMemcpy(void *to, const void *from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyDefault);
}
template <class = void>
inline hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
}
