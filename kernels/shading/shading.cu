#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct {
    Geometry g;
    i32 channels;
    Filter filter;
    Window area;
    i32 pitch_x, pitch_y;
    float origin_x, origin_y, scale_x, scale_y;
    i32 across, down, planes;
    float blown;
    i32 common;
} Params;

#define ONSET 0.9f

FUNCTION float gain_at(GLOBAL const float *plane, Params p, float u, float v) {
    int column = (int)u, row = (int)v, left = column * p.planes, right = min(column + 1, p.across - 1) * p.planes;
    GLOBAL const float *upper = plane + row * p.across * p.planes, *lower = plane + min(row + 1, p.down - 1) * p.across * p.planes;
    return between(between(upper[left], lower[left], v - (float)row), between(upper[right], lower[right], v - (float)row), u - (float)column);
}

KERNEL shade(GLOBAL float *picture, GLOBAL const float *points, GLOBAL const float *common, Params p) {
    PIXEL_OF(p.g.out);
    int dx = x - p.area.x, dy = y - p.area.y;
    if (dx < 0 || dy < 0 || dx >= p.area.width || dy >= p.area.height || dx % p.pitch_x != 0 || dy % p.pitch_y != 0) return;
    float u = within(((float)x - p.origin_x) * p.scale_x, 0.0f, (float)(p.across - 1));
    float v = within(((float)y - p.origin_y) * p.scale_y, 0.0f, (float)(p.down - 1));
    int colour = p.channels < p.planes ? colour_at(p.filter, x, y) : 0;
    for (int c = 0; c < p.channels; c++) {
        GLOBAL float *sample = picture + at(p.g.out, x, y) * p.channels + c;
        float gain = gain_at(points + (colour + c) % p.planes, p, u, v);
        if (*sample > ONSET * p.blown) gain = between(gain, gain_at(common + p.common, p, u, v), ramp((*sample / p.blown - ONSET) * 10.0f));
        *sample = bound(*sample * gain);
    }
}
