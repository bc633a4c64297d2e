#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; i32 channels; Filter filter; RGB saturation; } Params;

#define ONSET 0.9f

FUNCTION float least(RGB p) { return fmin(fmin(p.r, p.g), p.b); }
FUNCTION float channel(RGB p, int colour) { return colour == RED ? p.r : colour == GREEN ? p.g : p.b; }
FUNCTION float root(float value) { return sqrt(within(value, 0.0f, LIMIT)); }

KERNEL clip_highlights(GLOBAL const float *in, GLOBAL float *out, Params p) {
    PIXEL_OF(p.g.out);
    for (int c = 0; c < p.channels; c++)
        out[at(p.g.out, x, y) * p.channels + c] = within(in[at(p.g.in, x, y) * p.channels + c], 0.0f, least(p.saturation));
}

FUNCTION RGB means_around(GLOBAL const float *mosaic, Params p, int x, int y) {
    RGB sum = {0, 0, 0}, count = {0, 0, 0};
    for (int row = max(y - 1, 0); row <= min(y + 1, p.g.height - 1); row++)
        for (int column = max(x - 1, 0); column <= min(x + 1, p.g.width - 1); column++) {
            int colour = colour_at(p.filter, column, row);
            float sample = mosaic[at(p.g.in, column, row)];
            if (colour == RED) sum.r += sample, count.r++;
            if (colour == GREEN) sum.g += sample, count.g++;
            if (colour == BLUE) sum.b += sample, count.b++;
        }
    return rgb(sum.r / fmax(count.r, 1.0f), sum.g / fmax(count.g, 1.0f), sum.b / fmax(count.b, 1.0f));
}

FUNCTION float saturated(RGB levels, float sample, int colour) {
    return ramp((sample / channel(levels, colour) - ONSET) * 10.0f);
}

FUNCTION float raised(RGB levels, float sample, int colour, RGB near) {
    int first = (colour + 1) % 3, second = (colour + 2) % 3;
    float a = channel(near, first), b = channel(near, second);
    float mean = (root(a) + root(b)) * 0.5f;
    float blind = fmin(saturated(levels, a, first), saturated(levels, b, second));
    float estimate = bound(between(mean * mean, fmax(a, b), blind));
    return between(sample, fmax(sample, estimate), saturated(levels, sample, colour));
}

KERNEL recover_highlights(GLOBAL const float *in, GLOBAL float *out, Params p) {
    PIXEL_OF(p.g.out);
    RGB levels = p.saturation;
    if (p.channels == 3) {
        RGB own = ((GLOBAL const RGB *)in)[at(p.g.in, x, y)];
        ((GLOBAL RGB *)out)[at(p.g.out, x, y)] =
            rgb(raised(levels, own.r, RED, own), raised(levels, own.g, GREEN, own), raised(levels, own.b, BLUE, own));
        return;
    }
    int colour = colour_at(p.filter, x, y);
    float sample = in[at(p.g.in, x, y)];
    if (sample > ONSET * channel(levels, colour)) sample = raised(levels, sample, colour, means_around(in, p, x, y));
    out[at(p.g.out, x, y)] = sample;
}
