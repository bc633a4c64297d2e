// The pixel rule for floats and dummy values, and sums of float frames, as the Go files define them.

#define LANES 128
#define PIECE_PIXELS 16384
#define MAX_FLOAT32 0x1.fffffep127
#define ENDLESS ((double)INFINITY)

enum { FLOAT, UNSIGNED, SIGNED };

typedef struct {
    double dummy_low, dummy_high, floor, least, most, limit, marker, top;
    u32 kind, gaps, masked, bad, saturated, unused;
    u32 pixels, stride, frames, skip;
} Params;

typedef struct {
    double sum, min, max;
    u32 masked, error, saturated, valid;
} Piece;

typedef struct { u32 pixels, stride, frames, first; } Adding;

FUNCTION double value_of(u32 word, const Params *p) {
    if (p->kind == FLOAT) return as_float((i32)word);
    if (p->kind == UNSIGNED) return word;
    return word == 0x80000000u ? p->marker : word == 0x7fffffffu ? p->top : (double)(i32)word;
}

// The grid is (piece, frame).
KERNEL judge(GLOBAL u32 *RESTRICT frames, GLOBAL const u8 *RESTRICT mask, GLOBAL Piece *RESTRICT pieces, const Params p) {
    SHARED Piece parts[LANES];
    GLOBAL u32 *words = frames + (u64)GROUP_Y * p.stride;
    const u32 first = (u32)GROUP_X * PIECE_PIXELS, end = min(first + PIECE_PIXELS, p.pixels);
    Piece own = {0, ENDLESS, -ENDLESS, 0, 0, 0, 0};
#pragma unroll 4
    for (u32 i = first + THREAD_X; i < end; i += LANES) {
        const double value = value_of(words[i], &p);
        const bool masked = (mask && (mask[i / 8] >> i % 8 & 1)) || (p.gaps && (value == -1 || value == -2));
        if (masked || (value >= p.dummy_low && value <= p.dummy_high) || (value < p.floor && value >= -MAX_FLOAT32)) {
            words[i] = p.masked, own.masked++;
        } else if (!(value >= p.least && value <= p.most)) {
            words[i] = p.bad, own.error++;
        } else if (value >= p.limit) {
            words[i] = p.saturated, own.saturated++;
        } else {
            own.sum += value, own.valid++;
            own.min = fmin(own.min, value), own.max = fmax(own.max, value);
        }
    }
    parts[THREAD_X] = own;
    for (int apart = LANES / 2; apart > 0; apart /= 2) {
        BARRIER();
        if (THREAD_X < apart) {
            const Piece other = parts[THREAD_X + apart];
            own.sum += other.sum, own.min = fmin(own.min, other.min), own.max = fmax(own.max, other.max);
            own.masked += other.masked, own.error += other.error, own.saturated += other.saturated, own.valid += other.valid;
            parts[THREAD_X] = own;
        }
    }
    if (THREAD_X == 0) pieces[p.skip + (u64)GROUP_Y * GROUPS_X + GROUP_X] = own;
}

KERNEL add_floats(GLOBAL const float *RESTRICT frames, GLOBAL double *RESTRICT total, GLOBAL float *RESTRICT narrow, const Adding p) {
    const u32 i = GLOBAL_X;
    if (i >= p.pixels) return;
    double sum = p.first == 0 ? 0 : total[i];
    for (u32 frame = 0; frame < p.frames; frame++) {
        const double pixel = frames[(u64)frame * p.stride + i];
        sum = pixel == -ENDLESS || sum == -ENDLESS ? -ENDLESS : sum + pixel;
    }
    total[i] = sum;
    narrow[i] = sum < -MAX_FLOAT32 && sum != -ENDLESS ? NAN : (float)sum;
}
