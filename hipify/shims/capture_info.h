template <class = void>
inline hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus *status) {
  unsigned long long id;
  return hipStreamGetCaptureInfo(stream, status, &id);
}
