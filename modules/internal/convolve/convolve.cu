#ifdef __CUDACC__
#include "../../../kernels/raster/raster.cuh"
#endif

typedef struct { i32 x, y; float weight; } Tap;
typedef struct { Pair pictures; Edge edge; i32 first, second, across, sharpens; float amount, threshold, offset; i32 reach; } Params;
typedef struct { float of[MOST_CHANNELS]; } Sums;

#define BUFFERS GLOBAL const u8 *RESTRICT in, GLOBAL u8 *RESTRICT out, GLOBAL const Tap *RESTRICT taps, GLOBAL float *RESTRICT scratch

// The layout of the scratch, whose stride counts floats.
FUNCTION Layout halfway(Params p) {
    Layout l = p.pictures.out;
    l.x -= p.across / 2, l.width += p.across - 1, l.stride = (i64)l.width * l.height * l.channels;
    return l;
}

FUNCTION Sums sum_over(GLOBAL const u8 *in, Params p, GLOBAL const Tap *taps, int count, int x, int y) {
    Layout l = p.pictures.in;
    Sums sums = {{0, 0, 0, 0}};
    bool clear = min(x, y) >= p.reach && x + p.reach < l.whole_width && y + p.reach < l.whole_height;
    for (int i = 0; i < count; i++) {
        Tap tap = taps[i];
        i64 at = clear ? place(l, x + tap.x, y + tap.y) : place_within(l, p.edge, x + tap.x, y + tap.y);
        EACH_CHANNEL(l) sums.of[c] += (at < 0 ? p.edge.fill : read_float(FRAME(in, l), at + c, l.sample)) * tap.weight;
    }
    return sums;
}

KERNEL convolve_first(BUFFERS, Params p) {
    Layout to = halfway(p);
    PIXEL_OF(to);
    Sums sums = sum_over(in, p, taps, p.first, x, y);
    EACH_CHANNEL(to) FRAME(scratch, to)[place(to, x, y) + c] = sums.of[c];
}

KERNEL convolve(BUFFERS, Params p) {
    Layout from = p.pictures.in, to = p.pictures.out, middle = halfway(p);
    PIXEL_OF(to);
    Sums sums = {{0, 0, 0, 0}};
    if (p.across == 0) sums = sum_over(in, p, taps, p.first, x, y);
    for (int i = 0; i < p.across; i++)
        EACH_CHANNEL(to) sums.of[c] += FRAME(scratch, middle)[place(middle, x - p.across / 2 + i, y) + c] * taps[p.first + i].weight;
    if (p.second > 0) {
        Sums others = sum_over(in, p, taps + p.first, p.second, x, y);
        EACH_CHANNEL(to) sums.of[c] = sqrt(sums.of[c] * sums.of[c] + others.of[c] * others.of[c]);
    }
    EACH_CHANNEL(to) {
        float value = sums.of[c];
        if (p.sharpens) {
            float sample = read_float(FRAME(in, from), place(from, x, y) + c, from.sample), detail = sample - value;
            value = sample + p.amount * (detail - fmin(fmax(detail, -p.threshold), p.threshold));
        }
        write_float(FRAME(out, to), place(to, x, y) + c, to.sample, p.offset != 0 ? value + p.offset : value);
    }
}
