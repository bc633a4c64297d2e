#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; RGB luminance; float saturation; } Params;

#define TINY 1e-20f

FUNCTION RGB stretch(RGB c, float least, float most, float base, float top) {
    float gain = (top - base) / (most - least + TINY);
    return rgb(base + (c.r - least) * gain, base + (c.g - least) * gain, base + (c.b - least) * gain);
}

KERNEL tone(GLOBAL const RGB *in, GLOBAL RGB *out, GLOBAL const float *table, Params p) {
    PIXEL_OF(p.g.out);
    RGB c = in[at(p.g.in, x, y)];
    float grey = weigh(c, p.luminance);
    float r = within(between(grey, c.r, p.saturation), 0.0f, LIMIT);
    float g = within(between(grey, c.g, p.saturation), 0.0f, LIMIT);
    float b = within(between(grey, c.b, p.saturation), 0.0f, LIMIT);
    float least = fmin(fmin(r, g), b), most = fmax(fmax(r, g), b);
    out[at(p.g.out, x, y)] = stretch(rgb(r, g, b), least, most, curve_at(table, least), curve_at(table, most));
}

typedef struct { Geometry g; Matrix to, back; RGB fading; float fade_from; } KeepParams;

FUNCTION float least_of(RGB c) { return fmin(fmin(c.r, c.g), c.b); }
FUNCTION float most_of(RGB c) { return fmax(fmax(fmax(c.r, c.g), c.b), 0.0f); }

KERNEL tone_keeping(GLOBAL const RGB *in, GLOBAL RGB *out, GLOBAL const float *table, KeepParams p) {
    PIXEL_OF(p.g.out);
    RGB c = bounded(transform(p.to, in[at(p.g.in, x, y)]));
    float least = least_of(c), most = most_of(c), top = curve_at(table, most), faded = curve_at(table, least);
    float kept = between(table[0], top, fmax(least / (most + TINY), -1.0f));
    float base = between(fmin(kept, faded), faded, ramp(weigh(c, p.fading) - p.fade_from));
    c = bounded(transform(p.back, stretch(c, least, most, base, top)));
    least = least_of(c), most = most_of(c);
    out[at(p.g.out, x, y)] = stretch(c, least, most, fmax(least, 0.0f), most);
}
