// A wave runs in lockstep, so only the order of memory accesses has to be kept.
template <class = void>  // a template, so HIP 7's own function is chosen
__device__ inline void(__syncwarp)() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
template <class Mask>
__device__ inline void(__syncwarp)(Mask) CUDA_TO_HIP_PREFER { (__syncwarp)(); }
