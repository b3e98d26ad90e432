// The lanes of a 32-lane warp whose value has the same bits as the caller's.
template <class Mask, class T>
__device__ inline unsigned(__match_any_sync)(Mask mask, T value) CUDA_TO_HIP_IF_NARROW(Mask) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, (void *)&value, sizeof(T));
  unsigned same = 0;
  for (unsigned left = mask & cuda_to_hip::activemask(); left; left &= left - 1) {
    const int lane = __builtin_ctz(left);
    same |= (unsigned)((__shfl)(bits, lane, 32) == bits) << lane;
  }
  return same;
}
template <class Mask, class T>
__device__ inline unsigned(__match_all_sync)(Mask mask, T value, int *all_same)
    CUDA_TO_HIP_IF_NARROW(Mask) {
  const unsigned lanes = mask & cuda_to_hip::activemask();
  *all_same = (__match_any_sync)(lanes, value) == lanes;
  return *all_same ? mask : 0;
}
