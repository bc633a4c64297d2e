#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; i32 reach; float amount, threshold; } Params;

KERNEL sharpen(GLOBAL const Lab *in, GLOBAL Lab *out, GLOBAL const float *weights, Params p) {
    PIXEL_OF(p.g.out);
    float blur = 0;
    for (int dx = -p.reach; dx <= p.reach; dx++) {
        int column = clamp(x + dx, 0, p.g.width - 1);
        float sum = 0;
        for (int dy = -p.reach; dy <= p.reach; dy++)
            sum += in[at(p.g.in, column, clamp(y + dy, 0, p.g.height - 1))].l * weights[p.reach + dy];
        blur += sum * weights[p.reach + dx];
    }
    Lab c = in[at(p.g.in, x, y)];
    float detail = c.l - blur;
    c.l += p.amount * (detail - within(detail, -p.threshold, p.threshold));
    out[at(p.g.out, x, y)] = c;
}
