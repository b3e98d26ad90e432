// One running block: its waves, its shared memory and its barrier.
#pragma once

#include "dispatch.h"

namespace machine {

class Block {
 public:
  enum Status {
    kEnded,
    kBusy,     // Its waves only met at a barrier.
    kLooping,  // A wave used up its turn.
    kSleeping,
  };

  // A Block object is reused, because its registers are costly to allocate.
  void start(Grid& grid, const Dispatch& dispatch, Core& core, u64 index);

  // Gives each wave one turn.
  Status advance(Hostcall& hostcall);

  // Whether the block has come back to an earlier state while global memory stayed the same, which
  // proves that it loops for as long as memory does. `epoch` counts the changes to memory.
  bool repeats(u64 epoch);

  // Describes `trouble` at the location where the block loops.
  Stop stop_in_loop(const Trouble& trouble) const;

 private:
  void run(Wave& wave, Hostcall& hostcall);
  u64 fingerprint() const;
  Stop stop(const Trouble& trouble, u32 wave_index, u64 address) const;

  Grid* grid_;
  u64 index_;
  std::vector<std::unique_ptr<Wave>> storage_;
  std::span<std::unique_ptr<Wave>> waves_;
  std::vector<std::byte> shared_;

  struct LoopSearch {
    u64 epoch = ~u64{0}, fingerprint = 0, steps = 0;
    bool found = false;
  } search_;
};

}  // namespace machine
