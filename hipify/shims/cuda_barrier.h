// The barriers, pipelines and memcpy_async of libcu++. They count arrivals and spin, so lanes of
// one wave must not wait for each other from different branches.
namespace cuda {
template <size_t Alignment> struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;
  __host__ __device__ explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
  __host__ __device__ constexpr operator size_t() const { return value; }
};

template <thread_scope Scope> class barrier {
  atomic<unsigned long long, Scope> arrivals;  // of all phases, so it is never reset
  unsigned long long expected;

 public:
  using arrival_token = unsigned long long;  // the count at which the phase is complete
  barrier() = default;
  __host__ __device__ explicit barrier(ptrdiff_t count) : arrivals(0), expected(count) {}
  __host__ __device__ friend void init(barrier *self, ptrdiff_t count) {
    self->arrivals = 0, self->expected = count;
  }
  __host__ __device__ arrival_token arrive(ptrdiff_t count = 1) {
    return (arrivals.fetch_add(count, memory_order_acq_rel) / expected + 1) * expected;
  }
  __host__ __device__ void wait(arrival_token token) const {
    while (arrivals.load(memory_order_acquire) < token) {
#if defined(__HIP_DEVICE_COMPILE__)
      __builtin_amdgcn_s_sleep(1);
#endif
    }
  }
  __host__ __device__ void arrive_and_wait() { wait(arrive()); }
  __host__ __device__ void wait_for_phases(unsigned long long phases) const {
    wait(phases * expected);
  }
};

template <thread_scope Scope> struct pipeline_stage {
  barrier<Scope> produced, consumed;
};
template <thread_scope Scope, unsigned char Stages> struct pipeline_shared_state {
  pipeline_stage<Scope> stages[Stages];
};

template <thread_scope Scope> struct pipeline {
  pipeline_stage<Scope> *stages;
  unsigned count, head, tail;
  __device__ void producer_acquire() {
    stages[head % count].consumed.wait_for_phases(head / count);
  }
  __device__ void producer_commit() { stages[head++ % count].produced.arrive(); }
  __device__ void consumer_wait() {
    stages[tail % count].produced.wait_for_phases(tail / count + 1);
  }
  __device__ void consumer_release() { stages[tail++ % count].consumed.arrive(); }
};
// A thread's own copies are already complete.
template <> struct pipeline<thread_scope_thread> {
  __device__ void producer_acquire() {}
  __device__ void producer_commit() {}
  __device__ void consumer_wait() {}
  __device__ void consumer_release() {}
};
template <unsigned char Prior>
__device__ inline void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) {}
__device__ inline pipeline<thread_scope_thread> make_pipeline() { return {}; }

// The first `producers` threads produce and the others consume; with none given, all do both.
template <class Group, thread_scope Scope, unsigned char Stages>
__device__ inline pipeline<Scope> make_pipeline(const Group &group,
                                                pipeline_shared_state<Scope, Stages> *state,
                                                size_t producers = 0) {
  for (unsigned stage = group.thread_rank(); stage < Stages; stage += group.size()) {
    init(&state->stages[stage].produced, producers ? producers : group.size());
    init(&state->stages[stage].consumed, group.size() - producers);
  }
  group.sync();
  return {state->stages, Stages, 0, 0};
}
enum class pipeline_role { producer, consumer };
template <class Group, unsigned char Stages>
__device__ inline pipeline<thread_scope_block> make_pipeline(
    const Group &group, pipeline_shared_state<thread_scope_block, Stages> *state,
    pipeline_role role) {
  auto &counter = state->stages[0].produced;
  if (group.thread_rank() == 0) init(&counter, 1);
  group.sync();
  if (role == pipeline_role::producer) counter.arrive();
  group.sync();
  const size_t producers = counter.arrive(0) - 1;
  group.sync();
  return make_pipeline(group, state, producers);
}

template <class Size, class Sync>
__host__ __device__ inline void memcpy_async(void *to, const void *from, Size bytes, Sync &) {
  cuda_to_hip::copy(to, from, bytes);
}
template <class Group, class Size, class Sync>
__device__ inline void memcpy_async(const Group &group, void *to, const void *from, Size bytes,
                                    Sync &) {
  cuda_to_hip::copy(to, from, bytes, group.thread_rank(), group.size());
}
}  // namespace cuda
