// Sums over regions in float64, as regionsum.go defines them.

#define LANES 32
#define BAND_ROWS 4
#define ENDLESS ((double)INFINITY)

typedef struct {
    double darks;
    u32 width, height, stride, frames, regions, spans, is_float, unused;
} Params;

typedef struct {
    double sum, moment_x, moment_y, max;
    u32 count, saturated;
} Record;

FUNCTION Record joined(Record r, const Record other) {
    r.sum += other.sum, r.moment_x += other.moment_x, r.moment_y += other.moment_y;
    r.count += other.count, r.saturated += other.saturated;
    if (other.max > r.max) r.max = other.max;
    return r;
}

FUNCTION double value_of(i32 word, u32 is_float) {
    if (is_float) return as_float(word);
    return word == -0x7fffffff - 1 ? (double)NAN : word == 0x7fffffff ? ENDLESS : (double)word;
}

// The grid is (band, region, frame).
KERNEL sum_bands(GLOBAL const i32 *RESTRICT pixels, GLOBAL const int2 *RESTRICT spans, GLOBAL const float *RESTRICT dark,
                 GLOBAL const float *RESTRICT flat, GLOBAL Record *RESTRICT bands, GLOBAL Record *records, const Params p) {
    SHARED Record parts[BAND_ROWS * LANES];
    const u32 y = GROUP_X * BAND_ROWS + THREAD_X / LANES, lane = THREAD_X % LANES;
    Record own = {0, 0, 0, -ENDLESS, 0, 0};
    for (u32 i = 0; y < p.height && i < p.spans; i++) {
        const int2 span = spans[((u64)GROUP_Y * p.height + y) * p.spans + i];
        for (int x = span.x + lane; x < span.y; x += LANES) {
            const u32 at = y * p.width + x;
            double value = value_of(pixels[(u64)GROUP_Z * p.stride + at], p.is_float);
            const bool saturated = value == ENDLESS;
            bool usable = value > -ENDLESS;
            if (dark) {
                const double level = dark[at];
                value -= level * p.darks, usable = usable && fabs(level) < ENDLESS;
            }
            if (flat) {
                const double response = flat[at];
                value /= response, usable = usable && response > 0 && response < ENDLESS;
            }
            own.saturated += usable && saturated;
            if (usable && !saturated) {
                own.sum += value, own.moment_x += value * x, own.count++;
                if (value > own.max) own.max = value;
            }
        }
    }
    parts[THREAD_X] = own;
    BARRIER();
    if (lane == 0) {
        for (int i = 1; i < LANES; i++) own = joined(own, parts[THREAD_X + i]);
        own.moment_y = own.sum * y;
        parts[THREAD_X] = own;
    }
    BARRIER();
    if (THREAD_X == 0) {
        for (int row = 1; row < BAND_ROWS; row++) own = joined(own, parts[row * LANES]);
        bands[((u64)GROUP_Z * p.regions + GROUP_Y) * GROUPS_X + GROUP_X] = own;
    }
}

// A thread joins the bands of one region of one frame.
KERNEL join_bands(GLOBAL const Record *RESTRICT bands, GLOBAL Record *RESTRICT records, const Params p) {
    const u32 i = GLOBAL_X, count = (p.height + BAND_ROWS - 1) / BAND_ROWS;
    if (i >= p.frames * p.regions) return;
    Record total = {0, 0, 0, -ENDLESS, 0, 0};
#pragma unroll 8
    for (u32 band = 0; band < count; band++) total = joined(total, bands[(u64)i * count + band]);
    records[i] = total;
}
