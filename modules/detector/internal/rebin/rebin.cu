// Sums in cells, as rebin.go defines them, and in its order. The grid's Y is the frame.
//
// Eight threads are the lanes of a segment, so they read its entries together. A group's segments are
// neighbouring cells of one tile, whose pixels then come from the cache.

#define GROUP_THREADS 128
#define LANES 8
#define TILE_WIDTH 128
#define SHARE_STEP 0x1.0001p-16f  // 1 / 65535

typedef struct {
  double clip;
  i64 result_from;
  i32 width, stride, segments, cells, slots_from, entries_from, floats, weighted, narrow, round;
  float darks;
  i32 unused;
} Arguments;

enum { BOUNDED = 1, SCATTERED = 2, CLIPPING = 4, FINAL = 8 };

// The words of a segment, the floats of a partial, and those of a cell's bounds.
enum { FROM, ORIGIN, CELL, SLOT, SEGMENT_WORDS };
enum { SIGNAL, VARIANCE, WEIGHT, PIXELS, SQUARES, PARTIAL_FLOATS };
enum { LOW, HIGH, MEAN, BOUNDS_FLOATS };

KERNEL rebin_segments(GLOBAL const i32 *RESTRICT pixels, GLOBAL const u32 *RESTRICT matrix, GLOBAL const float *RESTRICT weights,
                      GLOBAL const float *RESTRICT dark, GLOBAL float *RESTRICT partials, GLOBAL const float *RESTRICT bounds, Arguments a) {
  SHARED float lanes[PARTIAL_FLOATS][GROUP_THREADS + 1];
  int number = GLOBAL_X / LANES, lane = THREAD_X % LANES;
  bool real = number < a.segments;
  GLOBAL const u32 *segment = matrix + SEGMENT_WORDS * min(number, a.segments - 1);
  GLOBAL const u32 *entries = matrix + a.entries_from;
  GLOBAL const i32 *frame = pixels + (u64)GROUP_Y * a.stride;
  float low = 0, high = 0, mean = 0;
  if (a.round & BOUNDED) {
    GLOBAL const float *own = bounds + BOUNDS_FLOATS * ((u64)GROUP_Y * a.cells + segment[CELL]);
    low = own[LOW], high = own[HIGH], mean = own[MEAN];
  }

  float signal = 0, variance = 0, weight = 0, count = 0, squares = 0;
  u32 origin = segment[ORIGIN], to = real ? segment[SEGMENT_WORDS + FROM] : 0;
#pragma unroll 4
  for (u32 i = segment[FROM] + lane; i < to; i += LANES) {
    u32 entry = entries[i], place = (entry & 0xffff) / 2;
    u32 at = origin + place / TILE_WIDTH * a.width + place % TILE_WIDTH;
    i32 bits = frame[at];
    float x = a.floats ? as_float(bits) : (float)bits, n = a.weighted ? weights[at] : 1.0f;
    float s = a.darks != 0 ? x - a.darks * dark[at] : x;
    bool valid = (a.floats || (u32)bits - 0x7fffffffu > 1) && fabs(s) < INFINITY && n > 0;
    float v = valid ? (x > 1 ? x : 1.0f) : 0.0f, root = (float)(entry >> 16) * SHARE_STEP, c = root * root;
    s = valid ? s : 0.0f, n = valid ? n : 0.0f;
    if ((a.round & BOUNDED) && !(s >= low * n && s <= high * n)) c = 0;
    float w = c * n, d = c * (s - mean * n);
    signal += c * s;
    variance += a.round & SCATTERED ? d * d : c * c * v;
    weight += w;
    count += valid ? c : 0.0f;
    squares += w * w;
  }
  lanes[SIGNAL][THREAD_X] = signal, lanes[VARIANCE][THREAD_X] = variance, lanes[WEIGHT][THREAD_X] = weight;
  lanes[PIXELS][THREAD_X] = count, lanes[SQUARES][THREAD_X] = squares;
  BARRIER();

  if (real && lane < PARTIAL_FLOATS) {
    LOCAL const float *l = &lanes[lane][THREAD_X - lane];
    partials[PARTIAL_FLOATS * ((u64)GROUP_Y * a.segments + segment[SLOT]) + lane] =
        ((l[0] + l[1]) + (l[2] + l[3])) + ((l[4] + l[5]) + (l[6] + l[7]));
  }
}

// As logOf in cells.go.
FUNCTION double log_of(double x) {
  double whole = 0;
  for (; x > 1.5; x *= 0.5) whole += 0.6931471805599453;
  double z = (x - 1) / (x + 1), series = 0;
  for (int k = 13; k > 0; k -= 2) series = series * (z * z) + 2.0 / k;
  return whole + series * z;
}

KERNEL rebin_cells(GLOBAL const u32 *RESTRICT matrix, GLOBAL const float *RESTRICT partials, GLOBAL float *RESTRICT bounds,
                   GLOBAL u8 *RESTRICT result, Arguments a) {
  if (GLOBAL_X >= a.cells) return;
  GLOBAL const u32 *slots = matrix + a.slots_from + GLOBAL_X;
  double sums[PARTIAL_FLOATS] = {0, 0, 0, 0, 0};
#pragma unroll 4
  for (u32 slot = slots[0]; slot < slots[1]; slot++) {
    GLOBAL const float *partial = partials + PARTIAL_FLOATS * ((u64)GROUP_Y * a.segments + slot);
#pragma unroll
    for (int i = 0; i < PARTIAL_FLOATS; i++) sums[i] += partial[i];
  }

  u64 cell = (u64)GROUP_Y * a.cells + GLOBAL_X;
  if (a.round & FINAL) {
#pragma unroll
    for (int i = 0; i < SQUARES; i++) {
      if (a.narrow) ((GLOBAL float *)(result + a.result_from))[SQUARES * cell + i] = (float)sums[i];
      else ((GLOBAL double *)(result + a.result_from))[SQUARES * cell + i] = sums[i];
    }
    return;
  }

  GLOBAL float *own = bounds + BOUNDS_FLOATS * cell;
  float low = a.round & BOUNDED ? own[LOW] : -INFINITY, high = a.round & BOUNDED ? own[HIGH] : INFINITY;
  double mean = sums[WEIGHT] > 0 ? sums[SIGNAL] / sums[WEIGHT] : 0;
  if ((a.round & CLIPPING) && sums[SQUARES] > 0) {
    double chauvenet = 2 * log_of((sums[PIXELS] > 3 ? sums[PIXELS] : 3) / 2.5066282746310002);
    double reach = sqrt((chauvenet > a.clip * a.clip ? chauvenet : a.clip * a.clip) * sums[VARIANCE] / sums[SQUARES]) + 1e-6 * fabs(mean);
    if ((float)(mean - reach) > low) low = (float)(mean - reach);
    if ((float)(mean + reach) < high) high = (float)(mean + reach);
  }
  own[LOW] = low, own[HIGH] = high, own[MEAN] = (float)mean;
}
