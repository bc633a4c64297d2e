#ifdef __CUDACC__
#include "../../../../kernels/raster/raster.cuh"
#endif

#define THREADS 256
#define SHARED_BINS 4096

enum { BY_CHANNEL, OTSU_OF_FLOATS, OTSU_OF_INTEGERS };

typedef struct { Layout in; Area area; i64 frames; } Scope;
typedef struct { double origin, sum, squares; i64 count; i32 least, greatest; } Row;
typedef struct { double low, high; i32 count, style; } Bins;
typedef struct { Scope s; Bins bins; i64 words; } Histogram;
typedef struct { i32 level; u32 under_least, greatest; i32 unused; } Header;

FUNCTION int key_of(GLOBAL const u8 *in, Scope s, int row, int sample) {
    return read_key(FRAME(in, s.in), place(s.in, s.area.x, s.area.y + row) + sample, s.in.sample);
}

FUNCTION double value_of(int key, Scope s) { return KEY_VALUE(key, s.in.sample); }
FUNCTION bool is_finite(double value) { return fabs(value) < (double)INFINITY; }

// A group takes one channel of a row.
KERNEL tally_rows(GLOBAL const u8 *RESTRICT in, GLOBAL Row *RESTRICT rows, Scope s) {
    SHARED Row lanes[THREADS];
    SHARED int first;
    if (THREAD_X == 0) first = s.area.width;
    BARRIER();
    int own = THREAD_X;
    while (own < s.area.width && !is_finite(value_of(key_of(in, s, GROUP_X, own * s.in.channels + GROUP_Y), s))) own += THREADS;
    atomic_min(&first, own);
    BARRIER();

    Row r = {first < s.area.width ? value_of(key_of(in, s, GROUP_X, first * s.in.channels + GROUP_Y), s) : 0, 0, 0, 0, GREATEST_KEY, LEAST_KEY};
    for (int x = own; x < s.area.width; x += THREADS) {
        int key = key_of(in, s, GROUP_X, x * s.in.channels + GROUP_Y);
        double d = value_of(key, s) - r.origin;
        if (is_finite(d)) r.count++, r.sum += d, r.squares += d * d, r.least = min(r.least, key), r.greatest = max(r.greatest, key);
    }
    lanes[THREAD_X] = r;
    BARRIER();
    for (int apart = THREADS / 2; apart > 0; apart /= 2) {
        if (THREAD_X < apart) {
            Row a = lanes[THREAD_X], b = lanes[THREAD_X + apart];
            a.count += b.count, a.sum += b.sum, a.squares += b.squares, a.least = min(a.least, b.least), a.greatest = max(a.greatest, b.greatest);
            lanes[THREAD_X] = a;
        }
        BARRIER();
    }
    if (THREAD_X == 0) rows[((i64)GROUP_Z * s.area.height + GROUP_X) * s.in.channels + GROUP_Y] = lanes[0];
}

#define BUFFERS GLOBAL const u8 *RESTRICT in, GLOBAL u64 *RESTRICT result
#define HEADER ((GLOBAL Header *)(result + GROUP_Z * h.words))
#define COUNTS (result + GROUP_Z * h.words + 2)

// The groups take the rows in turn.
#define EACH_SAMPLE \
    for (int row = GROUP_X; row < h.s.area.height; row += GROUPS_X) \
        for (int i = THREAD_X; i < h.s.area.width * h.s.in.channels; i += THREADS)

KERNEL tally_range(BUFFERS, Histogram h) {
    SHARED u32 ends[2];
    if (THREAD_X < 2) ends[THREAD_X] = 0;
    BARRIER();
    u32 under_least = 0, greatest = 0;
    EACH_SAMPLE {
        int key = key_of(in, h.s, row, i);
        if (is_finite(value_of(key, h.s))) under_least = max(under_least, ~(u32)(key ^ LEAST_KEY)), greatest = max(greatest, (u32)(key ^ LEAST_KEY));
    }
    atomic_max(&ends[0], under_least), atomic_max(&ends[1], greatest);
    BARRIER();
    if (THREAD_X == 0) atomic_max(&HEADER->under_least, ends[0]), atomic_max(&HEADER->greatest, ends[1]);
}

// As header.bins and Bins.Spanning.
FUNCTION Bins bins_of(GLOBAL const u64 *result, Histogram h) {
    Bins b = h.bins;
    if (b.low != b.high) return b;
    b.low = value_of((int)~HEADER->under_least ^ LEAST_KEY, h.s), b.high = value_of((int)HEADER->greatest ^ LEAST_KEY, h.s);
    if (!(b.low <= b.high)) b.low = b.high = 0;
    double margin = fmax(0.5, fabs(b.low) * 0x1p-24);
    if (b.style == OTSU_OF_INTEGERS) b.high = fmax(b.high + 1, b.low + b.count);
    else if (b.low == b.high) b.low -= margin, b.high += margin;
    return b;
}

KERNEL tally_bins(BUFFERS, Histogram h) {
    SHARED u32 own[SHARED_BINS];
    Bins b = bins_of(result, h);
    int all = (int)h.words - 2, shared = all <= SHARED_BINS ? all : 0;
    for (int i = THREAD_X; i < shared; i += THREADS) own[i] = 0;
    BARRIER();
    EACH_SAMPLE {
        double value = value_of(key_of(in, h.s, row, i), h.s);
        if (!(value >= b.low && value <= b.high)) continue;
        int bin = min((int)((value - b.low) * b.count / (b.high - b.low)), b.count - 1) + (all > b.count ? i % h.s.in.channels * b.count : 0);
        if (shared) atomic_add(&own[bin], 1u);
        else atomic_add64(COUNTS + bin, (u64)1);
    }
    BARRIER();
    for (int i = THREAD_X; i < shared; i += THREADS)
        if (own[i] > 0) atomic_add64(COUNTS + i, (u64)own[i]);
}

// As Sample.KeyBelow, for a level within the samples' range.
FUNCTION int key_below(double level, int sample) {
    if (is_wide(sample)) return (int)((i64)floor(level) + (sample == UINT32 ? LEAST_KEY : 0));
    float nearest = (float)(level + 0.0);
    return float_key(nearest) - ((double)nearest > level ? 1 : 0);
}

// As Bins.Otsu. Each thread takes a stretch of the bins, whose number it divides.
KERNEL tally_otsu(BUFFERS, Histogram h) {
    SHARED u64 counts[THREADS], moments[THREADS];
    SHARED double bests[THREADS];
    SHARED int choices[THREADS];
    Bins b = bins_of(result, h);
    int from = THREAD_X * (b.count / THREADS), to = from + b.count / THREADS, chosen = 0;
    u64 all = 0, moment = 0, below = 0, below_moment = 0;
    for (int i = from; i < to; i++) all += COUNTS[i], moment += COUNTS[i] * i;
    counts[THREAD_X] = all, moments[THREAD_X] = moment;
    BARRIER();

    all = moment = 0;
    for (int i = 0; i < THREADS; i++) {
        if (i == THREAD_X) below = all, below_moment = moment;
        all += counts[i], moment += moments[i];
    }
    double best = -1;
    for (int i = from; i < to; i++) {
        if (COUNTS[i] == 0) continue;
        below += COUNTS[i], below_moment += COUNTS[i] * i;
        double variance = 0;
        if (below < all) {
            double apart = (double)below_moment / (double)below - (double)(moment - below_moment) / (double)(all - below);
            variance = (double)below * (double)(all - below) * (apart * apart);
        }
        if (variance > best) chosen = i, best = variance;
    }
    bests[THREAD_X] = best, choices[THREAD_X] = chosen;
    BARRIER();

    if (THREAD_X > 0) return;
    for (int i = 1; i < THREADS; i++)
        if (bests[i] > best) best = bests[i], chosen = choices[i];
    double span = b.high - b.low;
    HEADER->level = key_below(b.style == OTSU_OF_INTEGERS ? ceil(b.low + (chosen + 1) * span / b.count) - 1 : b.low + (chosen + 0.5) * span / b.count, h.s.in.sample);
}
