#include "hostcall.h"

#include <algorithm>

namespace machine {
namespace {

constexpr u64 kPackets = 1024;
constexpr u32 kPrintfService = 2, kMemoryService = 3;

struct Header {
  u64 next, active_lanes;
  u32 service, waiting;
};

struct Buffer {
  u64 headers_address, payloads_address, doorbell_address;
  u64 free_stack, ready_stack,
      index_mask;  // The top of a stack is an index, combined with a tag that counts up.
  alignas(64) u64 doorbell[8];
  Header headers[kPackets];
  u64 payloads[kPackets][kMaxLanes][8];
};

// The words of a printf message. Strings are stored inline, padded to whole words.
class Words {
 public:
  explicit Words(std::span<const u64> words) : words_(words) {}
  bool empty() const { return words_.empty(); }

  u64 number() {
    if (empty()) return 0;
    const u64 word = words_.front();
    words_ = words_.subspan(1);
    return word;
  }

  std::string string() {
    const char* start = reinterpret_cast<const char*>(words_.data());
    std::string text(start, strnlen(start, words_.size_bytes()));
    words_ = words_.subspan(std::min(text.size() / 8 + 1, words_.size()));
    return text;
  }

 private:
  std::span<const u64> words_;
};

// Formats one conversion, such as "%-*.3lf".
std::string convert(std::string_view conversion, Words& words) {
  std::string pattern;
  for (const char character : conversion) {
    if (character == '*') {
      const int number = i32(words.number());
      if (number < 0 && pattern.ends_with('.')) {
        pattern.pop_back();
      } else {
        pattern += std::to_string(number);
      }
    } else if (character != 'L') {
      pattern += character;
    }
  }
  const char type = conversion.back();
  if (type == 's') {
    std::erase(pattern, 'l');
    return format(pattern.c_str(), words.string().c_str());
  }
  const u64 word = words.number();
  if (type == 'n') return "";
  if (std::strchr("fFeEgGaA", type)) return format(pattern.c_str(), std::bit_cast<double>(word));
  return format(pattern.c_str(), word);
}

std::string format_message(Words& words) {
  const std::string pattern = words.string();
  std::string text;
  for (size_t at = 0; at < pattern.size();) {
    const size_t start = pattern.find('%', at);
    text.append(pattern, at, start - at);
    if (start == pattern.npos) break;
    const size_t end = pattern.find_first_not_of("-+ #0123456789.*hljztL", start + 1);
    if (end == pattern.npos) break;
    const auto conversion = std::string_view(pattern).substr(start, end + 1 - start);
    if (pattern[end] == '%') {
      text += '%';
    } else if (!std::strchr("diouxXfFeEgGaAcspn", pattern[end])) {
      text += conversion;
    } else if (words.empty()) {
      break;
    } else {
      text += convert(conversion, words);
    }
    at = end + 1;
  }
  return text;
}

// words[0] is an address to free, or else words[1] is a size to allocate.
void serve_memory(u64* words) {
  constexpr size_t kSlab = 2 << 20;  // The allocator finds a slab's header by its alignment.
  constexpr size_t kLargest = size_t{1} << 32;
  static std::mutex mutex;
  static auto& buffers = *new std::map<u64, std::unique_ptr<DeviceBuffer>>;
  const std::lock_guard lock(mutex);
  if (words[0]) {
    if (buffers.erase(words[0])) return;
    throw Trouble{Stop::kFault, "freed a pointer that malloc did not return, or freed it twice"};
  }
  const size_t size = words[1];
  if (size > kLargest) return;
  auto buffer = std::make_unique<DeviceBuffer>(size, "device malloc", size == kSlab ? kSlab : 4096);
  std::memset(buffer->data(), kPoison, size);
  words[0] = address_of(buffer->data());
  buffers[words[0]] = std::move(buffer);
}

}  // namespace

void Output::add(u64 block, std::FILE* stream, std::string text) {
  constexpr size_t kMostPending = 1 << 20;
  const std::lock_guard lock(mutex_);
  pending_bytes_ += text.size() + 1;
  pending_.emplace(block, std::pair(stream, std::move(text)));
  if (pending_bytes_ > kMostPending) flush();
}

void Output::flush() {
  if (pending_.empty()) return;
  for (const auto& [block, message] : pending_) {
    std::fwrite(message.second.data(), 1, message.second.size(), message.first);
  }
  std::fflush(stdout);
  pending_.clear();
  pending_bytes_ = 0;
}

Hostcall::Hostcall() : buffer_(sizeof(Buffer), "the printf buffer") {
  auto& buffer = *reinterpret_cast<Buffer*>(buffer_.data());
  buffer.headers_address = address_of(buffer.headers);
  buffer.payloads_address = address_of(buffer.payloads);
  buffer.doorbell_address = address_of(buffer.doorbell);
  buffer.index_mask = kPackets - 1;
  for (u64 index = 0; index < kPackets; ++index) buffer.headers[index].next = index + 1;
  buffer.free_stack = kPackets;  // Index 0 with a tag, since 0 itself means an empty stack.
}

bool Hostcall::serve(Output& output, u64 block) {
  auto& buffer = *reinterpret_cast<Buffer*>(buffer_.data());
  if (!buffer.ready_stack) return false;
  while (buffer.ready_stack) {
    const u64 index = buffer.ready_stack % kPackets;
    Header& header = buffer.headers[index];
    for (const u32 lane : LanesIn{header.active_lanes}) {
      u64* words = buffer.payloads[index][lane];
      if (header.service == kPrintfService) {
        serve_printf(words, output, block);
      } else if (header.service == kMemoryService) {
        serve_memory(words);
      } else {
        throw Trouble{Stop::kUnchecked,
                      format("uses hostcall service %u, which the emulator lacks", header.service)};
      }
    }
    header.waiting = 0;
    buffer.ready_stack = header.next;
  }
  return true;
}

// A message comes in pieces of up to seven words, each after one word that describes it.
void Hostcall::serve_printf(u64* words, Output& output, u64 block) {
  constexpr u64 kBegin = 1, kEnd = 2;
  const u64 descriptor = words[0];
  const u64 id = descriptor & kBegin ? ++next_id_ : descriptor >> 8;
  std::vector<u64>& message = messages_[id];
  message.insert(message.end(), words + 1, words + 1 + (descriptor >> 5 & 7));
  words[0] = id << 8 | (descriptor & 0xff & ~kBegin);
  if (descriptor & kEnd) {
    Words reader(message);
    std::FILE* stream = reader.number() & 1 ? stderr : stdout;
    std::string text = format_message(reader);
    words[0] = text.size();
    output.add(block, stream, std::move(text));
    messages_.erase(id);
  }
}

u64 device_heap() {
  static const DeviceBuffer& heap = *new DeviceBuffer(128 << 10, "the device heap");
  return address_of(heap.data());
}

}  // namespace machine
