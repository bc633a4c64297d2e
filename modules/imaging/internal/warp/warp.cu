#ifdef __CUDACC__
#include "../../../../kernels/raster/raster.cuh"
#endif

#define FRACTION_BITS 40
#define SHARE_BITS 24

typedef struct { Pair pictures; Edge edge; i64 xx, xy, x1, yx, yy, y1, nearest; } Params;

FUNCTION float sample_at(GLOBAL const u8 *in, Params p, i64 at, int c) {
    return at < 0 ? p.edge.fill : read_float(FRAME(in, p.pictures.in), at + c, p.pictures.in.sample);
}

FUNCTION float share_of(i64 at) { return (float)(int)(at >> (FRACTION_BITS - SHARE_BITS) & ((1 << SHARE_BITS) - 1)) * (1.0f / (1 << SHARE_BITS)); }

FUNCTION float between(float a, float b, float share) { return share == 0 ? a : a * (1.0f - share) + b * share; }

KERNEL warp(GLOBAL const u8 *RESTRICT in, GLOBAL u8 *RESTRICT out, Params p) {
    Layout from = p.pictures.in, to = p.pictures.out;
    PIXEL_OF(to);
    i64 across = p.xx * x + p.xy * y + p.x1, down = p.yx * x + p.yy * y + p.y1;
    int left = (int)(across >> FRACTION_BITS), top = (int)(down >> FRACTION_BITS);
    i64 a = place_within(from, p.edge, left, top), b = place_within(from, p.edge, left + 1, top);
    i64 d = place_within(from, p.edge, left, top + 1), e = place_within(from, p.edge, left + 1, top + 1);
    float s = share_of(across), t = share_of(down);
    for (int c = 0; c < to.channels; c++) {
        if (p.nearest) {
            write_key(FRAME(out, to), place(to, x, y) + c, to.sample, a < 0 ? p.edge.fill_key : read_key(FRAME(in, from), a + c, from.sample));
            continue;
        }
        float upper = between(sample_at(in, p, a, c), sample_at(in, p, b, c), s), lower = between(sample_at(in, p, d, c), sample_at(in, p, e, c), s);
        write_float(FRAME(out, to), place(to, x, y) + c, to.sample, between(upper, lower, t));
    }
}
