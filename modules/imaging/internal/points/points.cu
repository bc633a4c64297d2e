#ifdef __CUDACC__
#include "../../../../kernels/raster/raster.cuh"
#endif

enum { SCALE, ABOVE, BELOW, TABLE, CURVE, MATRIX, ADD, SUBTRACT, MULTIPLY, DIVIDE, DIFFERENCE, LEAST, GREATEST };
#define CHOSEN 255.0f

typedef struct { i32 kind, sample, channels, input, level; float value, offset; i32 from, count; } Operation;
typedef struct { Layout first, second, third, fourth, out; i64 frames, operations, levels_at; } Params;
typedef struct { float of[MOST_CHANNELS]; } Pixel;

// A grey picture serves every channel.
FUNCTION Pixel pixel_of(GLOBAL const u8 *buffer, Layout l, int x, int y) {
    Pixel pixel;
#pragma unroll
    for (int c = 0; c < MOST_CHANNELS; c++)
        pixel.of[c] = c < l.channels ? read_float(FRAME(buffer, l), place(l, x, y) + c, l.sample) : pixel.of[0];
    return pixel;
}

FUNCTION float along(GLOBAL const float *knots, int count, float value) {
    if (value != value) return value;
    if (value <= knots[0]) return knots[1];
    if (value >= knots[2 * count - 2]) return knots[2 * count - 1];
    int before = 0;
    for (int after = count - 1; after - before > 1;) {
        int middle = (before + after) / 2;
        if (knots[2 * middle] <= value) before = middle;
        else after = middle;
    }
    GLOBAL const float *k = knots + 2 * before;
    return k[1] + (k[3] - k[1]) * ((value - k[0]) / (k[2] - k[0]));
}

FUNCTION float combine(int kind, float a, float b) {
    if (kind == ADD) return a + b;
    if (kind == SUBTRACT) return a - b;
    if (kind == MULTIPLY) return a * b;
    if (kind == DIVIDE) return a / b;
    if (kind == DIFFERENCE) return fabs(a - b);
    return a != a || b != b ? NAN : (float_key(a) < float_key(b)) == (kind == LEAST) ? a : b;
}

KERNEL points(GLOBAL const u8 *first, GLOBAL const u8 *second, GLOBAL const u8 *third, GLOBAL const u8 *fourth, GLOBAL u8 *RESTRICT out,
              GLOBAL const Operation *RESTRICT operations, GLOBAL const float *RESTRICT all_numbers, GLOBAL const i32 *RESTRICT levels, Params p) {
    PIXEL_OF(p.out);
    Pixel pixel = pixel_of(first, p.first, x, y);
    for (int i = 0; i < p.operations; i++) {
        Operation o = operations[i];
        GLOBAL const float *numbers = all_numbers + o.from;
        if (o.kind == SCALE) {
            if (o.value != 1 || o.offset != 0) EACH_CHANNEL(o) pixel.of[c] = pixel.of[c] * o.value + o.offset;
        } else if (o.kind == ABOVE || o.kind == BELOW) {
            int level = p.levels_at > 0 ? levels[GROUP_Z * p.levels_at] : o.level, sample = i == 0 ? p.first.sample : FLOAT32;
            EACH_CHANNEL(o) {
                int key = is_wide(sample) ? read_key(FRAME(first, p.first), place(p.first, x, y) + c, sample) : float_key(pixel.of[c]);
                bool number = key > LEAST_KEY || sample == UINT32 || sample == INT32;
                pixel.of[c] = (o.kind == ABOVE ? key > level : key <= level && number) ? CHOSEN : 0.0f;
            }
        } else if (o.kind == TABLE) {
            EACH_CHANNEL(o) if (pixel.of[c] == pixel.of[c]) pixel.of[c] = numbers[(int)rint(fmin(fmax(pixel.of[c], 0.0f), (float)(o.count - 1)))];
        } else if (o.kind == CURVE) {
            EACH_CHANNEL(o) pixel.of[c] = along(numbers, o.count / 2, pixel.of[c]);
        } else if (o.kind == MATRIX) {
            Pixel mixed = {{0, 0, 0, 0}};
            int given = o.count / o.channels;
            EACH_CHANNEL(o) {
#pragma unroll
                for (int k = 0; k < MOST_CHANNELS; k++)
                    if (k < given && numbers[c * given + k] != 0) mixed.of[c] += pixel.of[k] * numbers[c * given + k];
            }
            pixel = mixed;
        } else {
            Pixel other = {{o.value, o.value, o.value, o.value}};
            if (o.input == 1) other = pixel_of(second, p.second, x, y);
            if (o.input == 2) other = pixel_of(third, p.third, x, y);
            if (o.input == 3) other = pixel_of(fourth, p.fourth, x, y);
            EACH_CHANNEL(o) pixel.of[c] = combine(o.kind, pixel.of[c], other.of[c]);
        }
        if (i + 1 < p.operations) EACH_CHANNEL(o) pixel.of[c] = round_to(pixel.of[c], o.sample);
    }
    EACH_CHANNEL(p.out) write_float(FRAME(out, p.out), place(p.out, x, y) + c, p.out.sample, pixel.of[c]);
}
