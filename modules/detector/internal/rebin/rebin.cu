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
  i32 pitch, stride, segments, cells, members_from, entries_from, floats, weighted, narrow, round;
  float darks;
  i32 unused;
} Arguments;

enum { BOUNDED = 1, STARTING = 2, SCATTERED = 4, CLIPPING = 8, FINAL = 16 };

// The words of a segment, and the floats of a partial.
enum { FROM, ORIGIN, CELL, SEGMENT_WORDS };
enum { SIGNAL, VARIANCE, WEIGHT, PIXELS, SQUARES, PARTIAL_FLOATS };

#define FRAME_PARAMS \
  GLOBAL const i32 *RESTRICT pixels, GLOBAL const u32 *RESTRICT matrix, GLOBAL const float *RESTRICT weights, GLOBAL const float *RESTRICT dark

typedef struct {
  float low, high;
} Bounds;

typedef struct {
  double signal, weight;
} Start;

// A pixel's share is 0 unless it counts.
typedef struct {
  float share, signal, variance, weight;
} Part;

FUNCTION Bounds bounds_of(GLOBAL const Bounds *bounds, u32 cell, Arguments a) {
  Bounds own = {-INFINITY, INFINITY};
  if (a.round & BOUNDED) own = bounds[(u64)GROUP_Y * a.cells + cell];
  return own;
}

FUNCTION Part part_of(FRAME_PARAMS, u32 origin, u32 i, Bounds limits, Arguments a) {
  u32 entry = matrix[a.entries_from + i], place = (entry & 0xffff) / 2, at = origin + place / TILE_WIDTH * a.pitch + place % TILE_WIDTH;
  i32 bits = pixels[(u64)GROUP_Y * a.stride + at];
  float x = a.floats ? as_float(bits) : (float)bits, n = a.weighted ? weights[at] : 1.0f;
  float s = a.darks != 0 ? x - a.darks * dark[at] : x, root = (float)(entry >> 16) * SHARE_STEP;
  bool counts = (a.floats || (u32)bits - 0x7fffffffu > 1) && fabs(s) < INFINITY && n > 0 && s >= limits.low * n && s <= limits.high * n;
  Part part = {counts ? root * root : 0.0f, counts ? s : 0.0f, counts && x > 1 ? x : 1.0f, counts ? n : 0.0f};
  return part;
}

KERNEL rebin_segments(FRAME_PARAMS, GLOBAL float *RESTRICT partials, GLOBAL const Bounds *RESTRICT bounds, Arguments a) {
  SHARED float lanes[PARTIAL_FLOATS][GROUP_THREADS + 1];
  int number = GLOBAL_X / LANES, lane = THREAD_X % LANES;
  bool real = number < a.segments;
  GLOBAL const u32 *segment = matrix + SEGMENT_WORDS * min(number, a.segments - 1);
  Bounds limits = bounds_of(bounds, segment[CELL], a);

  float signal = 0, variance = 0, weight = 0, count = 0, squares = 0;
  u32 origin = segment[ORIGIN], to = real ? segment[SEGMENT_WORDS + FROM] : 0;
#pragma unroll 4
  for (u32 i = segment[FROM] + lane; i < to; i += LANES) {
    Part p = part_of(pixels, matrix, weights, dark, origin, i, limits, a);
    float w = p.share * p.weight;
    signal += p.share * p.signal, variance += p.share * p.share * p.variance, weight += w, count += p.share, squares += w * w;
  }
  lanes[SIGNAL][THREAD_X] = signal, lanes[VARIANCE][THREAD_X] = variance, lanes[WEIGHT][THREAD_X] = weight;
  lanes[PIXELS][THREAD_X] = count, lanes[SQUARES][THREAD_X] = squares;
  BARRIER();

  if (real && lane < PARTIAL_FLOATS) {
    LOCAL const float *l = &lanes[lane][THREAD_X - lane];
    partials[PARTIAL_FLOATS * ((u64)GROUP_Y * a.segments + number) + lane] =
        ((l[0] + l[1]) + (l[2] + l[3])) + ((l[4] + l[5]) + (l[6] + l[7]));
  }
}

// A thread takes a whole segment.
KERNEL rebin_scatter(FRAME_PARAMS, GLOBAL float *RESTRICT partials, GLOBAL const Bounds *RESTRICT bounds, GLOBAL const Start *RESTRICT starts,
                     Arguments a) {
  if (GLOBAL_X >= a.segments) return;
  GLOBAL const u32 *segment = matrix + SEGMENT_WORDS * GLOBAL_X;
  Bounds limits = bounds_of(bounds, segment[CELL], a);
  u64 at = (u64)GROUP_Y * a.segments + GLOBAL_X;
  Start sums = starts[at];
  double variance = 0;
#pragma unroll 4
  for (u32 i = segment[FROM]; i < segment[SEGMENT_WORDS + FROM]; i++) {
    Part p = part_of(pixels, matrix, weights, dark, segment[ORIGIN], i, limits, a);
    double s = p.share * p.signal, w = p.share * p.weight, apart = w * sums.signal - s * sums.weight;
    if (sums.weight > 0) variance += apart * apart / (sums.weight * (sums.weight + w));
    sums.signal += s, sums.weight += w;
  }
  partials[PARTIAL_FLOATS * at + VARIANCE] = (float)variance;
}

// As logOf in cells.go.
FUNCTION double log_of(double x) {
  double whole = 0;
  for (; x > 1.5; x *= 0.5) whole += 0.6931471805599453;
  double z = (x - 1) / (x + 1), series = 0;
  for (int k = 13; k > 0; k -= 2) series = series * (z * z) + 2.0 / k;
  return whole + series * z;
}

KERNEL rebin_cells(GLOBAL const u32 *RESTRICT matrix, GLOBAL const float *RESTRICT partials, GLOBAL Bounds *RESTRICT bounds,
                   GLOBAL Start *RESTRICT starts, GLOBAL u8 *RESTRICT result, Arguments a) {
  if (GLOBAL_X >= a.cells) return;
  GLOBAL const u32 *members = matrix + a.members_from, *first = members + a.segments + GLOBAL_X;
  double sums[PARTIAL_FLOATS] = {0, 0, 0, 0, 0};
#pragma unroll 4
  for (u32 member = first[0]; member < first[1]; member++) {
    u64 at = (u64)GROUP_Y * a.segments + members[member];
    if (a.round & STARTING) starts[at].signal = sums[SIGNAL], starts[at].weight = sums[WEIGHT];
#pragma unroll
    for (int i = 0; i < PARTIAL_FLOATS; i++) sums[i] += partials[PARTIAL_FLOATS * at + i];
  }

  u64 cell = (u64)GROUP_Y * a.cells + GLOBAL_X;
  if (a.round & FINAL) {
#pragma unroll
    for (int i = 0; i < SQUARES; i++) {
      if (a.narrow) ((GLOBAL float *)(result + a.result_from))[SQUARES * cell + i] = (float)sums[i];
      else ((GLOBAL double *)(result + a.result_from))[SQUARES * cell + i] = sums[i];
    }
  }
  if (!(a.round & CLIPPING)) return;

  Bounds own = bounds_of(bounds, GLOBAL_X, a);
  if (sums[SQUARES] > 0) {
    double mean = sums[SIGNAL] / sums[WEIGHT], chauvenet = 2 * log_of((sums[PIXELS] > 3 ? sums[PIXELS] : 3) / 2.5066282746310002);
    double reach = sqrt((chauvenet > a.clip * a.clip ? chauvenet : a.clip * a.clip) * sums[VARIANCE] / sums[SQUARES]) + 1e-6 * fabs(mean);
    if ((float)(mean - reach) > own.low) own.low = (float)(mean - reach);
    if ((float)(mean + reach) < own.high) own.high = (float)(mean + reach);
  }
  bounds[cell] = own;
}
