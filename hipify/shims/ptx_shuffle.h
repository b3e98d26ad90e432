// PTX's shfl in a warp of 32 lanes. `limits` holds the last lane, and from bit 8 the segment mask.
namespace hip_ptx {
enum ShuffleMode { up, down, bfly, idx };
struct Shuffled {
  unsigned value;
  bool is_in_range;
};
template <ShuffleMode Mode>
__device__ inline Shuffled shfl(__attribute__((maybe_undef)) unsigned value, unsigned operand,
                                unsigned limits) {
  const int lane = __lane_id() % 32, b = operand & 31, segment = limits >> 8 & 31;
  const int last = (lane & segment) | (limits & 31 & ~segment);
  const int source = Mode == up     ? lane - b
                     : Mode == down ? lane + b
                     : Mode == bfly ? lane ^ b
                                    : (lane & segment) | (b & ~segment);
  const bool is_in_range = Mode == up ? source >= last : source <= last;
  return {(__shfl)(value, is_in_range ? source : lane, 32), is_in_range};
}
}  // namespace hip_ptx
