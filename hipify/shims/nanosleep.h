// One step of s_sleep is about 64 clock cycles.
template <class = void>
__device__ inline void __nanosleep(unsigned nanoseconds) {
  for (unsigned step = 0; step <= nanoseconds / 64; ++step) __builtin_amdgcn_s_sleep(1);
}
