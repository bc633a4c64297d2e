#ifdef __CUDACC__
#include "../raster/raster.cuh"
#endif

typedef struct { Pair pictures; i32 origin_x, origin_y, across_x, across_y, down_x, down_y; } Params;

#define COPY(type) EACH_CHANNEL(to) ((GLOBAL type *)FRAME(out, to))[place(to, x, y) + c] = ((GLOBAL const type *)FRAME(in, from))[shown + c]

KERNEL orient(GLOBAL const u8 *RESTRICT in, GLOBAL u8 *RESTRICT out, Params p) {
    Layout from = p.pictures.in, to = p.pictures.out;
    PIXEL_OF(to);
    i64 shown = place(from, p.origin_x + x * p.across_x + y * p.down_x, p.origin_y + x * p.across_y + y * p.down_y);
    if (to.sample <= INT8) { COPY(u8); }
    else if (to.sample <= INT16) { COPY(u16); }
    else { COPY(u32); }
}
