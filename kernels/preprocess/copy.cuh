// Carries out the sequences that lz4.cuh finds: a batch's literals all at once, then its matches in turn.
//
// A match that overlaps its source repeats it, so each of its bytes is also found a whole number of
// offsets back, before the match begins. Lanes that read there need not wait for each other.
//
// A copy of more than 32 bytes has two edges, which go byte by byte, and rows of aligned 8-byte units
// between them. A match's edges go first, since a unit's source may run 7 bytes on into the match.

#define EDGE 16
#define ROW (8 * LANES)
#define OWN_LITERALS 8  // as many as a lane copies on its own
#define LITERAL_ROWS 3  // loaded at once, to wait for memory less often
#define POINT 22        // fractional bits in an offset's reciprocal, enough to divide exactly in a short match

// Matches are copied several at a time with no branch between, so that the work on the addresses of one
// overlaps the wait for the one before.
#ifdef ONE_WARP
#define STEPS 4
#else
#define STEPS 1
#endif

// Returns which byte of a copy this lane moves. Half the lanes take each edge.
INLINE u32 edge_byte(u32 length) { return max((int)LANE, (int)(LANE / EDGE * length + LANE) - LANES); }

// Returns where this lane's first unit lies, in a copy that begins at `to`.
INLINE u32 first_unit(u32 to) { return (to + EDGE + 8 * LANE) & ~7u; }

INLINE uint2 unit_from(const u32 *words, u32 address) {
    return PAIR(straddle(words[0], words[1], address), straddle(words[1], words[2], address));
}

INLINE void copy_long_literals(GLOBAL const u8 *data, const Sequence *sequence, LOCAL u8 *block) {
    const u32 length = sequence->literals, edge = edge_byte(length), first = first_unit(sequence->to) - sequence->to;
    const u8 byte = edge < length ? data[sequence->from + edge] : 0;
    GLOBAL const u32 *words = (GLOBAL const u32 *)data + (sequence->from + first) / 4;
    LOCAL uint2 *units = (LOCAL uint2 *)(block + sequence->to + first);
    ROLLED for (u32 done = 0; done + 8 + EDGE < length; done += LITERAL_ROWS * ROW) {
        const int left = length - EDGE - first - done;
        u32 read[LITERAL_ROWS][3] = {{0}};
        UNROLL for (int row = 0; row < LITERAL_ROWS; row++) {
            UNROLL for (int k = 0; k < 3; k++) if (row * ROW < left) read[row][k] = words[row * ROW / 4 + k];
        }
        UNROLL for (int row = 0; row < LITERAL_ROWS; row++) {
            if (row * ROW < left) units[row * LANES] = unit_from(read[row], sequence->from + first);
        }
        words += LITERAL_ROWS * ROW / 4, units += LITERAL_ROWS * LANES;
    }
    sync_lanes();
    if (edge < length) block[sequence->to + edge] = byte;
    sync_lanes();
}

INLINE void copy_literals(LOCAL Warp *warp, const Sequence *sequence, LOCAL u8 *block) {
    LOCAL const u8 *window = (LOCAL const u8 *)warp->turn.batch.window;
    const u32 own = sequence->literals <= OWN_LITERALS ? sequence->literals : 0;
    u32 bytes[OWN_LITERALS];
    UNROLL for (u32 i = 0; i < OWN_LITERALS; i++) bytes[i] = window[sequence->from + i];
    UNROLL for (u32 i = 0; i < OWN_LITERALS; i++) if (i < own) block[sequence->to + i] = bytes[i];

    // This table of jumps is free by now. maxFusedBytes keeps `to` within 16 bits.
    LOCAL u32 *copies = warp->turn.batch.jumps[1];
    copies[LANE] = sequence->to << 16 | sequence->from << 8 | sequence->literals;
    sync_lanes();
    for (u32 lanes = lanes_where(warp, own != sequence->literals); lanes != 0; lanes &= lanes - 1) {
        const u32 copy = copies[first_lane(lanes)], to = copy >> 16, from = copy >> 8 & 255, length = copy & 255;
        u32 done = 0;
        ROLLED do {
            move_byte_if(warp, done + LANE < length, place_of(warp, block) + to + done + LANE, place_of(warp, window) + from + done + LANE);
        } while ((done += LANES) < length);
    }
    sync_lanes();
}

typedef struct {
    u32 to, length;        // `to` is from place_of
    u32 back, reciprocal;  // minus the offset, and a little more than one over it
} Match;

INLINE Match match_of(LOCAL Warp *warp, u32 lane) {
    const uint4 copy = warp->turn.copies[lane];
    const Match match = {copy.x, copy.y, copy.z, copy.w};
    return match;
}

INLINE u32 source_of(Match match, u32 i) { return match.to + i + match.back * ((i * match.reciprocal + (1 << POINT)) >> POINT); }

INLINE void copy_byte(LOCAL Warp *warp, Match match, u32 i) {
    move_byte_if(warp, i < match.length, match.to + i, source_of(match, i));
    sync_lanes();
}

// Edges and one row cover a short match.
INLINE void copy_short_match(LOCAL Warp *warp, Match match) {
    copy_byte(warp, match, edge_byte(match.length));
    const u32 unit = first_unit(match.to), i = unit - match.to;
    move_unit_if(warp, i + EDGE < match.length, unit, source_of(match, i));
    sync_lanes();
}

INLINE void copy_matches(LOCAL Warp *warp, const Sequence *sequence, u32 count, LOCAL u8 *block) {
    const u32 reciprocal = (u32)(roughly_one_over(sequence->offset) * (1 << POINT)) + 3;  // above the true one, however it was rounded
    warp->turn.copies[LANE] = QUAD(place_of(warp, block) + sequence->to + sequence->literals, sequence->match, -sequence->offset, reciprocal);
    sync_lanes();
    u32 need_rows = lanes_where(warp, sequence->match > LANES), first = 0;
    ROLLED do {
        Match match[STEPS];
        UNROLL for (int i = 0; i < STEPS; i++) match[i] = match_of(warp, first + i);
        if (STEPS > 1 && need_rows % (1 << STEPS) == 0) {
            UNROLL for (int i = 0; i < STEPS; i++) copy_byte(warp, match[i], LANE);
        } else {
            UNROLL for (int i = 0; i < STEPS; i++) copy_short_match(warp, match[i]);
        }
        first += STEPS, need_rows >>= STEPS;
    } while (first < count);
    sync_lanes();
}

INLINE uint2 unit_at(LOCAL const u8 *block, u32 from) {
    LOCAL const u32 *source = (LOCAL const u32 *)block + from / 4;
    const u32 words[3] = {source[0], source[1], source[2]};
    return unit_from(words, from);
}

// Returns i % offset, for i up to the size of a block in shared memory.
INLINE u32 phase_of(u32 i, u32 offset) { return i - offset * (u32)((i + 0.5f) * roughly_one_over(offset)); }

INLINE void copy_long_rows(LOCAL u8 *block, u32 to, u32 length, u32 offset) {
    const u32 stride = phase_of(ROW, offset), first = first_unit(to) - to;
    const bool rows_repeat = offset <= 4 * ROW && (offset & (offset - 1)) == 0;  // as in a run of one value, or of one plane
    LOCAL uint2 *target = (LOCAL uint2 *)(block + to + first);
    u32 phase = phase_of(first, offset);
    int left = length - EDGE;
    ROLLED do {
        uint2 units[4];
        UNROLL for (int row = 0; row < 4; row++) {
            units[row] = unit_at(block, to - offset + phase);
            phase = min(phase + stride, phase + stride - offset);
        }
        ROLLED do {
            UNROLL for (int row = 0; row < 4; row++) if (row * ROW < left - (int)first) target[row * LANES] = units[row];
            target += 4 * LANES, left -= 4 * ROW;
        } while (rows_repeat && left > 0);
    } while (left > 0);
}

// Copies a match of any length, or none.
INLINE void copy_long_match(LOCAL u8 *block, const Sequence *sequence) {
    const u32 to = sequence->to + sequence->literals, length = sequence->match, edge = edge_byte(length);
    if (edge < length) block[to + edge] = block[to - sequence->offset + phase_of(edge, sequence->offset)];
    sync_lanes();
    if (length > 2 * EDGE) copy_long_rows(block, to, length, sequence->offset);
    sync_lanes();
}

// Decodes a block into shared memory, and reports whether it was sound.
INLINE bool decode_to_shared(LOCAL Warp *warp, Decoder decoder, LOCAL u8 *block) {
    ROLLED for (u32 at = 32 * LANE; at < min(decoder.end - decoder.at, decoder.size); at += 32 * LANES) {
        fetch_ahead(decoder.data + decoder.at + at);
    }
    while (unfinished(&decoder)) {
        if (batch_is_next(&decoder)) {
            Sequence sequence;
            const u32 count = next_batch(warp, &decoder, &sequence);
            look_ahead(&decoder);
            copy_literals(warp, &sequence, block);
            copy_matches(warp, &sequence, count, block);
        } else {
            const Sequence sequence = next_sequence(warp, &decoder);
            look_ahead(&decoder);
            copy_long_literals(decoder.data, &sequence, block);
            copy_long_match(block, &sequence);
        }
    }
    return succeeded(&decoder);
}

// Decodes a block into device memory, byte by byte, and reports whether it was sound.
INLINE bool decode_to_global(LOCAL Warp *warp, Decoder decoder, GLOBAL u8 *block) {
    while (unfinished(&decoder)) {
        const Sequence sequence = next_sequence(warp, &decoder);
        GLOBAL u8 *match = block + sequence.to + sequence.literals;
        for (u32 i = LANE; i < sequence.literals; i += LANES) block[sequence.to + i] = decoder.data[sequence.from + i];
        sync_lanes();
        for (u32 i = LANE; i < sequence.match; i += LANES) match[i] = (match - sequence.offset)[i % sequence.offset];
    }
    sync_lanes();  // or PoCL loses the result
    return succeeded(&decoder);
}
