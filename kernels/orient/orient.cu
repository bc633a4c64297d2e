#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; i32 origin_x, origin_y, across_x, across_y, down_x, down_y; } Params;

KERNEL orient(GLOBAL const RGB *in, GLOBAL RGB *out, Params p) {
    PIXEL_OF(p.g.out);
    out[at(p.g.out, x, y)] = in[at(p.g.in, p.origin_x + x * p.across_x + y * p.down_x, p.origin_y + x * p.across_y + y * p.down_y)];
}
