#ifdef __CUDACC__
#include "../../../../kernels/raster/raster.cuh"
#endif

typedef struct { Pair pictures; Edge edge; i32 radius, disk, greatest, unused; } Params;

#define BUFFERS GLOBAL const u8 *RESTRICT in, GLOBAL u8 *RESTRICT out, GLOBAL i32 *RESTRICT scratch

FUNCTION int key_at(GLOBAL const u8 *in, Params p, int x, int y, int c) {
    i64 at = place_within(p.pictures.in, p.edge, x, y);
    return at < 0 ? p.edge.fill_key : read_key(FRAME(in, p.pictures.in), at + c, p.pictures.in.sample);
}

FUNCTION int fold(Params p, int a, int b) { return p.greatest ? max(a, b) : min(a, b); }

FUNCTION int extreme_of_column(GLOBAL const u8 *in, Params p, int x, int y, int c, int reach) {
    int key = key_at(in, p, x, y, c);
    for (int i = 1; i <= reach; i++) key = fold(p, key, fold(p, key_at(in, p, x, y - i, c), key_at(in, p, x, y + i, c)));
    return key;
}

// The layout of the scratch, whose stride counts keys.
FUNCTION Layout columns(Params p) {
    Layout l = p.pictures.out;
    l.x -= p.radius, l.width += 2 * p.radius, l.stride = (i64)l.width * l.height * l.channels;
    return l;
}

KERNEL rank_columns(BUFFERS, Params p) {
    Layout to = columns(p);
    PIXEL_OF(to);
    for (int c = 0; c < to.channels; c++) FRAME(scratch, to)[place(to, x, y) + c] = extreme_of_column(in, p, x, y, c, p.radius);
}

KERNEL rank_extreme(BUFFERS, Params p) {
    Layout to = p.pictures.out, found = columns(p);
    PIXEL_OF(to);
    for (int c = 0; c < to.channels; c++) {
        int key = p.greatest ? LEAST_KEY : GREATEST_KEY;
        for (int side = -p.radius, reach = 0; side <= p.radius; side++) {
            if (!p.disk) {
                key = fold(p, key, FRAME(scratch, found)[place(found, x + side, y) + c]);
                continue;
            }
            while (side * side + reach * reach <= p.radius * p.radius) reach++;
            while (side * side + reach * reach > p.radius * p.radius) reach--;
            key = fold(p, key, extreme_of_column(in, p, x + side, y, c, reach));
        }
        write_key(FRAME(out, to), place(to, x, y) + c, to.sample, key);
    }
}

// It halves the range in which the median lies, and draws that in to keys which occur.
FUNCTION int median_of(LOCAL const i32 *keys, int side, int pitch) {
    int low = GREATEST_KEY, high = LEAST_KEY;
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++) low = min(low, keys[j * pitch + i]), high = max(high, keys[j * pitch + i]);
    while (low < high) {
        int guess = (int)(((i64)low + high) >> 1), count = 0, under = low, over = high;
        for (int j = 0; j < side; j++)
            for (int i = 0; i < side; i++) {
                int key = keys[j * pitch + i];
                if (key <= guess) count++, under = max(under, key);
                else over = min(over, key);
            }
        if (2 * count > side * side) high = under;
        else low = over;
    }
    return low;
}

KERNEL rank_median(GLOBAL const u8 *RESTRICT in, GLOBAL u8 *RESTRICT out, Params p SHARED_PARAM(i32, keys)) {
    SHARED_BEGIN(i32, keys)
    Layout to = p.pictures.out;
    int left = to.x + GROUP_X * THREADS_X, top = to.y + GROUP_Y * THREADS_Y, pitch = THREADS_X + 2 * p.radius;
    int width = min(THREADS_X, to.x + to.width - left), height = min(THREADS_Y, to.y + to.height - top);
    for (int c = 0; c < to.channels; c++) {
        for (int j = THREAD_Y; j < height + 2 * p.radius; j += THREADS_Y)
            for (int i = THREAD_X; i < width + 2 * p.radius; i += THREADS_X)
                keys[j * pitch + i] = key_at(in, p, left - p.radius + i, top - p.radius + j, c);
        BARRIER();
        if (THREAD_X < width && THREAD_Y < height)
            write_key(FRAME(out, to), place(to, left + THREAD_X, top + THREAD_Y) + c, to.sample,
                      median_of(keys + THREAD_Y * pitch + THREAD_X, 2 * p.radius + 1, pitch));
        BARRIER();
    }
}
