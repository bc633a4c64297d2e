// The conformance suite's kernels. Each shows one thing that a driver has to pass on.

typedef struct {
  u32 count, factor;
  u64 offset;
} Affine;

// A null input stands for 0, 1, 2 and so on.
KERNEL affine(GLOBAL const u64 *in, GLOBAL u64 *out, Affine p) {
  u32 i = GLOBAL_X;
  if (i < p.count) out[i] = (in ? in[i] : i) * p.factor + p.offset;
}

// On 2 x 3 x 4 groups of 8 x 2 threads, each thread writes where it is.
KERNEL locate(GLOBAL u32 *out) {
  out[(GROUP_Z * 6 + GLOBAL_Y) * 16 + GLOBAL_X] = GROUP_Z << 16 | GLOBAL_Y << 8 | GLOBAL_X;
}

typedef struct {
  u32 count;
} Count;

// One group reverses the data by way of shared memory.
KERNEL reverse(GLOBAL u32 *data, Count p SHARED_PARAM(u32, held)) {
  SHARED_BEGIN(u32, held)
  for (u32 i = THREAD_X; i < p.count; i += THREADS_X) held[i] = data[i];
  BARRIER();
  for (u32 i = THREAD_X; i < p.count; i += THREADS_X) data[i] = held[p.count - 1 - i];
}

KERNEL arithmetic(GLOBAL float *data, Count p) {
  if (GLOBAL_X >= p.count) return;
  GLOBAL float *v = data + 3 * GLOBAL_X;
  float a = v[0], b = v[1], c = v[2];
  v[0] = a / b;
  v[1] = sqrt(a);
  v[2] = a * b + c;
}

// Takes long: each step of the xorshift generator needs the one before.
KERNEL churn(GLOBAL u32 *state, Count p) {
  u32 x = *state;
  for (u32 i = 0; i < p.count; i++) {
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
  }
  *state = x;
}

// Traps unless count is 0. It has no trap on other makers' devices, where the test skips it.
KERNEL fault(Count p) {
#ifdef BATON_NVIDIA
  if (p.count) asm volatile("trap;");
#endif
}
