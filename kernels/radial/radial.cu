// Radial profiles, as radial.go defines them. The grid is (chunk of a frame, window of bins, frame).
//
// A group keeps its window's counters in shared memory and adds them to the result at the end.
// Only 32-bit atomics are fast there, so a value goes into two counters, 16 bits to each; the upper
// one is seldom touched. A thread takes eight neighbours, and adds a run in one bin at once.

typedef struct {
  i32 pixels, stride, bins, window, chunk, weighted;
} Arguments;

// The counters, each an array of Arguments.window. The last two exist only with corrections.
enum { SUM_LOW, SUM_HIGH, LOST, LOST_WEIGHT_LOW, LOST_WEIGHT_HIGH };
#define COUNTER(which, bin) counters[(which) * a.window + (bin)]

#define UNIT_WEIGHT ((u64)1 << 31)

FUNCTION bool is_valid(i32 value) { return (u32)value - 0x7fffffffu > 1; }

FUNCTION void add_pixel(LOCAL u32 *counters, GLOBAL const u32 *RESTRICT weight, i32 value, u32 bin, Arguments a) {
  if (bin >= (u32)a.window) return;
  if (is_valid(value)) {
    atomic_add(&COUNTER(SUM_LOW, bin), (u32)value & 0xffff);
    if (value >> 16) atomic_add(&COUNTER(SUM_HIGH, bin), (u32)(value >> 16));
    return;
  }
  atomic_add(&COUNTER(LOST, bin), 1u);
  if (a.weighted) {
    atomic_add(&COUNTER(LOST_WEIGHT_LOW, bin), *weight & 0xffff);
    atomic_add(&COUNTER(LOST_WEIGHT_HIGH, bin), *weight >> 16);
  }
}

FUNCTION void add_eight(LOCAL u32 *counters, GLOBAL const u32 *RESTRICT weights, int4 left, int4 right, uint4 pairs,
                        u32 first_bin, Arguments a) {
  i32 values[8] = {left.x, left.y, left.z, left.w, right.x, right.y, right.z, right.w};
  u32 bins[8] = {pairs.x & 0xffff, pairs.x >> 16, pairs.y & 0xffff, pairs.y >> 16,
                 pairs.z & 0xffff, pairs.z >> 16, pairs.w & 0xffff, pairs.w >> 16};
  if ((left.x | left.y | left.z | left.w | right.x | right.y | right.z | right.w) >> 16) {
#pragma unroll
    for (int i = 0; i < 8; i++) add_pixel(counters, weights + i, values[i], bins[i] - first_bin, a);
    return;
  }
  u32 run = 0;
#pragma unroll
  for (int i = 0; i < 8; i++) {
    run += values[i];
    if (i == 7 || bins[i] != bins[(i + 1) % 8]) {
      if (run && bins[i] - first_bin < (u32)a.window) atomic_add(&COUNTER(SUM_LOW, bins[i] - first_bin), run);
      run = 0;
    }
  }
}

KERNEL radial_sum(GLOBAL const i32 *RESTRICT pixels, GLOBAL const u64 *RESTRICT totals, GLOBAL u64 *result,
                  Arguments a SHARED_PARAM(u32, counters)) {
  SHARED_BEGIN(u32, counters)
  GLOBAL const i32 *frame = pixels + (u64)GROUP_Z * a.stride;
  GLOBAL const u16 *bins = (GLOBAL const u16 *)(totals + 2 * a.bins);
  GLOBAL const u32 *weights = (GLOBAL const u32 *)(bins + (a.pixels + 7) / 8 * 8);
  int first_bin = GROUP_Y * a.window;
  for (int i = THREAD_X; i < (a.weighted ? 5 : 3) * a.window; i += THREADS_X) counters[i] = 0;
  BARRIER();

  int from = GROUP_X * a.chunk, to = min(from + a.chunk, a.pixels), whole = to / 8 * 8;
  for (int i = from + 8 * THREAD_X; i < whole; i += 8 * THREADS_X) {
    GLOBAL const int4 *eight = (GLOBAL const int4 *)(frame + i);
    add_eight(counters, weights + i, eight[0], eight[1], *(GLOBAL const uint4 *)(bins + i), first_bin, a);
  }
  for (int i = whole + THREAD_X; i < to; i += THREADS_X) add_pixel(counters, weights + i, frame[i], bins[i] - first_bin, a);
  BARRIER();

  for (int i = THREAD_X; i < min(a.window, a.bins - first_bin); i += THREADS_X) {
    int bin = first_bin + i;
    u64 sum = COUNTER(SUM_LOW, i) + (u64)((i64)(i32)COUNTER(SUM_HIGH, i) * 65536), lost = COUNTER(LOST, i);
    u64 lost_weight = a.weighted ? COUNTER(LOST_WEIGHT_LOW, i) + ((u64)COUNTER(LOST_WEIGHT_HIGH, i) << 16) : lost * UNIT_WEIGHT;
    GLOBAL u64 *out = result + 3 * ((u64)GROUP_Z * a.bins + bin);
    if (sum) atomic_add64(&out[0], sum);
    if (lost || GROUP_X == 0) {
      atomic_add64(&out[1], (GROUP_X == 0 ? totals[2 * bin] : 0) - lost);
      atomic_add64(&out[2], (GROUP_X == 0 ? totals[2 * bin + 1] : 0) - lost_weight);
    }
  }
}
