// The position of the offset-th set bit, counted up or down from base; all ones if there is none.
template <class = void> __device__ inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  const int way = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += way)
    if (mask >> bit & 1 && (offset -= way) == 0) return bit;
  return ~0u;
}
