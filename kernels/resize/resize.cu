#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; i32 taps_across, taps_down; } Params;

#define BUFFERS GLOBAL const RGB *in, GLOBAL RGB *out, GLOBAL const float *across, GLOBAL const float *down, GLOBAL RGB *scratch

FUNCTION Window halfway(Geometry g) {
    Window w = {g.in.x, g.out.y, g.in.width, g.out.height};
    return w;
}

FUNCTION RGB convolve(GLOBAL const RGB *from, i64 step, GLOBAL const float *weights, int taps) {
    RGB sum = {0, 0, 0};
    for (int tap = 0; tap < taps; tap++) {
        RGB c = from[tap * step];
        sum = rgb(sum.r + c.r * weights[tap], sum.g + c.g * weights[tap], sum.b + c.b * weights[tap]);
    }
    return sum;
}

KERNEL resize_down(BUFFERS, Params p) {
    Window w = halfway(p.g);
    PIXEL_OF(w);
    GLOBAL const float *entry = down + (i64)y * (1 + p.taps_down);
    scratch[at(w, x, y)] = convolve(in + at(p.g.in, x, as_int(entry[0])), p.g.in.width, entry + 1, p.taps_down);
}

KERNEL resize_across(BUFFERS, Params p) {
    PIXEL_OF(p.g.out);
    GLOBAL const float *entry = across + (i64)x * (1 + p.taps_across);
    out[at(p.g.out, x, y)] = convolve(scratch + at(halfway(p.g), as_int(entry[0]), y), 1, entry + 1, p.taps_across);
}
