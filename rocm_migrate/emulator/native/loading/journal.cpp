#include "journal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

namespace journal {
namespace {

int open_file(const char* name, int flags) {
  const char* folder = getenv("ROCM_MIGRATE_EMULATOR_JOURNAL");
  if (!folder) return -1;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
}

// An entry is two null-terminated strings, in one write so that processes do not interleave.
bool append(const char* kind, const char* text) {
  const int file = open_file("entries", O_APPEND);
  if (file < 0) return false;
  const iovec parts[] = {{const_cast<char*>(kind), strlen(kind) + 1},
                         {const_cast<char*>(text), strlen(text) + 1}};
  const bool written = writev(file, parts, 2) > 0;
  close(file);
  return written;
}

[[noreturn]] void end(const char* kind, const char* message, int status) {
  fflush(stdout);
  if (!append(kind, message)) fprintf(stderr, "rocm-migrate: %s: %s\n", kind, message);
  _exit(status);
}

}  // namespace

void kernel_launched(const char* name) { append("kernel", name); }
void warn(const char* message) { append("warning", message); }
void doubt(const char* message) { append("doubt", message); }
void withdraw_doubt(const char* message) { append("withdrawn", message); }
void fault(const char* message) { end("fault", message, 1); }
void unchecked(const char* message) { end("unchecked", message, 2); }

void now_running(const char* name) {
  char file_name[32];
  snprintf(file_name, sizeof file_name, "running-%d", getpid());
  const int file = open_file(file_name, 0);
  if (file < 0) return;
  [[maybe_unused]] const ssize_t written = write(file, name, strlen(name) + 1);
  close(file);
}

}  // namespace journal

// Every stub that emulator/stubs.py writes calls this.
extern "C" [[noreturn]] void rocm_migrate_lacks(const char* library, const char* function) {
  char message[1024];
  snprintf(message, sizeof message, "The program calls %s of %s, which the emulator does not have.",
           function, library);
  journal::unchecked(message);
}
