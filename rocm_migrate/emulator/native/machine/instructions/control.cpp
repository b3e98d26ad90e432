// Branches, calls, barriers, traps, clocks and the MODE register.
#include <time.h>

#include <atomic>

#include "../decoder.h"

namespace machine {
namespace {

template <class Condition>
void define_branch(const char* name, Condition taken) {
  define(name, [=](Syntax& syntax) -> Action {
    return [=, target = syntax.branch_target(0)](Wave& wave) {
      if (taken(wave)) wave.jump(target);
    };
  });
}

void define_state_change(const char* names, Wave::State state) {
  define(names, [=](Syntax&) -> Action { return [=](Wave& wave) { wave.state = state; }; });
}

void call(Wave& wave, u32 link, u64 target) {
  wave.set_pair(link, wave.pc);
  wave.return_addresses.push_back(wave.pc);
  wave.jump(target);
}

void define_jumps() {
  define_branch("s_branch", [](Wave&) { return true; });
  define_branch("s_cbranch_scc0", [](Wave& wave) { return !wave.s[kScc]; });
  define_branch("s_cbranch_scc1", [](Wave& wave) { return wave.s[kScc]; });
  define_branch("s_cbranch_vccz", [](Wave& wave) { return !wave.mask(kVcc); });
  define_branch("s_cbranch_vccnz", [](Wave& wave) { return wave.mask(kVcc); });
  define_branch("s_cbranch_execz", [](Wave& wave) { return !wave.exec(); });
  define_branch("s_cbranch_execnz", [](Wave& wave) { return wave.exec(); });

  define("s_getpc_b64", [](Syntax& syntax) -> Action {
    return [to = syntax.scalar_destination(0)](Wave& wave) { wave.set_pair(to, wave.pc); };
  });
  define("s_setpc_b64", [](Syntax& syntax) -> Action {
    return [from = syntax.scalar_source(0, Type::kU64)](Wave& wave) {
      const u64 target = from.read(wave);
      auto& calls = wave.return_addresses;
      if (!calls.empty() && calls.back() == target) calls.pop_back();
      wave.jump(target);
    };
  });
  define("s_swappc_b64", [](Syntax& syntax) -> Action {
    return [link = syntax.scalar_destination(0), from = syntax.scalar_source(1, Type::kU64)](
               Wave& wave) { call(wave, link, from.read(wave)); };
  });
  define("s_call_b64", [](Syntax& syntax) -> Action {
    return [link = syntax.scalar_destination(0), target = syntax.branch_target(1)](Wave& wave) {
      call(wave, link, target);
    };
  });
}

// The shader clock runs at 1 GHz and the real-time clock at 100 MHz, both in the host's time.
constexpr u32 kShaderTick = 1, kRealTimeTick = 10;

u64 read_clock(Wave& wave, u32 nanoseconds_per_tick) {
  wave.core->made_progress = true;  // A loop that waits for a clock will end.
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * u64{1'000'000'000} + now.tv_nsec) / nanoseconds_per_tick;
}

Action clock_reader(Syntax& syntax, u32 tick) {
  return [=, to = syntax.scalar_destination(0)](Wave& wave) {
    wave.set_pair(to, read_clock(wave, tick));
  };
}

struct HardwareField {
  explicit HardwareField(const std::string& text) {
    const auto arguments = arguments_in(text);
    name = arguments.at(0);
    if (arguments.size() < 3) return;
    shift = parse_integer(arguments[1]);
    mask = low_bits(parse_integer(arguments[2]));
  }
  std::string name;
  u32 shift = 0, mask = ~0u;
};

Action mode_writer(u32 shift, u32 mask, ScalarSource from) {
  return [=](Wave& wave) {
    wave.mode = (wave.mode & ~(mask << shift)) | (from.read(wave) & mask) << shift;
  };
}

void define_hardware_registers() {
  define("s_memtime", [](Syntax& syntax) { return clock_reader(syntax, kShaderTick); });
  define("s_memrealtime", [](Syntax& syntax) { return clock_reader(syntax, kRealTimeTick); });
  define("s_sendmsg_rtn_b64", [](Syntax& syntax) {
    if (syntax.text(1) != "sendmsg(MSG_RTN_GET_REALTIME)") throw Unsupported{};
    return clock_reader(syntax, kRealTimeTick);
  });
  define("s_getreg_b32", [](Syntax& syntax) -> Action {
    const HardwareField field(syntax.text(1));
    const u32 to = syntax.scalar_destination(0), shift = field.shift, mask = field.mask;
    if (field.name == "HW_REG_MODE")
      return [=](Wave& wave) { wave.s[to] = wave.mode >> shift & mask; };
    if (field.name == "HW_REG_SHADER_CYCLES") {
      return [=](Wave& wave) {
        wave.s[to] = (read_clock(wave, kShaderTick) & low_bits(20)) >> shift & mask;
      };
    }
    if (field.name.starts_with("HW_REG_HW_ID") || field.name == "HW_REG_XCC_ID") {
      return [=](Wave& wave) { wave.s[to] = 0; };  // Every wave is on the first compute unit.
    }
    throw Unsupported{};
  });
  define("s_setreg_b32 s_setreg_imm32_b32", [](Syntax& syntax) {
    const HardwareField field(syntax.text(0));
    if (field.name != "HW_REG_MODE") throw Unsupported{};
    return mode_writer(field.shift, field.mask, syntax.scalar_source(1));
  });
  define("s_round_mode",
         [](Syntax& syntax) { return mode_writer(0, 0xf, syntax.scalar_source(0)); });
  define("s_denorm_mode",
         [](Syntax& syntax) { return mode_writer(4, 0xf, syntax.scalar_source(0)); });

  define("s_set_gpr_idx_on", [](Syntax& syntax) -> Action {
    u32 operands = 0;
    for (const std::string& name : arguments_in(syntax.text(1))) {
      operands |= name == "DST" ? 8 : 1 << parse_integer(name.substr(3));
    }
    return [=, index = syntax.scalar_source(0)](Wave& wave) {
      wave.s[kM0] = (index.read(wave) & 0xff) | operands << 12;
      wave.indexed_operands = operands;
    };
  });
  define("s_set_gpr_idx_off",
         [](Syntax&) -> Action { return [](Wave& wave) { wave.indexed_operands = 0; }; });
}

}  // namespace

void define_control() {
  define_jumps();
  define_hardware_registers();
  define_state_change("s_endpgm", Wave::kEnded);
  define_state_change("s_barrier", Wave::kAtBarrier);
  define_state_change("s_sleep", Wave::kSleeping);

  // Each instruction finishes before the next starts, and there are no caches.
  define(
      "s_nop v_nop s_waitcnt s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_lgkmcnt s_waitcnt_expcnt "
      "s_waitcnt_depctr s_wait_idle s_delay_alu s_clause s_setprio s_set_inst_prefetch_distance "
      "s_inst_prefetch s_wakeup s_icache_inv s_dcache_inv s_dcache_wb s_gl1_inv",
      [](Syntax&) { return Action(); });
  define(
      "buffer_wbl2 buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol buffer_gl0_inv "
      "buffer_gl1_inv",
      [](Syntax& syntax) -> Action {
        syntax.take_flag("sc1");
        return [](Wave&) { std::atomic_thread_fence(std::memory_order_seq_cst); };
      });
  define("s_sendmsg", [](Syntax& syntax) {
    if (syntax.text(0) != "sendmsg(MSG_DEALLOC_VGPRS)") throw Unsupported{};
    return Action();
  });
  define("s_trap", [](Syntax& syntax) -> Action {
    constexpr i64 kDebugTrap = 3;  // Does nothing without a debugger.
    if (parse_integer(syntax.text(0)) == kDebugTrap) return {};
    return [](Wave&) {
      throw Trouble{Stop::kFault,
                    "stopped at a trap: a failed assert, abort() or __builtin_trap()"};
    };
  });
}

}  // namespace machine
