#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

// Between the first pass and the last, an RGB holds luma, warmth and tint.
typedef struct { Geometry g; i32 scale; RGB energies; } Params;

#define SCALES 4
#define OVERLAP 15
#define PEDESTAL 0x1p-8f

FUNCTION float root(float light) { return sqrt(within(light + PEDESTAL, 0.0f, LIMIT)); }

FUNCTION RGB split(RGB c) {
    float r = root(c.r), g = root(c.g), b = root(c.b), ends = (r + b) * 0.5f;
    return rgb((ends + g) * 0.5f, (r - b) * 0.5f, (ends - g) * 0.5f);
}

FUNCTION RGB join(RGB c) {
    float ends = c.r + c.b, r = ends + c.g, g = c.r - c.b, b = ends - c.g;
    return rgb(r * r - PEDESTAL, g * g - PEDESTAL, b * b - PEDESTAL);
}

KERNEL denoise_split(GLOBAL const RGB *in, GLOBAL RGB *out, GLOBAL RGB *scratch, Params p) {
    Window held = widen(p.g.out, OVERLAP);
    PIXEL_OF(held);
    scratch[at(held, x, y)] = split(in[at(p.g.in, clamp(x, 0, p.g.width - 1), clamp(y, 0, p.g.height - 1))]);
}

FUNCTION RGB binomial(RGB a, RGB b, RGB c) {
    return rgb(a.r + c.r + (b.r + b.r), a.g + c.g + (b.g + b.g), a.b + c.b + (b.b + b.b));
}

FUNCTION RGB column(GLOBAL const RGB *s, int down) { return binomial(s[-down], s[0], s[down]); }

FUNCTION float noise_in(float detail, float energy) { return detail * energy / fmax(detail * detail, energy); }

KERNEL denoise_shrink(GLOBAL const RGB *in, GLOBAL RGB *out, GLOBAL RGB *scratch, Params p) {
    int step = 1 << p.scale;
    Window held = widen(p.g.out, OVERLAP), area = widen(p.g.out, OVERLAP + 1 - 2 * step), o = p.g.out;
    PIXEL_OF(area);
    i64 plane = (i64)held.width * held.height;
    int down = step * held.width;
    GLOBAL const RGB *fine = scratch + p.scale % 2 * plane + at(held, x, y);
    RGB sum = binomial(column(fine - step, down), column(fine, down), column(fine + step, down));
    RGB coarse = rgb(sum.r * 0x1p-4f, sum.g * 0x1p-4f, sum.b * 0x1p-4f);
    bool last = p.scale == SCALES - 1;
    if (!last) scratch[(1 - p.scale % 2) * plane + at(held, x, y)] = coarse;
    if (x < o.x || y < o.y || x >= o.x + o.width || y >= o.y + o.height) return;

    RGB own = *fine, c = own;
    if (p.scale > 0) c = out[at(o, x, y)];
    c.r -= noise_in(own.r - coarse.r, p.energies.r);
    c.g -= noise_in(own.g - coarse.g, p.energies.g);
    c.b -= noise_in(own.b - coarse.b, p.energies.b);
    out[at(o, x, y)] = last ? join(c) : c;
}
