#define BAD (-2147483647 - 1)
#define SATURATED 2147483647
#define RECORD_WORDS 8
#define BAD_BLOCK 7

typedef struct { u32 from, words, frames; } Staging;
typedef struct { u32 pixels, stride, frames, first; } Adding;

KERNEL stage(GLOBAL const u32 *indexes, GLOBAL u32 *index, GLOBAL u32 *records, Staging p) {
    u32 i = GLOBAL_X;
    if (i < p.words) index[i] = indexes[p.from + i];
    if (i < p.frames * RECORD_WORDS) records[i] = 0;
}

KERNEL add(GLOBAL const i32 *frames, GLOBAL const u32 *records, GLOBAL i32 *total, GLOBAL u32 *result, Adding p) {
    u32 i = GLOBAL_X;
    if (i < p.frames) result[RECORD_WORDS + p.first + i] = records[i * RECORD_WORDS + BAD_BLOCK];
    if (i >= p.pixels) return;
    i32 sum = p.first == 0 ? 0 : total[i];
    for (u32 frame = 0; frame < p.frames; frame++) {
        i32 pixel = frames[(u64)frame * p.stride + i];
        i64 exact = (i64)sum + pixel;
        if (sum == BAD || pixel == BAD || exact <= BAD) sum = BAD;
        else if (sum == SATURATED || pixel == SATURATED || exact >= SATURATED) sum = SATURATED;
        else sum = (i32)exact;
    }
    total[i] = sum;
}
