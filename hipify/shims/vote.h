// Votes in a warp of 32 lanes. On a 64-lane wave, each half votes by itself.
namespace cuda_to_hip {
__device__ inline unsigned ballot(int vote) {
  return (unsigned)((__ballot)(vote) >> (__lane_id() & 32));
}
__device__ inline int any(int vote) { return ballot(vote) != 0; }
__device__ inline int all(int vote) { return ballot(!vote) == 0; }
__device__ inline unsigned activemask() { return ballot(1); }
}  // namespace cuda_to_hip
template <class Mask>
__device__ inline unsigned(__ballot_sync)(Mask mask, int vote) CUDA_TO_HIP_IF_NARROW(Mask) {
  return cuda_to_hip::ballot(vote) & mask;
}
template <class Mask>
__device__ inline int(__any_sync)(Mask mask, int vote) CUDA_TO_HIP_IF_NARROW(Mask) {
  return (cuda_to_hip::ballot(vote) & mask) != 0;
}
template <class Mask>
__device__ inline int(__all_sync)(Mask mask, int vote) CUDA_TO_HIP_IF_NARROW(Mask) {
  return (cuda_to_hip::ballot(!vote) & mask) == 0;
}
template <class = void> __device__ inline int(__uni_sync)(unsigned mask, int vote) {
  const unsigned votes = cuda_to_hip::ballot(vote) & mask;
  return votes == 0 || votes == (cuda_to_hip::activemask() & mask);
}
