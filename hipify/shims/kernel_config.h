template <class... A>
inline hipError_t hipFuncSetCacheConfig(void (*kernel)(A...), hipFuncCache_t config) {
  return hipFuncSetCacheConfig((const void *)kernel, config);
}
template <class... A>
inline hipError_t hipFuncSetSharedMemConfig(void (*kernel)(A...), hipSharedMemConfig config) {
  return hipFuncSetSharedMemConfig((const void *)kernel, config);
}
