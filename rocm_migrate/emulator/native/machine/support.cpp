#include "support.h"

#include <cstdarg>
#include <cstdio>

namespace machine {
namespace {

struct KnownTarget {
  const char* name;
  Family family;
};

constexpr KnownTarget kTargets[] = {
    {"gfx90a", Family::kCdna},  {"gfx942", Family::kCdna},  {"gfx1100", Family::kRdna},
    {"gfx1101", Family::kRdna}, {"gfx1102", Family::kRdna}, {"gfx1103", Family::kRdna},
};

}  // namespace

Target target_named(std::string_view name) {
  std::string known;
  for (const KnownTarget& target : kTargets) {
    if (name == target.name)
      return {target.name, target.family == Family::kCdna ? 64u : 32u, 65536};
    known += (known.empty() ? "" : ", ") + std::string(target.name);
  }
  throw Stop(Stop::kUnchecked, format("The emulator cannot run code for %s. Use one of: %s.",
                                      std::string(name).c_str(), known.c_str()));
}

Family family_of(const Target& target) {
  return target.wave_size == 64 ? Family::kCdna : Family::kRdna;
}

std::string format(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  const int length = std::vsnprintf(nullptr, 0, pattern, arguments);
  va_end(arguments);
  std::string text(length > 0 ? length : 0, '\0');
  va_start(arguments, pattern);
  std::vsnprintf(text.data(), text.size() + 1, pattern, arguments);
  va_end(arguments);
  return text;
}

}  // namespace machine
