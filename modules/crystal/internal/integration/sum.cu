// The sums of boxes, as sum.go and box.go define them. The grid is (boxes, frame), with a thread for a box.

#define SUBPIXEL_BITS 4
#define SUBPIXELS (1 << SUBPIXEL_BITS)
#define MAX_RADIUS 31
#define LEAST_BACKGROUND 10
#define CLIP_ROUNDS 12

#define BAD (-0x7fffffff - 1)
#define SATURATED 0x7fffffff

typedef struct {
  i32 width, height, stride, claims_per_row, header_words, capacity, gain;
} Arguments;

typedef struct {
  u32 words[7];
} Label;

typedef struct {
  Label label;
  i32 x, y, peak, inner, outer, left, top, right, bottom;
} Box;

typedef struct {
  Label label;
  i32 greatest;
  i64 peak, background, shortfall;
  i32 peak_pixels, background_pixels;
} Sums;

typedef struct {
  u32 near, peak, shared;
} Claims;

typedef struct {
  i32 from, to;
} Span;

FUNCTION Span within(i32 centre, i32 reach) {
  Span span = {(centre - reach + SUBPIXELS / 2 - 1) >> SUBPIXEL_BITS, (centre + reach + SUBPIXELS / 2) >> SUBPIXEL_BITS};
  return span;
}

FUNCTION Span row_of(Box b, i32 y, i32 radius) {
  i32 down = y * SUBPIXELS + SUBPIXELS / 2 - b.y, room = radius * radius - down * down;
  Span none = {0, 0};
  if (room < 0) return none;
  // With the half, a root that is a few bits out still has the right whole part.
  return within(b.x, (i32)sqrt((float)room + 0.5f));
}

FUNCTION bool fits(Box b, Arguments a) {
  i32 margin = MAX_RADIUS * SUBPIXELS;
  return 0 <= b.left && b.left < b.right && b.right <= a.width && 0 <= b.top && b.top < b.bottom && b.bottom <= a.height &&
         0 < b.peak && b.peak <= b.inner && b.inner <= b.outer && b.outer <= margin &&
         -margin <= b.x && b.x <= a.width * SUBPIXELS + margin && -margin <= b.y && b.y <= a.height * SUBPIXELS + margin;
}

FUNCTION u32 bits_below(i32 column) { return (u32)(((u64)1 << clamp(column, 0, 32)) - 1); }
FUNCTION u32 bits_of(i32 word, i32 from, i32 to) { return bits_below(to - 32 * word) & ~bits_below(from - 32 * word); }

// The boxes that this thread takes of its frame.
#define EACH_BOX(i)                                                                                      \
  for (u32 end = min(list[GROUP_Y], (u32)a.capacity), i = min(GROUP_Y ? list[GROUP_Y - 1] : 0, end) + GLOBAL_X; \
       i < end; i += GROUPS_X * THREADS_X)

KERNEL integrate_claim(GLOBAL const u32 *RESTRICT list, GLOBAL const i32 *pixels, GLOBAL Claims *claims, GLOBAL u32 *result, Arguments a) {
  if (GLOBAL_X == 0) result[GROUP_Y] = list[GROUP_Y];
  claims += (u64)GROUP_Y * a.height * a.claims_per_row;
  EACH_BOX(i) {
    Box b = ((GLOBAL const Box *)(list + a.header_words))[i];
    if (!fits(b, a)) continue;
    Span rows = within(b.y, b.inner);
    for (i32 y = max(rows.from, b.top); y < min(rows.to, b.bottom); y++) {
      Span inner = row_of(b, y, b.inner), peak = row_of(b, y, b.peak);
      i32 from = max(inner.from, b.left), to = min(inner.to, b.right);
      for (i32 word = from >> 5; 32 * word < to; word++) {
        GLOBAL Claims *c = claims + y * a.claims_per_row + word;
        u32 near = bits_of(word, from, to), own = near & bits_of(word, peak.from, peak.to);
        atomic_or(&c->near, near);
        u32 twice = atomic_or(&c->peak, own) & own;
        if (twice) atomic_or(&c->shared, twice);
      }
    }
  }
}

FUNCTION bool sum_peak(Box b, GLOBAL const i32 *pixels, GLOBAL const Claims *claims, Arguments a, Sums *sums) {
  Span rows = within(b.y, b.peak);
  bool spoilt = false;
  for (i32 y = rows.from; y < rows.to; y++) {
    Span row = row_of(b, y, b.peak);
    if (row.from >= row.to) continue;
    if (y < b.top || y >= b.bottom || row.from < b.left || row.to > b.right) return false;
    for (i32 x = row.from; x < row.to; x++) {
      i32 value = pixels[y * a.width + x];
      spoilt |= (value == BAD) | (value == SATURATED) | (claims[y * a.claims_per_row + (x >> 5)].shared >> (x & 31) & 1);
      sums->peak += value, sums->greatest = max(sums->greatest, value), sums->peak_pixels++;
    }
  }
  return !spoilt && sums->peak_pixels > 0;
}

typedef struct {
  i64 total, shortfall;
  i32 count, greatest;
} Background;

// Goes over the background's pixels up to a limit, which is below SATURATED.
FUNCTION Background background_of(Box b, GLOBAL const i32 *pixels, GLOBAL const Claims *claims, Arguments a, i64 limit, i64 mean) {
  Background found = {0, 0, 0, BAD};
  Span rows = within(b.y, b.outer);
  for (i32 y = max(rows.from, b.top); y < min(rows.to, b.bottom); y++) {
    Span row = row_of(b, y, b.outer);
    for (i32 x = max(row.from, b.left); x < min(row.to, b.right); x++) {
      i32 value = pixels[y * a.width + x];
      if ((claims[y * a.claims_per_row + (x >> 5)].near >> (x & 31) & 1) | (value == BAD) | (value > limit)) continue;
      found.total += value, found.count++, found.greatest = max(found.greatest, value);
      found.shortfall += max(mean - (i64)value * SUBPIXELS, (i64)0);
    }
  }
  return found;
}

// The whole part of the root of a number below 2^54.
FUNCTION i64 whole_root(i64 square) {
  i64 root = 0;
  for (i64 bit = 1 << 26; bit; bit >>= 1)
    if ((root + bit) * (root + bit) <= square) root += bit;
  return root;
}

FUNCTION i64 outlier_limit(i64 mean, i64 shortfall, i64 gain) {
  return (mean + max(whole_root(gain * (max(mean, (i64)0) + gain / 2)) * 17 / 4, shortfall * 10)) >> SUBPIXEL_BITS;
}

KERNEL integrate_measure(GLOBAL const u32 *RESTRICT list, GLOBAL const i32 *RESTRICT pixels, GLOBAL const Claims *RESTRICT claims,
                         GLOBAL u32 *result, Arguments a) {
  pixels += (u64)GROUP_Y * a.stride;
  claims += (u64)GROUP_Y * a.height * a.claims_per_row;
  EACH_BOX(i) {
    Box b = ((GLOBAL const Box *)(list + a.header_words))[i];
    Sums sums = {b.label, BAD, 0, 0, 0, 0, 0};
    if (!fits(b, a) || !sum_peak(b, pixels, claims, a, &sums)) continue;
    i64 limit = SATURATED - 1;
    for (int round = 1;; round++) {
      Background found = background_of(b, pixels, claims, a, limit, 0);
      if (found.count < LEAST_BACKGROUND) break;
      i64 mean = found.total * SUBPIXELS / found.count;
      found = background_of(b, pixels, claims, a, limit, mean);
      limit = outlier_limit(mean, found.shortfall / found.count, a.gain);
      if (found.greatest <= limit || round == CLIP_ROUNDS) {
        sums.background = found.total, sums.shortfall = found.shortfall, sums.background_pixels = found.count;
        ((GLOBAL Sums *)(result + a.header_words))[i] = sums;
        break;
      }
    }
  }
}
