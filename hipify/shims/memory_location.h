// CUDA 13 names a location where HIP takes a device number.
template <class = void>
inline hipError_t hipMemAdvise(const void *address, size_t bytes, hipMemoryAdvise advice,
                               hipMemLocation place) {
  const int device = place.type == hipMemLocationTypeDevice ? place.id : hipCpuDeviceId;
  return hipMemAdvise(address, bytes, advice, device);
}
template <class = void>
inline hipError_t hipMemPrefetchAsync(const void *address, size_t bytes, hipMemLocation place,
                                      unsigned /* flags */, hipStream_t stream = 0) {
  const int device = place.type == hipMemLocationTypeDevice ? place.id : hipCpuDeviceId;
  return hipMemPrefetchAsync(address, bytes, device, stream);
}
