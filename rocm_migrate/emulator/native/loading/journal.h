// What the emulated processes tell `rocm-migrate`, which reads it in emulator/verdicts.py.
// This uses only the C library, because the redirector is loaded into every process.
#pragma once

namespace journal {

// The program continues after each of these.
void kernel_launched(const char* name);
void warn(const char* message);
// Something that may be the emulator's limit and not the program's fault. If the run then fails,
// it is unchecked.
void doubt(const char* message);
void withdraw_doubt(const char* message);
// Names the kernel that a time limit would interrupt. An empty name means none.
void now_running(const char* name);

// These end the process.
[[noreturn]] void fault(const char* message);
[[noreturn]] void unchecked(const char* message);

}  // namespace journal
