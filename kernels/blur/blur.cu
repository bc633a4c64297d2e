#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; Window cells; i32 cell, reach; float amount; } Params;

#define STAGE(name) KERNEL name(GLOBAL const float *in, GLOBAL float *out, GLOBAL const float *weights, GLOBAL float *plane, Params p)
#define SPARE (plane + (i64)p.cells.width * p.cells.height)

FUNCTION float cell_mean(GLOBAL const float *in, int channels, Params p, int x, int y) {
    int left = clamp(x, 0, (p.g.width - 1) / p.cell) * p.cell, right = min(left + p.cell, p.g.width);
    int top = clamp(y, 0, (p.g.height - 1) / p.cell) * p.cell, bottom = min(top + p.cell, p.g.height);
    float sum = 0;
    for (int row = top; row < bottom; row++) {
        float in_row = 0;
        for (int column = left; column < right; column++) in_row += in[at(p.g.in, column, row) * channels];
        sum += in_row;
    }
    return sum / ((right - left) * (bottom - top));
}

STAGE(blur_means_1) {
    PIXEL_OF(p.cells);
    plane[at(p.cells, x, y)] = cell_mean(in, 1, p, x, y);
}

STAGE(blur_means_3) {
    PIXEL_OF(p.cells);
    plane[at(p.cells, x, y)] = cell_mean(in, 3, p, x, y);
}

FUNCTION float convolve(GLOBAL const float *middle, int step, GLOBAL const float *weights, int reach) {
    float sum = 0;
    for (int tap = -reach; tap <= reach; tap++) sum += middle[tap * step] * weights[reach + tap];
    return sum;
}

STAGE(blur_down) {
    Window area = {p.cells.x, p.cells.y + p.reach, p.cells.width, p.cells.height - 2 * p.reach};
    PIXEL_OF(area);
    SPARE[at(p.cells, x, y)] = convolve(plane + at(p.cells, x, y), p.cells.width, weights, p.reach);
}

STAGE(blur_across) {
    Window area = widen(p.cells, -p.reach);
    PIXEL_OF(area);
    plane[at(p.cells, x, y)] = convolve(SPARE + at(p.cells, x, y), 1, weights, p.reach);
}

FUNCTION float expand(GLOBAL const float *plane, Params p, int x, int y) {
    int span = 2 * p.cell, halves_x = 2 * x + 1 + p.cell, halves_y = 2 * y + 1 + p.cell;
    float share_x = (float)(halves_x % span) / span, share_y = (float)(halves_y % span) / span;
    GLOBAL const float *upper = plane + at(p.cells, halves_x / span - 1, halves_y / span - 1), *lower = upper + p.cells.width;
    return between(between(upper[0], upper[1], share_x), between(lower[0], lower[1], share_x), share_y);
}

STAGE(blur_expand) {
    PIXEL_OF(p.g.out);
    out[at(p.g.out, x, y)] = expand(plane, p, x, y);
}

STAGE(local_contrast) {
    PIXEL_OF(p.g.out);
    Lab c = ((GLOBAL const Lab *)in)[at(p.g.in, x, y)];
    float detail = bound(c.l - expand(plane, p, x, y)), level = within(c.l * 0.01f, 0.0f, 1.0f);
    c.l += p.amount * (4.0f * level * (1.0f - level)) * detail / (1.0f + detail * detail * (1.0f / 144.0f));
    ((GLOBAL Lab *)out)[at(p.g.out, x, y)] = c;
}
