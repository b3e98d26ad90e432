// Turns machine code into actions, by way of the text that ROCm's disassembler prints for it.
//
// To add an instruction, add a line to the table of its family in instructions/. Its meaning is in
// AMD's "CDNA3" and "RDNA3 Instruction Set Architecture" guides. Where the two give one instruction
// different names, the line lists both.
#pragma once

#include <atomic>
#include <functional>

#include "syntax.h"

namespace machine {

using Action = std::function<void(Wave&)>;

struct Instruction {
  Action action;
  u64 end;                                                 // The address of the next instruction.
  mutable std::atomic<const Instruction*> next = nullptr;  // That instruction, once it is decoded.
};

// Decodes the instruction at the start of `code`, which is in device memory. One that the emulator
// lacks gives an action that stops the run. Only one thread may call this at a time.
Instruction decode(const Target& target, std::span<const std::byte> code);

// Throws Unsupported if the text has a name, operand or modifier that the emulator lacks.
Action decode_text(Family family, std::string_view text, u64 next_address);

// Makes the action for one instruction. An empty action means that there is nothing to do.
using Decoder = std::function<Action(Syntax&)>;

// Adds to the table. `names` are whole names, separated by spaces, without suffixes such as _e32.
void define(std::string_view names, Decoder decoder);

// One for each file in instructions/.
void define_control();
void define_scalar();
void define_integer();
void define_floating();
void define_conversions();
void define_comparisons();
void define_dot_products();
void define_cross_lane();
void define_transfers();
void define_atomics();

}  // namespace machine
