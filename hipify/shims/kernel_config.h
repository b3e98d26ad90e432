template <class Kernel>
inline hipError_t hipFuncSetCacheConfig(Kernel *kernel, hipFuncCache_t config) {
  return hipFuncSetCacheConfig((const void *)kernel, config);
}
template <class Kernel>
inline hipError_t hipFuncSetSharedMemConfig(Kernel *kernel, hipSharedMemConfig config) {
  return hipFuncSetSharedMemConfig((const void *)kernel, config);
}
