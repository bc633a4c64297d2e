#ifdef __CUDACC__
#include "../raster/raster.cuh"
#endif

typedef struct { Pair pictures; i32 taps_across, taps_down; } Params;

#define BUFFERS GLOBAL const u8 *in, GLOBAL u8 *out, GLOBAL const float *across, GLOBAL const float *down, GLOBAL float *scratch

// The layout of the scratch, whose stride counts floats.
FUNCTION Layout halfway(Pair both) {
    Layout l = both.in;
    l.y = both.out.y, l.height = both.out.height, l.stride = (i64)l.width * l.height * l.channels;
    return l;
}

KERNEL resize_down(BUFFERS, Params p) {
    Layout from = p.pictures.in, to = halfway(p.pictures);
    PIXEL_OF(to);
    GLOBAL const float *entry = down + (i64)y * (1 + p.taps_down);
    float sums[MOST_CHANNELS] = {0, 0, 0, 0};
    i64 at = place(from, x, as_int(entry[0]));
    for (int tap = 0; tap < p.taps_down; tap++, at += from.width * from.channels)
        EACH_CHANNEL(from) sums[c] += read_float(FRAME(in, from), at + c, from.sample) * entry[1 + tap];
    EACH_CHANNEL(to) FRAME(scratch, to)[place(to, x, y) + c] = sums[c];
}

KERNEL resize_across(BUFFERS, Params p) {
    Layout from = halfway(p.pictures), to = p.pictures.out;
    PIXEL_OF(to);
    GLOBAL const float *entry = across + (i64)x * (1 + p.taps_across), *pixel = FRAME(scratch, from) + place(from, as_int(entry[0]), y);
    if (is_wide(to.sample)) {  // as pick in resize.go
        Layout whole = p.pictures.in;
        i64 at = place(whole, as_int(entry[0]), as_int(down[(i64)y * (1 + p.taps_down)]));
        EACH_CHANNEL(to) write_key(FRAME(out, to), place(to, x, y) + c, to.sample, read_key(FRAME(in, whole), at + c, to.sample));
        return;
    }
    float sums[MOST_CHANNELS] = {0, 0, 0, 0};
    for (int tap = 0; tap < p.taps_across; tap++, pixel += from.channels)
        EACH_CHANNEL(from) sums[c] += pixel[c] * entry[1 + tap];
    EACH_CHANNEL(to) write_float(FRAME(out, to), place(to, x, y) + c, to.sample, sums[c]);
}
