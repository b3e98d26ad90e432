// The services that device code asks of the host: printf, assert's message, and malloc.
#pragma once

#include <cstdio>
#include <map>
#include <mutex>

#include "memory.h"

namespace machine {

// What a launch prints. It is written in the order of the blocks, whichever cores ran them.
class Output {
 public:
  ~Output() { flush(); }
  void add(u64 block, std::FILE* stream, std::string text);

 private:
  void flush();

  std::mutex mutex_;
  std::multimap<u64, std::pair<std::FILE*, std::string>> pending_;
  size_t pending_bytes_ = 0;
};

// One core's end of the protocol in ROCm's device library (ockl's hostcall_impl.cl).
class Hostcall {
 public:
  Hostcall();
  u64 address() const { return address_of(buffer_.data()); }

  // Answers the requests that are waiting, and returns whether there were any.
  bool serve(Output& output, u64 block);

 private:
  void serve_printf(u64* words, Output& output, u64 block);

  DeviceBuffer buffer_;
  std::map<u64, std::vector<u64>> messages_;  // Those begun and not yet ended, by id.
  u64 next_id_ = 0;
};

// The state of the device library's allocator. It lasts as long as the process.
u64 device_heap();

}  // namespace machine
