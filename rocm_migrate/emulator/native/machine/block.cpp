#include "block.h"

#include <cxxabi.h>

#include <algorithm>

namespace machine {
namespace {

std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

bool is_library_line(const std::string& line) {
  for (const char* folder : {"/include/hip/", "/lib/clang/", "/include/c++/"}) {
    if (line.find(folder) != line.npos) return true;
  }
  return false;
}

// The source line and the calls that led to it, except those inside HIP's and the compiler's
// headers.
std::string backtrace(const CodeObject& code, const Wave& wave, u64 address) {
  constexpr size_t kMostCalls = 8;
  std::vector<std::string> lines = code.source_lines(address);
  const auto& calls = wave.return_addresses;
  for (size_t depth = 1; depth <= std::min(calls.size(), kMostCalls); ++depth) {
    for (auto& line : code.source_lines(calls[calls.size() - depth] - 4)) lines.push_back(line);
  }
  if (!std::all_of(lines.begin(), lines.end(), is_library_line))
    std::erase_if(lines, is_library_line);
  if (lines.empty()) return "\n  Build with -g to see the source line.";
  std::string text;
  for (const std::string& line : lines)
    text += (text.empty() ? "\n  at " : "\n  called from ") + line;
  return text;
}

}  // namespace

void Block::start(Grid& grid, const Dispatch& dispatch, Core& core, u64 index) {
  grid_ = &grid;
  index_ = index;
  search_ = {};
  shared_.assign(grid.shared_bytes() + kWordPadding, std::byte{kPoison});
  while (storage_.size() < grid.block_waves()) storage_.emplace_back(new Wave);
  waves_ = std::span(storage_).first(grid.block_waves());
  for (u32 wave = 0; wave < waves_.size(); ++wave) {
    waves_[wave]->core = &core;
    waves_[wave]->shared = std::span(shared_).first(grid.shared_bytes());
    dispatch.start_wave(*waves_[wave], index, wave);
  }
}

void Block::run(Wave& wave, Hostcall& hostcall) {
  const CodeObject& code = *grid_->kernel.code;
  u64 end = wave.pc + 4;  // Of the last instruction that was started.
  try {
    do {
      wave.state = Wave::kRunning;
      while (wave.state == Wave::kRunning) {
        const Instruction* instruction = &code.instruction_at(wave.pc);
        // Following `next` is quicker than looking each address up.
        for (;;) {
          wave.pc = end = instruction->end;
          instruction->action(wave);
          if (wave.pc != end || wave.state != Wave::kRunning) break;
          instruction = &code.instruction_after(*instruction);
        }
      }
    } while (wave.state == Wave::kSleeping && hostcall.serve(grid_->output, index_));
  } catch (const Trouble& trouble) {
    u32 index = 0;
    while (waves_[index].get() != &wave) ++index;
    throw stop(trouble, index, end - 4);
  }
}

Block::Status Block::advance(Hostcall& hostcall) {
  Status status = kEnded;
  for (const auto& wave : waves_) {
    if (wave->state != Wave::kEnded && wave->state != Wave::kAtBarrier) run(*wave, hostcall);
    if (wave->state == Wave::kAtBarrier) status = std::max(status, kBusy);
    if (wave->state == Wave::kPaused) status = std::max(status, kLooping);
    if (wave->state == Wave::kSleeping) status = kSleeping;
  }
  if (status == kBusy) {  // Waves that have ended do not block a barrier.
    for (const auto& wave : waves_) {
      if (wave->state == Wave::kAtBarrier) wave->state = Wave::kPaused;
    }
  }
  return status;
}

u64 Block::fingerprint() const {
  u64 hash = 0;
  const auto add = [&](const void* start, size_t size) {
    const std::string_view bytes(static_cast<const char*>(start), size);
    hash = hash * 0x9e3779b97f4a7c15 + std::hash<std::string_view>{}(bytes);
  };
  add(shared_.data(), shared_.size());
  const u32 rows = std::min(grid_->kernel.vector_registers, kFirstAccumulator);
  for (const auto& wave : waves_) {
    add(&wave->state, sizeof wave->state);
    if (wave->state == Wave::kEnded) continue;
    add(&wave->pc, sizeof wave->pc);
    add(wave->s, sizeof wave->s);
    // A function that is called through a pointer may use more than the kernel declares.
    const bool calls = !wave->return_addresses.empty();
    add(wave->v, (calls ? kFirstAccumulator : rows) * sizeof(Row));
    if (family_of(grid_->kernel.code->target()) == Family::kCdna)
      add(wave->v + kFirstAccumulator, rows * sizeof(Row));
    for (u32 lane = 0; lane < wave->lanes; ++lane)
      add(wave->stack.of_lane(lane), wave->stack.used());
  }
  return hash;
}

// Brent's cycle search: compare with the state that was saved at the last power of two.
bool Block::repeats(u64 epoch) {
  if (search_.epoch != epoch) {
    search_ = {.epoch = epoch};
    return false;
  }
  if (search_.found) return true;
  const u64 now = fingerprint();
  search_.found = search_.steps > 0 && now == search_.fingerprint;
  if (std::has_single_bit(++search_.steps)) search_.fingerprint = now;
  return search_.found;
}

Stop Block::stop_in_loop(const Trouble& trouble) const {
  u32 index = 0;
  while (index + 1 < waves_.size() &&
         (waves_[index]->state == Wave::kEnded || waves_[index]->state == Wave::kAtBarrier)) {
    ++index;
  }
  return stop(trouble, index, waves_[index]->pc);
}

Stop Block::stop(const Trouble& trouble, u32 wave_index, u64 address) const {
  const Wave& wave = *waves_[wave_index];
  const u32 lane = trouble.lane >= 0 ? trouble.lane : std::countr_zero(wave.exec()) % 64;
  const Size3 block = position_in(grid_->launch.grid, index_);
  const Size3 thread = position_in(grid_->launch.block, wave_index * wave.lanes + lane);
  return Stop(
      trouble.kind,
      format("The kernel %s %s.\n  in block (%u, %u, %u), thread (%u, %u, %u)%s",
             demangled(grid_->kernel.name).c_str(), trouble.what.c_str(), block.x, block.y, block.z,
             thread.x, thread.y, thread.z, backtrace(*grid_->kernel.code, wave, address).c_str()));
}

}  // namespace machine
