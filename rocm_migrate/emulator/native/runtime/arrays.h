// Texture arrays, kept as plain rows. They can be copied, but no kernel can sample them.
#pragma once

#include <algorithm>

#include "call.h"

struct hipArray : runtime::Handle {
  hipChannelFormatDesc format;
  hipExtent extent;
  unsigned flags;
  void* data;

  size_t element_size() const { return (format.x + format.y + format.z + format.w) / 8; }
  hipPitchedPtr rows() const {
    const size_t pitch = extent.width * element_size();
    return {data, pitch, pitch, std::max<size_t>(extent.height, 1)};
  }
};
