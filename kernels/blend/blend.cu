#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

enum { NORMAL, MULTIPLY, SCREEN, OVERLAY, LIGHTEN, DARKEN, ADD, DIFFERENCE, LIGHTNESS, COLOUR, PREVIEW };

// An RGB also holds Lab, with lightness in r.
typedef struct { Geometry g; i32 mode; float opacity; i32 masked, in_lab; RGB luminance; } Params;

FUNCTION float screen(float base, float top) { return base + top - fmin(base, 1.0f) * fmin(top, 1.0f); }

FUNCTION float combine(int mode, float base, float top) {
    switch (mode) {
    case MULTIPLY: return base * top;
    case SCREEN: return screen(base, top);
    case OVERLAY: return base <= 0.5f ? 2.0f * base * top : screen(2.0f * base - 1.0f, top);
    case LIGHTEN: return fmax(base, top);
    case DARKEN: return fmin(base, top);
    case ADD: return base + top;
    case DIFFERENCE: return fabs(base - top);
    }
    return top;
}

FUNCTION RGB lit(RGB c, RGB like, RGB weights) {
    float own = weigh(c, weights), luminance = weigh(like, weights);
    if (own < 1e-6f) return rgb(luminance, luminance, luminance);
    float gain = luminance / own;
    return rgb(c.r * gain, c.g * gain, c.b * gain);
}

FUNCTION RGB in_rgb(int mode, RGB base, RGB top, RGB weights) {
    switch (mode) {
    case LIGHTNESS: return lit(base, top, weights);
    case COLOUR: return lit(top, base, weights);
    case PREVIEW: return rgb(1.0f, 1.0f, 0.0f);
    }
    return rgb(combine(mode, base.r, top.r), combine(mode, base.g, top.g), combine(mode, base.b, top.b));
}

FUNCTION RGB in_lab(int mode, RGB base, RGB top) {
    switch (mode) {
    case NORMAL: return top;
    case LIGHTNESS: return rgb(top.r, base.g, base.b);
    case COLOUR: return rgb(base.r, top.g, top.b);
    case PREVIEW: return rgb(97.0f, -22.0f, 94.0f);
    }
    return rgb(100.0f * combine(mode, base.r * 0.01f, top.r * 0.01f), top.g, top.b);
}

KERNEL blend(GLOBAL const RGB *bases, GLOBAL RGB *tops, GLOBAL const float *mask, Params p) {
    PIXEL_OF(p.g.out);
    i64 i = at(p.g.out, x, y);
    RGB base = bounded(bases[at(p.g.in, x, y)]), top = bounded(tops[i]);
    top = p.in_lab ? in_lab(p.mode, base, top) : in_rgb(p.mode, base, top, p.luminance);
    if (p.mode == PREVIEW) {
        float grey = within(weigh(base, p.luminance), 0.0f, 1.0f) * 0.5f;
        base = p.in_lab ? rgb(within(base.r, 0.0f, 100.0f) * 0.75f, 0.0f, 0.0f) : rgb(grey, grey, grey);
    }
    float share = p.masked ? p.opacity * mask[i] : p.opacity, rest = 1.0f - share;
    tops[i] = rgb(base.r * rest + top.r * share, base.g * rest + top.g * share, base.b * rest + top.b * share);
}
