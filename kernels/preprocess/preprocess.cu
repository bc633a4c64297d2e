// Stored detector frames to int32 pixels and statistics. A group is 32 threads, and works on one part
// of one frame of the batch. Each entry point passes over the frames that are another's.
//
//   fused_N             a group decodes one LZ4 block into shared memory (lz4.cuh, copy.cuh) and finishes
//                       its pixels from there (planes.cuh), so the bit planes never reach device memory
//   decode, expand_N    the same in two passes, through scratch, for blocks too large for that
//   plain               frames that are uncompressed or absent
//   byte_offsets        a group decodes one block of a CBF file
//
// N is the width of a pixel in bits. A chunk's verbatim tail goes to the group after its last block.

#ifndef __OPENCL_VERSION__  // for OpenCL, gpu.go joins the files
#include "warp.cuh"
#include "launch.cuh"
#include "lz4.cuh"
#include "copy.cuh"
#include "planes.cuh"
#endif

#define SPAN 4096  // pixels for each group of expand_N and plain

#define ARGUMENTS                                                                                       \
    GLOBAL const u8 *RESTRICT data, GLOBAL const u32 *RESTRICT index, GLOBAL const u8 *RESTRICT mask,   \
    GLOBAL u32 *RESTRICT pixels, GLOBAL Record *records, GLOBAL u8 *scratch, const Params params        \
    SHARED_PARAM(uint4, shared_memory)

#define BEGIN                                           \
    SHARED_BEGIN(uint4, shared_memory)                  \
    LOCAL Warp *warp = (LOCAL Warp *)shared_memory;     \
    const Job job = find_job(index, mask, pixels, records, &params);

// Applies the pixel rule to one pixel as it is stored.
INLINE u32 finish_pixel(u32 stored, bool masked, const Params *params, Tally *tally) {
    const u32 biased = stored ^ params->bias, value = biased - params->bias;
    const u32 marker = params->bias != 0 ? params->bias : ~0u >> (32 - 8 * params->pixel_bytes);
    if (masked || biased < params->floor) return tally->masked++, BAD;
    if (stored == marker) return tally->error++, BAD;
    if (biased >= params->threshold) return tally->saturated++, SATURATED;
    tally->sum += (i32)value;
    tally_range(tally, value, value);
    return value;
}

// Finishes `count` pixels from `start` on, which lie uncompressed at any address.
INLINE void finish_plain(GLOBAL const u8 *bytes, u32 start, u32 count, const Job *job, const Params *params, Tally *tally) {
    for (u32 i = LANE; i < count; i += LANES) {
        GLOBAL const u8 *at = bytes + i * params->pixel_bytes;
        u32 stored = at[0];
        if (params->pixel_bytes > 1) stored |= (u32)at[1] << 8;
        if (params->pixel_bytes > 2) stored |= (u32)at[2] << 16 | (u32)at[3] << 24;
        const u32 pixel = start + i;
        const u32 value = finish_pixel(stored, job->mask && job->mask[pixel / 8] >> pixel % 8 & 1, params, tally);
        if (job->pixels) job->pixels[pixel] = value;
    }
}

INLINE void finish_tail(GLOBAL const u8 *data, const Job *job, const Params *params, Tally *tally) {
    finish_plain(data + job->frame.offset, params->pixels & ~7u, params->pixels % 8, job, params, tally);
}

INLINE bool is_fused(const Job *job, const Params *params) {
    return job->frame.encoding == BITSHUFFLE_LZ4 && job->frame.block_pixels <= params->fused_pixels;
}

INLINE bool is_two_pass(const Job *job, const Params *params) {
    return job->frame.encoding == BITSHUFFLE_LZ4 && job->frame.block_pixels > params->fused_pixels;
}

INLINE u32 pixels_in_block(const Job *job, u32 block, const Params *params) {
    return min(job->frame.block_pixels, (params->pixels & ~7u) - block * job->frame.block_pixels);
}

// Returns a decoder at the start of the job's block.
INLINE Decoder open_block(GLOBAL const u8 *data, GLOBAL const u32 *index, const Job *job, const Params *params) {
    GLOBAL const u32 *starts = index + job->frame.starts + job->part;
    const u64 size = (u64)pixels_in_block(job, job->part, params) * params->pixel_bytes;
    const Decoder decoder = {data, starts[0] + 4, starts[1], 0, (u32)size, size > 1 << 30, true};
    return decoder;
}

INLINE void reject_block(const Job *job) {
    if (LANE == 0) atomic_max(&job->record->bad_block, job->part + 1);
}

INLINE GLOBAL u8 *block_in_scratch(GLOBAL u8 *scratch, const Job *job, u32 block, const Params *params) {
    return scratch + job->number * params->scratch_stride + (u64)block * job->frame.block_pixels * params->pixel_bytes;
}

INLINE void fuse(LOCAL Warp *warp, GLOBAL const u8 *data, GLOBAL const u32 *index, const Job *job, const Params *params, int bits) {
    if (!is_fused(job, params) || job->part > job->frame.blocks) return;
    Tally tally = {0};
    if (job->part == job->frame.blocks) {
        finish_tail(data, job, params, &tally);
    } else {
        LOCAL u8 *block = (LOCAL u8 *)(warp + 1);
        const u32 start = job->part * job->frame.block_pixels, count = pixels_in_block(job, job->part, params);
        uint2 masked = load_mask(job->mask, start, count, 0);  // always a tile ahead, to hide the wait
        if (!decode_to_shared(warp, open_block(data, index, job, params), block)) {
            reject_block(job);
            return;
        }
        for (u32 first = 0; first < count; first += TILE) {
            Tile tile;
            tile.masked = mask_bits(masked, start);
            masked = load_mask(job->mask, start, count, first + TILE);
            LOAD_PLANES(LOCAL, tile, block, count, first, bits);
            finish_tile(warp, &tile, bits, job, start + first, params, &tally);
        }
    }
    submit(warp, tally, job->record);
}

INLINE void expand(LOCAL Warp *warp, GLOBAL u8 *scratch, const Job *job, const Params *params, int bits) {
    if (!is_two_pass(job, params)) return;
    const u32 spans = (job->frame.block_pixels + SPAN - 1) / SPAN, number = job->part / spans, from = job->part % spans * SPAN;
    if (number >= job->frame.blocks || job->record->bad_block != 0) return;
    GLOBAL const u8 *block = block_in_scratch(scratch, job, number, params);
    const u32 start = number * job->frame.block_pixels, count = pixels_in_block(job, number, params);
    Tally tally = {0};
    for (u32 first = from; first < min(count, from + SPAN); first += TILE) {
        Tile tile;
        tile.masked = mask_bits(load_mask(job->mask, start, count, first), start);
        LOAD_PLANES(GLOBAL, tile, block, count, first, bits);
        finish_tile(warp, &tile, bits, job, start + first, params, &tally);
    }
    submit(warp, tally, job->record);
}

KERNEL fused_8(ARGUMENTS) { BEGIN fuse(warp, data, index, &job, &params, 8); }
KERNEL fused_16(ARGUMENTS) { BEGIN fuse(warp, data, index, &job, &params, 16); }
KERNEL fused_32(ARGUMENTS) { BEGIN fuse(warp, data, index, &job, &params, 32); }

KERNEL decode(ARGUMENTS) {
    BEGIN
    if (!is_two_pass(&job, &params) || job.part > job.frame.blocks) return;
    if (job.part == job.frame.blocks) {
        Tally tally = {0};
        finish_tail(data, &job, &params, &tally);
        submit(warp, tally, job.record);
    } else if (!decode_to_global(warp, open_block(data, index, &job, &params), block_in_scratch(scratch, &job, job.part, &params))) {
        reject_block(&job);
    }
}

KERNEL expand_8(ARGUMENTS) { BEGIN expand(warp, scratch, &job, &params, 8); }
KERNEL expand_16(ARGUMENTS) { BEGIN expand(warp, scratch, &job, &params, 16); }
KERNEL expand_32(ARGUMENTS) { BEGIN expand(warp, scratch, &job, &params, 32); }

KERNEL plain(ARGUMENTS) {
    BEGIN
    const u32 start = job.part * SPAN, count = min(params.pixels - start, (u32)SPAN);
    Tally tally = {0};
    if (job.frame.encoding == PLAIN) finish_plain(data + job.frame.offset + (u64)start * params.pixel_bytes, start, count, &job, &params, &tally);
    if (job.frame.encoding == ABSENT && job.pixels) {
        for (u32 i = LANE; i < count; i += LANES) job.pixels[start + i] = BAD;
    }
    submit(warp, tally, job.record);
}

INLINE u32 little_endian(GLOBAL const u8 *at) { return at[0] | (u32)at[1] << 8 | (u32)at[2] << 16 | (u32)at[3] << 24; }

// Returns the low bits of the difference that starts with an escape, and its size.
INLINE uint2 wide_difference(GLOBAL const u8 *at) {
    const u32 two = at[1] | (u32)at[2] << 8;
    if (two != 0x8000) return PAIR((two ^ 0x8000) - 0x8000, 3);
    const u32 four = little_endian(at + 3);
    return four != 0x80000000u ? PAIR(four, 7) : PAIR(little_endian(at + 7), 15);
}

// Each turn takes a pixel for each lane, up to and with the first whose difference is wide. The host
// has checked that the block's bytes hold its pixels.
KERNEL byte_offsets(ARGUMENTS) {
    BEGIN
    const bool mine = job.frame.encoding == BYTE_OFFSETS;
    GLOBAL const u32 *words = index + job.frame.starts + job.part;
    u32 at = mine ? words[0] : 0, before = mine ? words[job.frame.blocks + 1] : 0, first = job.part * job.frame.block_pixels;
    const u32 end = mine ? min(first + job.frame.block_pixels, params.pixels) : 0;
    Tally tally = {0};
    while (first < end) {
        const u32 pixel = first + LANE, lead = pixel < end ? data[at + LANE] : 0;
        const u32 last = min(first_lane(lanes_where(warp, lead == 0x80)), (u32)LANES - 1);
        const uint2 difference = LANE == last && lead == 0x80 ? wide_difference(data + at + LANE) : PAIR((lead ^ 0x80) - 0x80, 1);
        const u32 sum = before + running_sum(warp, difference.x);
        if (LANE <= last && pixel < end) {
            const u32 stored = sum & ~0u >> (32 - 8 * params.pixel_bytes);
            const u32 value = finish_pixel(stored, job.mask && job.mask[pixel / 8] >> pixel % 8 & 1, &params, &tally);
            if (job.pixels) job.pixels[pixel] = value;
        }
        before = from_lane(warp, sum, last);
        at += last + from_lane(warp, difference.y, last);
        first += last + 1;
    }
    submit(warp, tally, job.record);
}
