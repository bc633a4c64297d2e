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
} Params;

KERNEL shade(GLOBAL float *picture, GLOBAL const float *points, Params p) {
    PIXEL_OF(p.g.out);
    int dx = x - p.area.x, dy = y - p.area.y;
    if (dx < 0 || dy < 0 || dx >= p.area.width || dy >= p.area.height || dx % p.pitch_x != 0 || dy % p.pitch_y != 0) return;
    float u = within(((float)x - p.origin_x) * p.scale_x, 0.0f, (float)(p.across - 1));
    float v = within(((float)y - p.origin_y) * p.scale_y, 0.0f, (float)(p.down - 1));
    int column = (int)u, row = (int)v, colour = p.channels < p.planes ? colour_at(p.filter, x, y) : 0;
    GLOBAL const float *upper = points + row * p.across * p.planes, *lower = points + min(row + 1, p.down - 1) * p.across * p.planes;
    for (int c = 0; c < p.channels; c++) {
        int plane = (colour + c) % p.planes, left = column * p.planes + plane, right = min(column + 1, p.across - 1) * p.planes + plane;
        float gain = between(between(upper[left], lower[left], v - (float)row), between(upper[right], lower[right], v - (float)row), u - (float)column);
        GLOBAL float *sample = picture + at(p.g.out, x, y) * p.channels + c;
        *sample = bound(*sample * gain);
    }
}
