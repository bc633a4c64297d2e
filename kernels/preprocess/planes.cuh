// Turns the bit planes of a decoded block into pixels and statistics, a tile of 1024 pixels at a time.
//
// A lane holds one word of each plane, and so 32 pixels. The pixel rule and the statistics work on these
// words, 32 pixels an instruction. Only then are the bits transposed, and handed round through shared
// memory so that the lanes store neighbouring 16 bytes. `bits` is always a constant.

#define TILE (32 * LANES)

// Most tiles hold only small counts and bad pixels. One or two bytes a pixel are enough to transpose those.
#define NARROW_BITS 7
#define MIDDLE_BITS 15

typedef struct {
    u32 plane[32];
    u32 masked;
    u32 left;  // pixels from the start of the tile to the end of the block
} Tile;

// Returns the position of this lane's word in a plane. Lanes beyond the block share the first.
INLINE u32 column_of(u32 first, u32 block_pixels) {
    const u32 pixel = first + 32 * LANE;
    return pixel < block_pixels ? pixel / 8 : 0;
}

// A macro, since OpenCL has no pointer to both shared and device memory. It reads up to 7 bytes past the block.
#define LOAD_PLANES(SPACE, tile, block, block_pixels, first, bits)                                 \
    do {                                                                                           \
        const u32 column = column_of(first, block_pixels), plane_bytes = (block_pixels) / 8;       \
        if (plane_bytes % 4 == 0) {                                                                \
            UNROLL for (int k = 0; k < (bits); k++)                                                \
                (tile).plane[k] = *(SPACE const u32 *)((block) + column + k * plane_bytes);        \
        } else {                                                                                   \
            UNROLL for (int k = 0; k < (bits); k++) {                                              \
                const u32 at = column + k * plane_bytes;                                           \
                SPACE const u32 *words = (SPACE const u32 *)(block) + at / 4;                      \
                (tile).plane[k] = straddle(words[0], words[1], at);                                \
            }                                                                                      \
        }                                                                                          \
        (tile).left = (block_pixels) - (first);                                                    \
    } while (0)

// Returns the words that hold the mask bits of this lane's pixels, in the tile at `first` of a block
// that begins at `start`. To use them is to wait for them, so that is left to mask_bits.
INLINE uint2 load_mask(GLOBAL const u8 *mask, u32 start, u32 block_pixels, u32 first) {
    if (!mask) return PAIR(0, 0);
    GLOBAL const u32 *words = (GLOBAL const u32 *)mask + (start / 8 + column_of(first, block_pixels)) / 4;
    return PAIR(words[0], words[1]);
}

INLINE u32 mask_bits(uint2 words, u32 start) { return straddle(words.x, words.y, start / 8); }

// Adds the valid pixels to a tally. With its bias, if any, each must fit in the given bits.
INLINE void tally_planes(Tally *tally, const u32 *plane, int bits, u32 bias, u32 valid) {
    u32 sums[2] = {0, 0}, least = ~0u >> (32 - bits), greatest = 0, lowest = valid, highest = valid;
    UNROLL for (int k = bits - 1; k >= 0; k--) {
        const u32 set = k == bits - 1 && bias != 0 ? ~plane[k] : plane[k];
        sums[k / 16] += (u32)popcount(set & valid) << k % 16;
        narrow_down(&highest, &greatest, set, 1u << k);
        narrow_down(&lowest, &least, ~set, -(1u << k));
    }
    tally->sum += sums[0] + ((i64)sums[1] << 16) - (i64)bias * popcount(valid);
    if (valid != 0) tally_range(tally, least - bias, greatest - bias);
}

// Returns the pixels that reach the threshold once the bias is added.
INLINE u32 at_least(const u32 *plane, int bits, u32 bias, u32 threshold) {
    u32 reached = ~0u;
    UNROLL for (int k = 0; k < bits; k++) {
        const u32 set = k == bits - 1 && bias != 0 ? ~plane[k] : plane[k];
        reached = threshold >> k & 1 ? reached & set : reached | set;
    }
    return reached;
}

// Transposes eight planes in place. Byte b of word j then belongs to pixel 8b + j.
INLINE void transpose_bits(u32 *word) {
    UNROLL for (int step = 1; step < 8; step *= 2) {
        const u32 keep = step == 1 ? 0x55555555u : step == 2 ? 0x33333333u : 0x0f0f0f0fu;
        UNROLL for (int j = 0; j < 8; j++) {
            if (j & step) continue;
            const u32 low = word[j], high = word[j + step];
            word[j] = blend(keep, low, high << step);
            word[j + step] = blend(keep, low >> step, high);
        }
    }
}

// Transposes the bytes of words 0, 8, 16 and 24 in place.
INLINE void transpose_bytes(u32 *word) {
    const u32 a = pick_bytes(word[0], word[8], 0x5140), b = pick_bytes(word[16], word[24], 0x5140);
    const u32 c = pick_bytes(word[0], word[8], 0x7362), d = pick_bytes(word[16], word[24], 0x7362);
    word[0] = pick_bytes(a, b, 0x5410), word[8] = pick_bytes(a, b, 0x7632);
    word[16] = pick_bytes(c, d, 0x5410), word[24] = pick_bytes(c, d, 0x7632);
}

// Returns the four pixels that a byte of each word stands for: a small value, or its top bit for BAD.
INLINE uint4 widen(uint4 words, u32 byte) {
    const u32 picks = byte * 0x1111, keep = BAD | ((1 << NARROW_BITS) - 1);
    return QUAD(pick_bytes(words.x, 0, picks) & keep, pick_bytes(words.y, 0, picks) & keep,
                pick_bytes(words.z, 0, picks) & keep, pick_bytes(words.w, 0, picks) & keep);
}

// Is widen for a low and a high byte.
INLINE uint4 widen_pairs(uint4 low, uint4 high, u32 byte) {
    const u32 picks = byte * 0x1111 + 0x4440, keep = BAD | ((1 << MIDDLE_BITS) - 1);
    return QUAD(pick_bytes(low.x, high.x, picks) & keep, pick_bytes(low.y, high.y, picks) & keep,
                pick_bytes(low.z, high.z, picks) & keep, pick_bytes(low.w, high.w, picks) & keep);
}

INLINE uint4 quad_at(const u32 *word, int i) { return QUAD(word[4 * i], word[4 * i + 1], word[4 * i + 2], word[4 * i + 3]); }

// A Quads is where a tile's pixels go, four at a time.
typedef struct {
    GLOBAL uint4 *at;
    int count;
} Quads;

INLINE void put_quad(Quads quads, int lane_part, int constant_part, uint4 quad) {
    if (constant_part < quads.count - lane_part) (quads.at + lane_part)[constant_part] = quad;
}

#ifdef ONE_WARP

// The lanes take turns to stage their pixels, since more memory would cost resident groups. The
// exclusive ors spread them over the banks.
INLINE void put_narrow(LOCAL Warp *warp, const u32 *word, Quads quads) {
    LOCAL uint4 *staged = warp->turn.staged;
    UNROLL for (int turn = 0; turn < 2; turn++) {
        if (LANE / 16 == turn) staged[LANE % 16] = quad_at(word, 0), staged[LANE % 16 ^ 20] = quad_at(word, 1);
        sync_lanes();
        UNROLL for (int row = 0; row < 4; row++) {
            put_quad(quads, LANE, LANES * (4 * turn + row), widen(staged[(4 * row + LANE / 8) ^ LANE % 2 * 20], LANE / 2 % 4));
        }
        sync_lanes();
    }
}

INLINE void put_middle(LOCAL Warp *warp, const u32 *word, Quads quads) {
    LOCAL uint4 *staged = warp->turn.staged;
    UNROLL for (int turn = 0; turn < 4; turn++) {
        UNROLL for (int i = 0; i < 4; i++) if (LANE / 8 == turn) staged[8 * i + (LANE % 8 ^ i % 2 * 4)] = quad_at(word, i);
        sync_lanes();
        UNROLL for (int row = 0; row < 2; row++) {
            const u32 low = (4 * row + LANE / 8) ^ LANE % 2 * 12;
            put_quad(quads, LANE, LANES * (2 * turn + row), widen_pairs(staged[low], staged[low + 16], LANE / 2 % 4));
        }
        sync_lanes();
    }
}

INLINE void put_wide(LOCAL Warp *warp, const u32 *word, Quads quads) {
    LOCAL uint4 *staged = warp->turn.staged;
    UNROLL for (int turn = 0; turn < 8; turn++) {
        UNROLL for (int i = 0; i < 8; i++) if (LANE / 4 == turn) staged[LANE % 4 * 9 ^ i] = quad_at(word, i);
        sync_lanes();
        put_quad(quads, LANE, LANES * turn, staged[LANE ^ LANE / 8]);
        sync_lanes();
    }
}

INLINE bool in_any_lane(LOCAL Warp *warp, bool condition) { return lanes_where(warp, condition) != 0; }

#else  // barriers cost more than they save, so each lane stores its own pixels and takes its own path

INLINE void put_narrow(LOCAL Warp *warp, const u32 *word, Quads quads) {
    UNROLL for (int i = 0; i < 8; i++) put_quad(quads, 8 * LANE, i, widen(quad_at(word, i % 2), i / 2));
}

INLINE void put_middle(LOCAL Warp *warp, const u32 *word, Quads quads) {
    UNROLL for (int i = 0; i < 8; i++) put_quad(quads, 8 * LANE, i, widen_pairs(quad_at(word, i % 2), quad_at(word, 2 + i % 2), i / 2));
}

INLINE void put_wide(LOCAL Warp *warp, const u32 *word, Quads quads) {
    UNROLL for (int i = 0; i < 8; i++) put_quad(quads, 8 * LANE, i, quad_at(word, i));
}

INLINE bool in_any_lane(LOCAL Warp *warp, bool condition) { return condition; }

#endif

// Stores a tile in which no pixel is saturated or needs more than NARROW_BITS.
INLINE void store_narrow(LOCAL Warp *warp, const u32 *plane, u32 valid, Quads quads) {
    u32 word[8];
    UNROLL for (int k = 0; k < NARROW_BITS; k++) word[k] = plane[k] & valid;
    word[NARROW_BITS] = ~valid;
    transpose_bits(word);
    put_narrow(warp, word, quads);
}

// Is store_narrow for MIDDLE_BITS.
INLINE void store_middle(LOCAL Warp *warp, const u32 *plane, u32 valid, Quads quads) {
    u32 word[16];
    UNROLL for (int k = 0; k < MIDDLE_BITS; k++) word[k] = plane[k] & valid;
    word[MIDDLE_BITS] = ~valid;
    transpose_bits(word), transpose_bits(word + 8);
    put_middle(warp, word, quads);
}

// Stores any tile. BAD and SATURATED go into the planes, so that the transposed words are finished pixels.
INLINE void store_wide(LOCAL Warp *warp, const u32 *plane, int bits, u32 negative, u32 valid, u32 saturated, Quads quads) {
    u32 word[32];
    UNROLL for (int k = 0; k < 31; k++) word[k] = ((k < bits ? plane[k] : negative) & valid) | saturated;
    word[31] = (negative | ~valid) & ~saturated;
    UNROLL for (int k = 0; k < 32; k += 8) transpose_bits(word + k);
    UNROLL for (int j = 0; j < 8; j++) transpose_bytes(word + j);
    put_wide(warp, word, quads);
}

// Applies the pixel rule to a tile that begins at a pixel of the job's frame.
INLINE void finish_tile(LOCAL Warp *warp, const Tile *tile, int bits, const Job *job, u32 start, const Params *params, Tally *tally) {
    const u32 *plane = tile->plane, top = plane[bits - 1];
    u32 all = ~0u, low = 0, middle = 0, high = 0;  // of the planes below the top one
    UNROLL for (int k = 0; k < bits - 1; k++) {
        all &= plane[k];
        if (k < NARROW_BITS) low |= plane[k]; else if (k < MIDDLE_BITS) middle |= plane[k]; else high |= plane[k];
    }
    const int count = (int)tile->left - 32 * (int)LANE;
    const u32 present = count >= 32 ? ~0u : (1u << max(count, 0)) - 1;
    const u32 negative = params->bias != 0 ? top : 0;
    u32 under = params->floor == 0 ? 0 : negative;  // nearly every floor is none or the value 0
    if (params->floor != 0 && params->floor != params->bias) under = ~at_least(plane, bits, params->bias, params->floor);
    const u32 masked = (tile->masked | under) & present;
    const u32 error = top & (params->bias != 0 ? ~(low | middle | high) : all) & present & ~masked;
    u32 valid = present & ~masked & ~error;
    tally->masked += popcount(masked), tally->error += popcount(error);

    const Quads quads = {(GLOBAL uint4 *)job->pixels + start / 4, (int)(tile->left / 4)};
    const bool narrow_may_saturate = params->threshold < params->bias + (1 << NARROW_BITS);
    if (!in_any_lane(warp, narrow_may_saturate || ((middle | high | top) & valid) != 0)) {
        tally_planes(tally, plane, NARROW_BITS, 0, valid);
        if (job->pixels) store_narrow(warp, plane, valid, quads);
        return;
    }
    if (bits > 16 && params->threshold >= params->bias + (1 << MIDDLE_BITS) && !in_any_lane(warp, ((high | top) & valid) != 0)) {
        tally_planes(tally, plane, MIDDLE_BITS, 0, valid);
        if (job->pixels) store_middle(warp, plane, valid, quads);
        return;
    }
    const u32 saturated = valid & at_least(plane, bits, params->bias, params->threshold);
    valid &= ~saturated;
    tally->saturated += popcount(saturated);
    tally_planes(tally, plane, bits, params->bias, valid);
    if (job->pixels) store_wide(warp, plane, bits, negative, valid, saturated, quads);
}
