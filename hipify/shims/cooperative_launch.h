template <class Kernel>
inline hipError_t hipLaunchCooperativeKernel(Kernel kernel, dim3 grid, dim3 block, void **arguments,
                                             size_t shared = 0) {
  return hipLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared, 0);
}
