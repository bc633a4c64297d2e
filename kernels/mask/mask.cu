#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

enum { UNIFORM, GRADIENT, ELLIPSE, LUMINANCE, LIGHTNESS, STENCIL, COPY };

typedef struct { float per_x, per_y, at_origin; } Plane;
typedef struct {
    Geometry g;
    i32 shape;
    Plane u, v;
    float low, high, steepness;
    RGB luminance;
    i32 stencil_width, stencil_height, invert;
} Params;

FUNCTION float plane_at(Plane p, int x, int y) { return x * p.per_x + y * p.per_y + p.at_origin; }
FUNCTION float in_range(Params p, float value) { return ramp(1.0f + fmin(value - p.low, p.high - value) * p.steepness); }

FUNCTION float stencil(GLOBAL const u8 *bytes, int width, int height, float u, float v) {
    u = within(u, 0.0f, width - 1);
    v = within(v, 0.0f, height - 1);
    int left = (int)u, top = (int)v, right = min(left + 1, width - 1);
    GLOBAL const u8 *upper = bytes + (i64)top * width, *lower = bytes + (i64)min(top + 1, height - 1) * width;
    return between(between(upper[left], upper[right], u - left), between(lower[left], lower[right], u - left), v - top) / 255.0f;
}

FUNCTION float mask_at(GLOBAL const float *in, GLOBAL const float *table, Params p, int x, int y) {
    float u = plane_at(p.u, x, y), v = plane_at(p.v, x, y);
    i64 i = at(p.g.in, x, y);
    switch (p.shape) {
    case GRADIENT:
        return in_range(p, u);
    case ELLIPSE:
        return in_range(p, sqrt(u * u + v * v));
    case LUMINANCE:
        return in_range(p, within(1.16f * curve_at(table, weigh(((GLOBAL const RGB *)in)[i], p.luminance)) - 0.16f, 0.0f, 1.0f));
    case LIGHTNESS:
        return in_range(p, within(in[3 * i] * 0.01f, 0.0f, 1.0f));
    case STENCIL:
        return stencil((GLOBAL const u8 *)table, p.stencil_width, p.stencil_height, u, v);
    case COPY:
        return within(in[i], 0.0f, 1.0f);
    }
    return 1.0f;
}

KERNEL draw_mask(GLOBAL const float *in, GLOBAL float *out, GLOBAL const float *table, Params p) {
    PIXEL_OF(p.g.out);
    float value = mask_at(in, table, p, x, y);
    out[at(p.g.out, x, y)] = p.invert ? 1.0f - value : value;
}
