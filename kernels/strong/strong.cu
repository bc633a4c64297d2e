// Strong pixels by DIALS's dispersion tests, which strong.go defines.
//
// Every pass has a grid of (part of a band, band of 16 rows, frame). strong_boxes reads the frame
// and writes a bit a pixel: a thread slides sums down one column in registers, the group turns
// them over in shared memory, and a thread slides their sum along 16 pixels of a row. Those sums
// are of capped pixels, in 32 bits; the rare box that reaches the cap is summed again. The later
// passes read the bit map, and touch only the few pixels that it marks.
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define BAND_ROWS 16
#define TILE_THREADS 192
#define TILE_WORDS 11                  // of 16 pixels; the other threads cover the boxes' margins
#define TILE_PITCH (TILE_THREADS + 1)  // odd, so that neither direction has bank conflicts
#define GROUP_THREADS 256

#define MAX_RADIUS 7
#define BIG (1u << 24)

typedef struct {
  double sigma_background, sigma_strong, threshold, gain;
  i32 width, height, frames, stride;
  i32 bands, pitch;
  i32 radius, min_local;
  i32 extended;
  u32 capacity;
  u32 slope, padding;
} Arguments;

#define BUFFERS GLOBAL const i32 *RESTRICT pixels, GLOBAL u32 *list, GLOBAL u32 *counts, GLOBAL u64 *maps
#define BAND (GROUP_Z * a.bands + GROUP_Y)
#define FRAME_PIXELS (pixels + (u64)GROUP_Z * a.stride)
#define FRAME_MAP(which) (maps + (u64)((which) * a.frames + GROUP_Z) * a.bands * BAND_ROWS * a.pitch)
#define MARKED FRAME_MAP(0)
#define ERODED FRAME_MAP(1)

FUNCTION int lowest_bit(u32 bits) { return 31 - clz(bits & (0 - bits)); }

// Sums of pixels that are capped so that all arithmetic fits in 32 bits. m is in the top byte of ms.
// They are the true sums while q is below the square of the cap.
typedef struct __attribute__((aligned(8))) {
  u32 ms, q;
} Sums;

#define CAP(radius) ((radius) <= 3 ? 8191u : 4095u)
#define ADD(sums, other) (sums.ms += (other).ms, sums.q += (other).q)
#define SUBTRACT(sums, other) (sums.ms -= (other).ms, sums.q -= (other).q)

FUNCTION bool may_be_dispersed(Sums box, u32 slope, const int radius) {
  u32 m = box.ms / BIG, s = box.ms % BIG;
  return (box.q >= CAP(radius) * CAP(radius)) | (m * box.q > s * (s + ((m - 1) * slope >> 8)));
}

FUNCTION bool keeps(GLOBAL const i32 *RESTRICT frame, int x, int y, Sums box, Arguments a, const int radius) {
  i32 value = frame[y * a.width + x], m = box.ms / BIG;
  if ((u32)value >= 0x7fffffffu || m < a.min_local) return false;
  u32 s = box.ms % BIG;
  u64 q = box.q;
  if (!a.extended && (i64)m * value <= (i64)s) return false;
  if (box.q >= CAP(radius) * CAP(radius)) {
    s = 0, q = 0;
    for (int row = max(y - radius, 0); row <= min(y + radius, a.height - 1); row++)
#pragma unroll
      for (int i = -radius; i <= radius; i++) {
        u32 v = (u32)(x + i) < (u32)a.width ? (u32)frame[row * a.width + x + i] : BIG;
        if (v < BIG) s += v, q += (u64)v * v;
      }
  }
  double expected = a.gain * (double)s, others = (double)(m - 1);
  if (!a.extended) {
    double above = (double)((i64)m * value - (i64)s);
    if ((double)value <= a.threshold || above <= a.sigma_strong * sqrt(expected * (double)m)) return false;
  }
  double excess = (double)((u64)m * q - (u64)s * s) - expected * others;
  return excess > expected * a.sigma_background * sqrt(2 * others);
}

// Returns what one pixel adds to a box. Only bands at the top and bottom have their rows checked.
FUNCTION Sums fetch(GLOBAL const i32 *RESTRICT column, int y, u32 limit, Arguments a, const int radius, const bool clipped) {
  int inside = clipped ? clamp(y, 0, a.height - 1) : y;
  u32 v = (u32)column[(i64)inside * a.width];
  bool counted = v < limit && inside == y;
  u32 capped = counted ? min(v, CAP(radius)) : 0;
  Sums one = {counted ? capped + BIG : 0, capped * capped};
  return one;
}

// Leaves, for each row of the band, the sums over the box's height in this thread's column.
FUNCTION void sum_column(GLOBAL const i32 *RESTRICT frame, LOCAL Sums *tile, Arguments a, const int radius, const bool clipped) {
  int x = GROUP_X * TILE_WORDS * 16 - radius + THREAD_X, top = GROUP_Y * BAND_ROWS - radius;
  u32 limit = x >= 0 && x < a.width ? BIG : 0;
  GLOBAL const i32 *column = frame + clamp(x, 0, a.width - 1);
  Sums rows[BAND_ROWS + 2 * MAX_RADIUS], sums = {0, 0};
#pragma unroll
  for (int row = 0; row < BAND_ROWS + 2 * radius; row++) rows[row] = fetch(column, top + row, limit, a, radius, clipped);
#pragma unroll
  for (int row = 0; row < 2 * radius; row++) ADD(sums, rows[row]);
#pragma unroll
  for (int row = 0; row < BAND_ROWS; row++) {
    ADD(sums, rows[row + 2 * radius]);
    tile[row * TILE_PITCH + THREAD_X] = sums;
    SUBTRACT(sums, rows[row]);
  }
}

// Returns which of 16 boxes in a row pass the cheap test.
FUNCTION u32 candidates(LOCAL const Sums *columns, u32 slope, const int radius) {
  Sums box = {0, 0};
  u32 found = 0;
#pragma unroll
  for (int x = 0; x < 2 * radius; x++) ADD(box, columns[x]);
#pragma unroll
  for (int x = 0; x < 16; x++) {
    ADD(box, columns[x + 2 * radius]);
    if (may_be_dispersed(box, slope, radius)) found |= 1u << x;
    SUBTRACT(box, columns[x]);
  }
  return found;
}

FUNCTION void test_row(BUFFERS, LOCAL const Sums *tile, Arguments a, const int radius) {
  int row = THREAD_X % BAND_ROWS, part = THREAD_X / BAND_ROWS;
  int y = GROUP_Y * BAND_ROWS + row, word = GROUP_X * TILE_WORDS + part;
  if (part >= TILE_WORDS || word >= 4 * a.pitch) return;
  LOCAL const Sums *columns = tile + row * TILE_PITCH + 16 * part;
  u32 marks = 0, not_full = 0;
  for (u32 rest = y < a.height ? candidates(columns, a.slope, radius) : 0; rest; rest &= rest - 1) {
    int bit = lowest_bit(rest), x = 16 * word + bit;
    if (x >= a.width) break;
    Sums box = {0, 0};
    for (int i = 0; i <= 2 * radius; i++) ADD(box, columns[bit + i]);
    if (keeps(FRAME_PIXELS, x, y, box, a, radius)) marks |= 1u << bit;
    if (box.ms / BIG < (2 * radius + 1) * (2 * radius + 1)) not_full |= 1u << bit;
  }
  ((GLOBAL u16 *)MARKED)[y * 4 * a.pitch + word] = (u16)marks;
  if (a.extended) ((GLOBAL u16 *)ERODED)[y * 4 * a.pitch + word] = (u16)(marks & not_full);
  if (marks && !a.extended) atomic_add(&counts[BAND], (u32)popcount(marks));
}

// With a constant radius the loops unroll, and each pixel and sum is loaded once.
#define BOXES(name, radius)                                            \
  KERNEL name(BUFFERS, Arguments a) {                                  \
    SHARED Sums tile[BAND_ROWS * TILE_PITCH];                          \
    if (GROUP_Y == 0 || (GROUP_Y + 1) * BAND_ROWS + radius > a.height) \
      sum_column(FRAME_PIXELS, tile, a, radius, true);                 \
    else                                                               \
      sum_column(FRAME_PIXELS, tile, a, radius, false);                \
    BARRIER();                                                         \
    test_row(pixels, list, counts, maps, tile, a, radius);             \
  }
BOXES(strong_boxes, a.radius)
BOXES(strong_boxes_7x7, 3)

FUNCTION u64 marked_or_outside(GLOBAL const u64 *row, int word, Arguments a) {
  if (word < 0 || word >= a.pitch) return ~(u64)0;
  int inside = a.width - 64 * word;
  return inside < 64 ? row[word] | ~(u64)0 << inside : row[word];
}

// Returns a map's bits from one column to another, at most 32 further on.
FUNCTION u32 bits_between(GLOBAL const u32 *map, int left, int right, int y, Arguments a) {
  GLOBAL const u32 *row = map + y * 2 * a.pitch;
  return (u32)(((u64)row[right / 32] << 32 | row[left / 32]) >> (left % 32));
}

// Reports whether a usable, unmarked pixel lies within reach of one. The loads are under way together.
FUNCTION bool touches_background(GLOBAL const i32 *RESTRICT frame, GLOBAL const u32 *marked, int x, int y, Arguments a, const int reach) {
  int left = max(x - reach, 0), right = min(x + reach, a.width - 1);
  bool found = false;
#pragma unroll
  for (int row = -reach; row <= reach; row++) {
    int other = clamp(y + row, 0, a.height - 1);
    u32 bits = bits_between(marked, left, right, other, a);
#pragma unroll
    for (int column = 0; column <= 2 * reach; column++) {
      int i = min(left + column, right);
      found |= ((u32)frame[other * a.width + i] < 0x7fffffffu) & !(bits >> (i - left) & 1);
    }
  }
  return found;
}

// Returns which of 64 pixels have only marked ones within reach.
FUNCTION u64 among_marked(GLOBAL const u64 *marked, int w, int y, Arguments a) {
  int reach = a.radius - 1;
  u64 kept = marked[y * a.pitch + w];
  for (int other = max(y - reach, 0); kept && other <= min(y + reach, a.height - 1); other++) {
    GLOBAL const u64 *row = marked + other * a.pitch;
    u64 before = marked_or_outside(row, w - 1, a), word = marked_or_outside(row, w, a);
    u64 after = marked_or_outside(row, w + 1, a);
    kept &= word;
    for (int shift = 1; shift <= reach; shift++)
      kept &= (word << shift | before >> (64 - shift)) & (word >> shift | after << (64 - shift));
  }
  return kept;
}

// A thread erodes 64 pixels. Beforehand the eroded map holds those that may have unusable neighbours,
// which do not erode. They come in clumps, so the group shares them out, a few of each thread's at a time.
#define SHARE 16
KERNEL strong_erode(BUFFERS, Arguments a) {
  SHARED u16 waiting[SHARE * GROUP_THREADS];
  SHARED u32 spared[2 * GROUP_THREADS];
  SHARED u32 queued;
  int first = GROUP_Y * BAND_ROWS * a.pitch + GROUP_X * GROUP_THREADS, own = first + THREAD_X;
  bool inside = GLOBAL_X < BAND_ROWS * a.pitch;
  u64 doubtful = inside ? ERODED[own] : 0, kept = inside ? among_marked(MARKED, own % a.pitch, own / a.pitch, a) : 0;
  doubtful &= ~kept;
  spared[2 * THREAD_X] = spared[2 * THREAD_X + 1] = 0;
  for (int round = 0; round < 64 / SHARE; round++) {
    if (THREAD_X == 0) queued = 0;
    BARRIER();
    int count = min((int)(popcount((u32)doubtful) + popcount((u32)(doubtful >> 32))), SHARE);
    for (u32 at = count ? atomic_add(&queued, (u32)count) : 0; count--; doubtful &= doubtful - 1)
      waiting[at++] = (u16)(64 * THREAD_X + ((u32)doubtful ? lowest_bit((u32)doubtful) : 32 + lowest_bit((u32)(doubtful >> 32))));
    BARRIER();
    u32 all = queued;
    for (u32 i = THREAD_X; i < all; i += GROUP_THREADS) {
      int word = first + waiting[i] / 64, x = word % a.pitch * 64 + waiting[i] % 64, y = word / a.pitch;
      GLOBAL const u32 *marked = (GLOBAL const u32 *)MARKED;
      if (!(a.radius == 3 ? touches_background(FRAME_PIXELS, marked, x, y, a, 2) : touches_background(FRAME_PIXELS, marked, x, y, a, a.radius - 1)))
        atomic_or(&spared[waiting[i] / 32], 1u << waiting[i] % 32);
    }
    BARRIER();
    if (all < SHARE) break;
  }
  if (inside) ERODED[own] = kept | spared[2 * THREAD_X] | (u64)spared[2 * THREAD_X + 1] << 32;
}

// Adds some rows of the background round a pixel to its sums: m above the low bits of s, and the high bits of s.
#define LOW_BITS 12
#define COUNT_SHIFT 20
FUNCTION void add_background(GLOBAL const i32 *RESTRICT frame, GLOBAL const u32 *eroded, int left, const int columns, int top, int bottom,
                             int step, LOCAL u32 *sums, Arguments a) {
  u32 m = 0;
  u64 s = 0;
#pragma unroll 1
  for (int y = top; y <= bottom; y += step) {
    u32 bits = bits_between(eroded, left, left + columns - 1, y, a), of_row = 0;
    GLOBAL const i32 *line = frame + y * a.width + left;
#pragma unroll
    for (int i = 0; i < columns; i++) {
      u32 v = (u32)line[i];
      if (v < BIG && !(bits >> i & 1)) m++, of_row += v;
    }
    s += of_row;
  }
  if (m) atomic_add(&sums[0], m << COUNT_SHIFT | (u32)s % (1 << LOW_BITS));
  if (s >> LOW_BITS) atomic_add(&sums[1], (u32)(s >> LOW_BITS));
}

FUNCTION bool over_background(i32 pixel, LOCAL const u32 *sums, Arguments a) {
  u32 m = sums[0] >> COUNT_SHIFT;
  u64 s = sums[0] % (1 << COUNT_SHIFT) + ((u64)sums[1] << LOW_BITS);
  double value = (double)pixel, mean = m >= 2 ? (double)s / (double)m : 0;
  return value > a.threshold && value >= mean + a.sigma_strong * sqrt(a.gain * mean);
}

// A thread fetches 32 bits of the eroded map. The group then shares out the rows of the boxes round the pixels
// that are set, so that where they are few it waits for memory once, and not once a row.
KERNEL strong_over_background(BUFFERS, Arguments a) {
  SHARED u16 waiting[32 * GROUP_THREADS];
  SHARED u32 marks[GROUP_THREADS];
  SHARED u32 sums[2 * GROUP_THREADS];
  SHARED int lefts[GROUP_THREADS], rows[GROUP_THREADS];  // of each thread's bits
  SHARED u32 queued;
  int row_words = 2 * a.pitch, first = GROUP_Y * BAND_ROWS * row_words + GROUP_X * GROUP_THREADS, reach = a.radius + 2;
  bool inside = GLOBAL_X < BAND_ROWS * row_words;
  GLOBAL const u32 *eroded = (GLOBAL const u32 *)ERODED;
  u32 bits = inside ? eroded[first + THREAD_X] : 0;
  if (bits) lefts[THREAD_X] = (first + THREAD_X) % row_words * 32, rows[THREAD_X] = (first + THREAD_X) / row_words;
  marks[THREAD_X] = sums[2 * THREAD_X] = sums[2 * THREAD_X + 1] = 0;
  if (THREAD_X == 0) queued = 0;
  BARRIER();
  for (u32 at = bits ? atomic_add(&queued, (u32)popcount(bits)) : 0; bits; bits &= bits - 1)
    waiting[at++] = (u16)(32 * THREAD_X + lowest_bit(bits));
  BARRIER();
  const int all = queued;
  for (int done = 0; done < all; done += GROUP_THREADS) {
    // The fewer the pixels, the more threads take each.
    int count = min(all - done, GROUP_THREADS), shift = 32 - clz((u32)count - 1), which = THREAD_X & ((1 << shift) - 1);
    if (which < count) {
      int own = waiting[done + which], x = lefts[own / 32] + own % 32, y = rows[own / 32];
      int top = max(y - reach, 0) + (THREAD_X >> shift), bottom = min(y + reach, a.height - 1), step = GROUP_THREADS >> shift;
      // With a constant reach and no edge, the loop unrolls.
      if (reach == 5 && x >= 5 && x + 5 < a.width) add_background(FRAME_PIXELS, eroded, x - 5, 11, top, bottom, step, sums + 2 * which, a);
      else add_background(FRAME_PIXELS, eroded, max(x - reach, 0), min(x + reach + 1, a.width) - max(x - reach, 0), top, bottom, step, sums + 2 * which, a);
    }
    BARRIER();
    if (THREAD_X < count) {
      int own = waiting[done + THREAD_X];
      if (over_background(FRAME_PIXELS[rows[own / 32] * a.width + lefts[own / 32] + own % 32], sums + 2 * THREAD_X, a))
        atomic_or(&marks[own / 32], 1u << own % 32);
      sums[2 * THREAD_X] = sums[2 * THREAD_X + 1] = 0;
    }
    BARRIER();
  }
  if (inside) ((GLOBAL u32 *)MARKED)[first + THREAD_X] = marks[THREAD_X];
  if (marks[THREAD_X]) atomic_add(&counts[BAND], (u32)popcount(marks[THREAD_X]));
}

// A group lists one band. Each thread takes a run of words, and starts where those before it end.
KERNEL strong_list(BUFFERS, Arguments a) {
  SHARED u32 of_thread[GROUP_THREADS];
  SHARED u32 of_sixteen[GROUP_THREADS / 16];
  SHARED u32 start;
  if (THREAD_X < GROUP_THREADS / 16) of_sixteen[THREAD_X] = 0;
  if (THREAD_X == 0) start = 0;
  BARRIER();

  int row_words = 2 * a.pitch, words = BAND_ROWS * row_words, run = (words + GROUP_THREADS - 1) / GROUP_THREADS;
  int from = min(THREAD_X * run, words), to = min(from + run, words);
  GLOBAL const u32 *band = (GLOBAL const u32 *)MARKED + GROUP_Y * words;
  u32 earlier = 0, own = 0;
  for (int i = THREAD_X; i < BAND; i += GROUP_THREADS) earlier += counts[i];
  for (int i = from; i < to; i++) own += popcount(band[i]);
  of_thread[THREAD_X] = own;
  if (own) atomic_add(&of_sixteen[THREAD_X / 16], own);
  if (earlier) atomic_add(&start, earlier);
  BARRIER();

  u32 end = start + counts[BAND];
  bool fits = end <= a.capacity;
  GLOBAL u32 *entries = list + (a.frames + 1) / 2 * 2;
  if (THREAD_X == 0 && GROUP_Y == a.bands - 1) list[GROUP_Z] = end;
  if (THREAD_X == 0 && BAND == 0 && a.frames % 2) list[a.frames] = 0;  // the padding is copied too
  if (own && fits) {
    u64 at = start;
    for (int i = 0; i < THREAD_X / 16; i++) at += of_sixteen[i];
    for (int i = THREAD_X / 16 * 16; i < THREAD_X; i++) at += of_thread[i];
    for (int i = from; i < to; i++)
      for (u32 bits = band[i]; bits; bits &= bits - 1)
        entries[2 * at++] = (GROUP_Y * BAND_ROWS + i / row_words) * a.width + i % row_words * 32 + lowest_bit(bits);
  }
  BARRIER();
  for (u64 i = start + THREAD_X; fits && i < end; i += GROUP_THREADS) entries[2 * i + 1] = (u32)FRAME_PIXELS[entries[2 * i]];
}
