// The GPU's side of package raster.

enum { UINT8 = 1, INT8, UINT16, INT16, UINT32, INT32, FLOAT32, MARKED };
enum { NEAREST, REFLECT, MIRROR, CONSTANT_EDGE };

typedef struct { i32 x, y, width, height, whole_width, whole_height, channels, sample; i64 stride; } Layout;
typedef struct { i32 x, y, width, height; } Area;
typedef struct { Layout in, out; i64 frames; } Pair;
typedef struct { i32 mode; float fill; i32 fill_key, unused; } Edge;

#define GREATEST_KEY 0x7fffffff
#define LEAST_KEY (-GREATEST_KEY - 1)

// Declares x and y, the thread's pixel of an area, and ends the threads that have none. GROUP_Z is the frame.
#define PIXEL_OF(area) \
    if (GLOBAL_X >= (area).width || GLOBAL_Y >= (area).height) return; \
    const int x = (area).x + GLOBAL_X, y = (area).y + GLOBAL_Y

// Declares c in a loop over a picture's channels. It is unrolled, so that an array by channel stays in registers.
#define MOST_CHANNELS 4
#define EACH_CHANNEL(layout) _Pragma("unroll") for (int c = 0; c < MOST_CHANNELS; c++) if (c < (layout).channels)

// The start of the group's frame in a buffer, and the place there of a pixel's first sample.
#define FRAME(buffer, layout) ((buffer) + GROUP_Z * (layout).stride)
FUNCTION i64 place(Layout l, int x, int y) { return ((i64)(y - l.y) * l.width + (x - l.x)) * l.channels; }

FUNCTION int inside(Edge e, int at, int size) {
    if (at >= 0 && at < size) return at;
    if (e.mode == CONSTANT_EDGE) return -1;
    if (e.mode == NEAREST || size == 1) return clamp(at, 0, size - 1);
    int turn = e.mode == REFLECT ? 1 : 0, period = 2 * (size - 1 + turn);
    at = max(at, -turn - at) % period;
    return min(at, period - turn - at);
}

// The place of the pixel that stands for any, or -1 for the edge's constant.
FUNCTION i64 place_within(Layout l, Edge e, int x, int y) {
    x = inside(e, x, l.whole_width), y = inside(e, y, l.whole_height);
    return (x | y) < 0 ? -1 : place(l, x, y);
}

FUNCTION bool is_wide(int sample) { return sample == UINT32 || sample == INT32 || sample == MARKED; }

FUNCTION int float_key(float value) {
    int bits = as_int(value);
    return value != value ? LEAST_KEY : bits ^ (bits >> 31 & GREATEST_KEY);
}

FUNCTION float key_float(int key) { return as_float(key ^ (key >> 31 & GREATEST_KEY)); }

FUNCTION float read_float(GLOBAL const u8 *frame, i64 at, int sample) {
    if (sample == UINT8) return frame[at];
    if (sample == UINT16) return ((GLOBAL const u16 *)frame)[at];
    if (sample == INT8) return ((GLOBAL const i8 *)frame)[at];
    if (sample == INT16) return ((GLOBAL const i16 *)frame)[at];
    int bits = ((GLOBAL const i32 *)frame)[at];
    if (sample == FLOAT32) return as_float(bits);
    if (sample == MARKED && (bits == LEAST_KEY || bits == GREATEST_KEY)) return bits < 0 ? NAN : INFINITY;
    return sample == UINT32 ? (float)(u32)bits : (float)bits;
}

FUNCTION int read_key(GLOBAL const u8 *frame, i64 at, int sample) {
    if (!is_wide(sample)) return float_key(read_float(frame, at, sample));
    return ((GLOBAL const i32 *)frame)[at] ^ (sample == UINT32 ? LEAST_KEY : 0);
}

// As Sample.Value. It is a macro, so that only the programs that use it need doubles.
#define KEY_VALUE(key, sample) \
    (!is_wide(sample) ? (double)key_float(key) : (sample) == UINT32 ? (double)(u32)((key) ^ LEAST_KEY) : \
     (sample) == MARKED && (key) == LEAST_KEY ? (double)NAN : (sample) == MARKED && (key) == GREATEST_KEY ? (double)INFINITY : (double)(key))

// As Sample.Round, but that the greatest integers of 32 bits come out one higher.
FUNCTION float round_to(float value, int sample) {
    if (sample == FLOAT32) return value;
    float count = sample <= INT8 ? 0x1p8f : sample <= INT16 ? 0x1p16f : 0x1p32f;
    float least = sample == UINT8 || sample == UINT16 || sample == UINT32 ? 0.0f : -0.5f * count;
    return value != value ? 0.0f : fmin(fmax(rint(value), least), least + count - 1.0f) + 0.0f;
}

FUNCTION void write_float(GLOBAL u8 *frame, i64 at, int sample, float value) {
    value = round_to(value, sample);
    if (sample <= INT8) frame[at] = (u8)(int)value;
    else if (sample <= INT16) ((GLOBAL u16 *)frame)[at] = (u16)(int)value;
    else if (sample == FLOAT32) ((GLOBAL float *)frame)[at] = value;
    else if (sample == UINT32) ((GLOBAL u32 *)frame)[at] = value >= 0x1p32f ? ~0u : (u32)value;
    else ((GLOBAL i32 *)frame)[at] = value >= 0x1p31f ? GREATEST_KEY : (i32)value;
}

FUNCTION void write_key(GLOBAL u8 *frame, i64 at, int sample, int key) {
    if (is_wide(sample)) ((GLOBAL i32 *)frame)[at] = key ^ (sample == UINT32 ? LEAST_KEY : 0);
    else write_float(frame, at, sample, key_float(key));
}
