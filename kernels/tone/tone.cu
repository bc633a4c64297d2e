#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; RGB luminance; float saturation; } Params;

KERNEL tone(GLOBAL const RGB *in, GLOBAL RGB *out, GLOBAL const float *table, Params p) {
    PIXEL_OF(p.g.out);
    RGB c = in[at(p.g.in, x, y)];
    float grey = weigh(c, p.luminance);
    float r = within(between(grey, c.r, p.saturation), 0.0f, LIMIT);
    float g = within(between(grey, c.g, p.saturation), 0.0f, LIMIT);
    float b = within(between(grey, c.b, p.saturation), 0.0f, LIMIT);
    float least = fmin(fmin(r, g), b), most = fmax(fmax(r, g), b);
    float base = curve_at(table, least), gain = (curve_at(table, most) - base) / (most - least + 1e-20f);
    out[at(p.g.out, x, y)] = rgb(base + (r - least) * gain, base + (g - least) * gain, base + (b - least) * gain);
}
