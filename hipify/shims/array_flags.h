template <class = void>
inline hipError_t hipMalloc3DArray(hipArray_t *array, const hipChannelFormatDesc *format,
                                   hipExtent extent) {
  return hipMalloc3DArray(array, format, extent, 0);
}
template <class = void>
inline hipError_t hipMallocMipmappedArray(hipMipmappedArray_t *array,
                                          const hipChannelFormatDesc *format, hipExtent extent,
                                          unsigned levels) {
  return hipMallocMipmappedArray(array, format, extent, levels, 0);
}
