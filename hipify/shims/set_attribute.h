template <class Kernel>
inline hipError_t hipFuncSetAttribute(Kernel *kernel, hipFuncAttribute name, int value) {
  return hipFuncSetAttribute((const void *)kernel, name, value);
}
