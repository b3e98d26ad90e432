// PTX's %globaltimer, in nanoseconds. The GPU's constant clock runs at 100 MHz, or at 25 MHz on
// Instinct GPUs before gfx942.
namespace hip_ptx {
__device__ inline unsigned long long global_timer() {
#if defined(__GFX9__) && !defined(__gfx942__) && !defined(__gfx950__)
  return wall_clock64() * 40ull;
#else
  return wall_clock64() * 10ull;
#endif
}
}  // namespace hip_ptx
