// The outliers that outliers.go defines. Every pass has a grid of (tile, frame).
#define MAX_STRONG (1u << 18)
#define MAX_GREATEST 1024
#define TILE_PIXELS 4096
#define BINS 64
#define SATURATED 2147483647
#define STRONG_WORDS 5  // of a spots.Pixel, which begins with its column and row

typedef struct { u32 width, pixels, frames, stride, strong_header, room; } Params;

typedef struct {
  u32 strong, saturated, listed;
  i32 maximum, rest;
  u32 histogram[BINS];
  u32 greatest[2 * MAX_GREATEST];
} Record;

#define BUFFERS GLOBAL const i32 *RESTRICT pixels, GLOBAL const u32 *RESTRICT strong, GLOBAL u32 *result, GLOBAL i32 *maxima
#define RECORD ((GLOBAL Record *)(result + (u64)GROUP_Y * (sizeof(Record) / 4 + p.room)))
#define PIXEL(i) pixels[(u64)GROUP_Y * p.stride + (i)]
#define TILE_MAXIMUM maxima[GROUP_Y * GROUPS_X + GROUP_X]
#define FOR_OWN_PIXELS(i) \
  for (u32 i = GROUP_X * TILE_PIXELS + THREAD_X, end = min((u32)(GROUP_X + 1) * TILE_PIXELS, p.pixels); i < end; i += THREADS_X)

FUNCTION i32 least_of(i32 maximum) { return max(maximum - maximum / 5, 1); }
FUNCTION i32 width_of(i32 maximum) { return maximum / 5 / BINS + 1; }

// Finds the maxima, and lists the strong and the saturated pixels.
KERNEL outliers_scan(BUFFERS, Params p) {
  SHARED i32 tile_most;
  SHARED u32 tile_found, tile_start;
  if (THREAD_X == 0) tile_most = 0, tile_found = 0;
  BARRIER();

  i32 most = 0;
  u32 found = 0;
#pragma unroll 8
  FOR_OWN_PIXELS(i) {
    i32 value = PIXEL(i);
    found += value == SATURATED;
    most = max(most, value == SATURATED ? 0 : value);
  }
  atomic_max(&tile_most, most);
  u32 at = found ? atomic_add(&tile_found, found) : 0;
  BARRIER();

  u32 first = GROUP_Y ? strong[GROUP_Y - 1] : 0, count = strong[GROUP_Y] - first;
  if (THREAD_X == 0) {
    TILE_MAXIMUM = tile_most;
    atomic_max(&RECORD->maximum, tile_most);
    tile_start = tile_found ? atomic_add(&RECORD->saturated, tile_found) : 0;
    if (GROUP_X == 0) RECORD->strong = count;
  }
  BARRIER();

  GLOBAL u32 *room = (GLOBAL u32 *)(RECORD + 1);
  u32 listed = count <= MAX_STRONG ? min(count, p.room) : 0;
  for (u32 i = GLOBAL_X; i < listed; i += GROUPS_X * THREADS_X) {
    GLOBAL const u32 *pixel = strong + p.strong_header / 4 + (u64)(first + i) * STRONG_WORDS;
    room[i] = pixel[1] * p.width + pixel[0];
  }
  at += listed + tile_start;
  if (found && at + found <= p.room)
    FOR_OWN_PIXELS(i)
      if (PIXEL(i) == SATURATED) room[at++] = i;
}

KERNEL outliers_count(BUFFERS, Params p) {
  SHARED u32 histogram[BINS];
  for (int bin = THREAD_X; bin < BINS; bin += THREADS_X) histogram[bin] = 0;
  BARRIER();
  i32 maximum = RECORD->maximum, least = least_of(maximum), width = width_of(maximum);
  if (TILE_MAXIMUM >= least)
    FOR_OWN_PIXELS(i) {
      i32 value = PIXEL(i);
      if (value >= least && value <= maximum) atomic_add(&histogram[(maximum - value) / width], 1u);
    }
  BARRIER();
  for (int bin = THREAD_X; bin < BINS; bin += THREADS_X)
    if (histogram[bin]) atomic_add(&RECORD->histogram[bin], histogram[bin]);
}

// Returns the least value of the bins that fit in the list.
FUNCTION i32 floor_of(GLOBAL const Record *record) {
  u32 total = 0;
  int fitting = 0;
  for (int bin = 0; bin < BINS; bin++) {
    total += record->histogram[bin];
    fitting += total <= MAX_GREATEST;
  }
  return max(record->maximum - fitting * width_of(record->maximum) + 1, least_of(record->maximum));
}

KERNEL outliers_list(BUFFERS, Params p) {
  SHARED i32 lowest, tile_rest;
  i32 most = TILE_MAXIMUM, least = least_of(RECORD->maximum);
  if (THREAD_X == 0) {
    lowest = most < least ? least : floor_of(RECORD);
    tile_rest = most < lowest ? most : 0;
  }
  BARRIER();
  if (most >= lowest) {
    i32 rest = 0;
    FOR_OWN_PIXELS(i) {
      i32 value = PIXEL(i);
      if (value < lowest) {
        rest = max(rest, value);
      } else if (value != SATURATED) {
        u32 at = atomic_add(&RECORD->listed, 1u);
        RECORD->greatest[2 * at] = i, RECORD->greatest[2 * at + 1] = (u32)value;
      }
    }
    atomic_max(&tile_rest, rest);
  }
  BARRIER();
  if (THREAD_X == 0) atomic_max(&RECORD->rest, tile_rest);
}
