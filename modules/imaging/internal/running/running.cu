#ifdef __CUDACC__
#include "../../../../kernels/raster/raster.cuh"
#endif

enum { MEAN, MAXIMUM, BACKGROUND };

typedef struct { Pair pictures; i32 fold; float rate; } Params;

FUNCTION bool is_finite(float value) { return fabs(value) < INFINITY; }

KERNEL running(GLOBAL const u8 *RESTRICT in, GLOBAL u8 *RESTRICT out, GLOBAL const i32 *RESTRICT numbers, GLOBAL const i32 *RESTRICT old,
               GLOBAL i32 *RESTRICT state, Params p) {
    Layout from = p.pictures.in, to = p.pictures.out;
    PIXEL_OF(to);
    i64 samples = (i64)to.width * to.height * to.channels;
    for (i64 at = place(to, x, y); at < place(to, x + 1, y); at++) {
        int most = old[at];
        float held = as_float(most), error = p.fold == MEAN ? as_float(old[samples + at]) : 0.0f;
        for (int frame = 0; frame < p.pictures.frames; frame++) {
            GLOBAL const u8 *source = in + frame * from.stride;
            GLOBAL u8 *target = out + frame * to.stride;
            int number = numbers[frame];
            if (number == 0) {
                write_float(target, at, to.sample, 0.0f);
            } else if (p.fold == MAXIMUM) {
                most = max(read_key(source, at, from.sample), number > 1 ? most : LEAST_KEY);
                write_key(target, at, to.sample, most);
            } else if (p.fold == MEAN) {
                float value = read_float(source, at, from.sample), sum = held + value, added = sum - held;
                if (is_finite(sum)) error += (held - (sum - added)) + (value - added);
                held = sum;
                write_float(target, at, to.sample, (sum + error) / (float)number);
            } else {
                float value = read_float(source, at, from.sample);
                if (number == 1 || !is_finite(held)) held = value;
                else if (is_finite(value)) held += (value - held) * p.rate;
                write_float(target, at, to.sample, held);
            }
        }
        state[at] = p.fold == MAXIMUM ? most : as_int(held);
        if (p.fold == MEAN) state[samples + at] = as_int(error);
    }
}
