#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; i32 shift, across; } Params;

#define PLANES 7
#define GAIN_PLANE 6

typedef struct { float a, b, c, d; } Four;

FUNCTION float cubic(float t, float a, float b, float c, float d) { return ((a * t + b) * t + c) * t + d; }

FUNCTION Four weights_at(float t) {
    Four w = {cubic(t, -0.5f, 1.0f, -0.5f, 0.0f), cubic(t, 1.5f, -2.5f, 0.0f, 1.0f), cubic(t, -1.5f, 2.0f, 0.5f, 0.0f), cubic(t, 0.5f, -0.5f, 0.0f, 0.0f)};
    return w;
}

FUNCTION float mesh_at(GLOBAL const float *mesh, Params p, int x, int y, int plane) {
    int side = 1 << p.shift;
    float unit = as_float((127 - p.shift) << 23), s = (float)(x & (side - 1)) * unit, t = (float)(y & (side - 1)) * unit;
    GLOBAL const float *upper = mesh + ((y >> p.shift) * p.across + (x >> p.shift)) * PLANES + plane, *lower = upper + p.across * PLANES;
    return between(between(upper[0], upper[PLANES], s), between(lower[0], lower[PLANES], s), t);
}

FUNCTION float tap(GLOBAL const float *channel, Geometry g, int x, int y) {
    return channel[3 * at(g.in, clamp(x, 0, g.width - 1), clamp(y, 0, g.height - 1))];
}

FUNCTION float column(GLOBAL const float *channel, Geometry g, int x, int y, Four w) {
    return tap(channel, g, x, y - 1) * w.a + tap(channel, g, x, y) * w.b + tap(channel, g, x, y + 1) * w.c + tap(channel, g, x, y + 2) * w.d;
}

KERNEL mesh_warp(GLOBAL const float *RESTRICT in, GLOBAL float *RESTRICT out, GLOBAL const float *RESTRICT mesh, Params p) {
    PIXEL_OF(p.g.out);
    float gain = mesh_at(mesh, p, x, y, GAIN_PLANE);
    for (int c = 0; c < 3; c++) {
        float u = mesh_at(mesh, p, x, y, 2 * c), v = mesh_at(mesh, p, x, y, 2 * c + 1);
        int left = (int)floor(u), top = (int)floor(v);
        Four across = weights_at(u - floor(u)), down = weights_at(v - floor(v));
        float sum = column(in + c, p.g, left - 1, top, down) * across.a + column(in + c, p.g, left, top, down) * across.b +
                    column(in + c, p.g, left + 1, top, down) * across.c + column(in + c, p.g, left + 2, top, down) * across.d;
        out[3 * at(p.g.out, x, y) + c] = bound(sum * gain);
    }
}
