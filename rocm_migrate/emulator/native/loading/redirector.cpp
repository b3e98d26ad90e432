// Named in LD_AUDIT, this makes the dynamic linker load the emulator's libraries in place of
// ROCm's. LD_LIBRARY_PATH would lose to an RPATH, to a full path in dlopen, and to a script that
// sets it.
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "journal.h"

// A program may try the name of each version in turn, so only its last request counts.
static void note_request_for_runtime(const char* file, bool is_ours) {
  static char doubt[512];
  if (*doubt) journal::withdraw_doubt(doubt);
  *doubt = '\0';
  if (is_ours) return;
  snprintf(doubt, sizeof doubt,
           "The program asks for %.100s, which belongs to another version of HIP than the hipcc "
           "that was found. Put the hipcc that built the program first on PATH.",
           file);
  journal::doubt(doubt);
}

#pragma GCC visibility push(default)

extern "C" unsigned la_version(unsigned) { return 1; }

extern "C" char* la_objsearch(const char* name, uintptr_t*, unsigned stage) {
  char* unchanged = const_cast<char*>(name);
  const char* folder = getenv("ROCM_MIGRATE_EMULATOR_LIBRARIES");
  if (stage != LA_SER_ORIG || !folder) return unchanged;
  const char* slash = strrchr(name, '/');
  const char* file = slash ? slash + 1 : name;

  static char path[PATH_MAX];  // The dynamic linker holds its lock, and copies the result.
  snprintf(path, sizeof path, "%s/%s", folder, file);
  const bool is_ours = *file && access(path, R_OK) == 0;
  if (strstr(file, "libamdhip64.so") == file) note_request_for_runtime(file, is_ours);
  return is_ours ? path : unchanged;
}

#pragma GCC visibility pop
