// What the host passes to every entry point, and the statistics that go back.

#define BAD 0x80000000u
#define SATURATED 0x7fffffffu
#define ORDERED(value) ((u32)(value) ^ 0x80000000u)

enum { ABSENT, PLAIN, BITSHUFFLE_LZ4, BYTE_OFFSETS };

// These three mirror Frame, Record and gpuParams in Go.
typedef struct __attribute__((aligned(16))) {
    u32 encoding, offset, block_pixels, starts, blocks, unused[3];
} Frame;

typedef struct {
    u64 sum;
    u32 masked, error, saturated, not_min, max, bad_block;
} Record;

typedef struct {
    u64 stride, scratch_stride;
    u32 pixels, pixel_bytes;
    u32 bias;       // added to a pixel, makes the type's minimum 0; so it is 0 for unsigned types
    u32 threshold;  // the least saturated value, with the bias added
    u32 floor;      // the least value that is not masked, with the bias added
    u32 fused_pixels;  // frames with larger blocks take two passes
    u32 groups;        // for each frame
    u32 unused;
} Params;

// A Job is the frame on which a group works, and the number of the group among that frame's.
typedef struct {
    Frame frame;
    u32 number, part;
    GLOBAL const u8 *mask;  // null if nothing is masked
    GLOBAL u32 *pixels;     // null if only statistics are wanted
    GLOBAL Record *record;
} Job;

INLINE Job find_job(GLOBAL const u32 *index, GLOBAL const u8 *mask, GLOBAL u32 *pixels, GLOBAL Record *records, const Params *params) {
    Job job;
    job.number = (u32)GROUP_X / params->groups, job.part = (u32)GROUP_X % params->groups;
    job.frame = ((GLOBAL const Frame *)index)[job.number];
    job.mask = mask;
    job.pixels = pixels ? pixels + job.number * params->stride : pixels;
    job.record = records + job.number;
    return job;
}

// A Tally is one lane's share of a record.
typedef struct {
    i64 sum;
    u32 masked, error, saturated, not_min, max;
} Tally;

INLINE void tally_range(Tally *tally, u32 least, u32 greatest) {
    tally->not_min = max(tally->not_min, ~ORDERED(least));
    tally->max = max(tally->max, ORDERED(greatest));
}

// Adds the tallies of all lanes to a record. A warp sums them first.
INLINE void submit(LOCAL Warp *warp, Tally tally, GLOBAL Record *record) {
#ifdef ONE_WARP
    UNROLL for (u32 step = 1; step < LANES; step *= 2) {
        const u32 other = LANE ^ step;
        const u64 low = from_lane(warp, (u32)tally.sum, other), high = from_lane(warp, (u32)(tally.sum >> 32), other);
        tally.sum += high << 32 | low;
        tally.masked += from_lane(warp, tally.masked, other);
        tally.error += from_lane(warp, tally.error, other);
        tally.saturated += from_lane(warp, tally.saturated, other);
        tally.not_min = max(tally.not_min, from_lane(warp, tally.not_min, other));
        tally.max = max(tally.max, from_lane(warp, tally.max, other));
    }
    if (LANE != 0) return;
#endif
    if (tally.sum != 0) atomic_add64(&record->sum, (u64)tally.sum);
    if (tally.masked != 0) atomic_add(&record->masked, tally.masked);
    if (tally.error != 0) atomic_add(&record->error, tally.error);
    if (tally.saturated != 0) atomic_add(&record->saturated, tally.saturated);
    atomic_max(&record->not_min, tally.not_min);
    atomic_max(&record->max, tally.max);
}
