// Carries out the sequences that lz4.cuh finds: a batch's literals all at once, then its matches in turn.
//
// A match that overlaps its source repeats it, so each of its bytes is also found a whole number of
// offsets back, before the match begins. Lanes that read there need not wait for each other.
//
// A copy of more than 32 bytes has two edges, which go byte by byte, and rows of aligned 8-byte units
// between them. Edges go first, since a unit's source may run 7 bytes on into the match.

#define EDGE 16
#define ROW (8 * LANES)
#define SHORT_LITERALS 8  // as many as a lane copies on its own
#define POINT 22          // of reciprocals, which then divide exactly in short matches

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

INLINE void copy_long_literals(GLOBAL const u8 *data, u32 from, LOCAL u8 *block, u32 to, u32 length) {
    const u32 edge = edge_byte(length), around = (to + edge) & ~7u, end = to + length;
    const bool in_a_unit = around > to + 8 && around + EDGE < end;
    if (edge < length && !in_a_unit) block[to + edge] = data[from + edge];

    u32 unit = first_unit(to);
    const u32 source = from - to + unit;
    GLOBAL const u32 *words = (GLOBAL const u32 *)data + source / 4;
    ROLLED for (u32 done = 8 + EDGE; done < length; done += 4 * ROW, unit += 4 * ROW, words += ROW) {
        u32 read[4][3] = {{0}};  // four rows, to wait for memory less often
        UNROLL for (int row = 0; row < 4; row++) {
            UNROLL for (int k = 0; k < 3; k++) if (unit + row * ROW + EDGE < end) read[row][k] = words[row * ROW / 4 + k];
        }
        UNROLL for (int row = 0; row < 4; row++) {
            if (unit + row * ROW + EDGE < end) *(LOCAL uint2 *)(block + unit + row * ROW) = unit_from(read[row], source);
        }
    }
}

INLINE void copy_literals(LOCAL Warp *warp, GLOBAL const u8 *data, const Sequence *sequence, LOCAL u8 *block) {
    const u32 own = sequence->literals <= SHORT_LITERALS ? sequence->literals : 0;
    GLOBAL const u8 *from = data + sequence->from;
    u32 bytes[SHORT_LITERALS] = {0};
    UNROLL for (u32 i = 0; i < SHORT_LITERALS; i++) if (i < own) bytes[i] = from[i];
    UNROLL for (u32 i = 0; i < SHORT_LITERALS; i++) if (i < own) block[sequence->to + i] = bytes[i];

    warp->turn.copies[LANE] = QUAD(sequence->from, sequence->to, sequence->literals, 0);
    sync_lanes();
    for (u32 lanes = lanes_where(warp, own != sequence->literals); lanes != 0; lanes &= lanes - 1) {
        const uint4 copy = warp->turn.copies[first_lane(lanes)];
        copy_long_literals(data, copy.x, block, copy.y, copy.z);
    }
    sync_lanes();
}

typedef struct {
    u32 to, length;
    u32 back, reciprocal;  // minus the offset, and one over it
} Match;

INLINE Match match_of(LOCAL Warp *warp, u32 lane) {
    const uint4 copy = warp->turn.copies[lane];
    const Match match = {copy.x, copy.y, copy.z, copy.w};
    return match;
}

INLINE u32 source_of(Match match, u32 i) { return match.to + i + match.back * ((i * match.reciprocal + (1 << POINT)) >> POINT); }

INLINE void copy_byte(LOCAL u8 *block, Match match, u32 i) {
    move_byte_if(i < match.length, block, match.to + i, source_of(match, i));
    sync_lanes();
}

// Edges and one row cover a short match.
INLINE void copy_short_match(LOCAL u8 *block, Match match) {
    copy_byte(block, match, edge_byte(match.length));
    const u32 unit = first_unit(match.to), i = unit - match.to;
    move_unit_if(i + EDGE < match.length, block, unit, source_of(match, i));
    sync_lanes();
}

INLINE uint2 unit_at(LOCAL const u8 *block, u32 from) {
    LOCAL const u32 *source = (LOCAL const u32 *)block + from / 4;
    const u32 words[3] = {source[0], source[1], source[2]};
    return unit_from(words, from);
}

INLINE void copy_long_rows(LOCAL u8 *block, u32 to, u32 length, u32 offset) {
    const u32 stride = ROW % offset;
    const bool rows_repeat = 4 * ROW % offset == 0;  // as in a run of one value, or of one plane
    u32 i = first_unit(to) - to, phase = i % offset, done = EDGE;
    ROLLED do {
        uint2 units[4];
        UNROLL for (int row = 0; row < 4; row++) {
            units[row] = unit_at(block, to - offset + phase);
            phase = min(phase + stride, phase + stride - offset);
        }
        ROLLED do {
            UNROLL for (int row = 0; row < 4; row++, i += ROW) if (i + EDGE < length) *(LOCAL uint2 *)(block + to + i) = units[row];
            done += 4 * ROW;
        } while (rows_repeat && done < length);
    } while (done < length);
}

// Copies a match if it is a long one.
INLINE void copy_long_match(LOCAL u8 *block, u32 to, u32 length, u32 offset) {
    const u32 edge = edge_byte(length);
    if (length > SHORT_MATCH) block[to + edge] = block[to - offset + edge % offset];
    sync_lanes();
    if (length > SHORT_MATCH) copy_long_rows(block, to, length, offset);
    sync_lanes();
}

INLINE void copy_matches(LOCAL Warp *warp, const Sequence *sequence, u32 count, LOCAL u8 *block) {
    const u32 length = sequence->match <= SHORT_MATCH ? sequence->match : 0, offset = sequence->offset;
    warp->turn.copies[LANE] = QUAD(sequence->to + sequence->literals, length, -offset, (1 << POINT) / offset + 1);
    sync_lanes();
    const u32 need_rows = lanes_where(warp, length > LANES);
    u32 first = 0;
    ROLLED do {
        Match match[STEPS];
        UNROLL for (int i = 0; i < STEPS; i++) match[i] = match_of(warp, first + i);
        if (STEPS > 1 && (need_rows >> first) % (1 << STEPS) == 0) {
            UNROLL for (int i = 0; i < STEPS; i++) copy_byte(block, match[i], LANE);
        } else {
            UNROLL for (int i = 0; i < STEPS; i++) copy_short_match(block, match[i]);
        }
        first += STEPS;
    } while (first < count);
    const Match last = match_of(warp, count - 1);
    copy_long_match(block, last.to, from_lane(warp, sequence->match, count - 1), -last.back);
}

// Decodes a block into shared memory, and reports whether it was sound.
INLINE bool decode_to_shared(LOCAL Warp *warp, Decoder decoder, LOCAL u8 *block) {
    ROLLED for (u32 at = 32 * LANE; at < min(decoder.end - decoder.at, decoder.size); at += 32 * LANES) {
        fetch_ahead(decoder.data + decoder.at + at);
    }
    while (unfinished(&decoder)) {
        Sequence sequence;
        const u32 count = next_batch(warp, &decoder, &sequence);
        copy_literals(warp, decoder.data, &sequence, block);
        look_ahead(&decoder);
        copy_matches(warp, &sequence, count, block);
    }
    return succeeded(&decoder);
}

// Decodes a block into device memory, byte by byte, and reports whether it was sound.
INLINE bool decode_to_global(LOCAL Warp *warp, Decoder decoder, GLOBAL u8 *block) {
    while (unfinished(&decoder)) {
        Sequence sequence;
        const u32 count = next_batch(warp, &decoder, &sequence);
        look_ahead(&decoder);
        u32 lane = 0;
        do {
            const u32 from = from_lane(warp, sequence.from, lane), to = from_lane(warp, sequence.to, lane);
            const u32 literals = from_lane(warp, sequence.literals, lane);
            const u32 match = from_lane(warp, sequence.match, lane), offset = from_lane(warp, sequence.offset, lane);
            for (u32 i = LANE; i < literals; i += LANES) block[to + i] = decoder.data[from + i];
            sync_lanes();
            for (u32 i = LANE; i < match; i += LANES) block[to + literals + i] = block[to + literals - offset + i % offset];
        } while (++lane < count);
    }
    return succeeded(&decoder);
}
