#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { float black, gain; } Cell;
typedef struct { Geometry g; i32 channels, across, down; } Params;

KERNEL levels(GLOBAL const u16 *in, GLOBAL float *out, GLOBAL const Cell *cells, Params p) {
    PIXEL_OF(p.g.out);
    for (int c = 0; c < p.channels; c++) {
        Cell cell = cells[(y % p.down * p.across + x % p.across) * p.channels + c];
        float count = in[at(p.g.in, x, y) * p.channels + c];
        out[at(p.g.out, x, y) * p.channels + c] = fmax((count - cell.black) * cell.gain, 0.0f);
    }
}
