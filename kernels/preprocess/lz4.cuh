// Decodes one LZ4 block with 32 lanes, up to 32 sequences at a time.
//
// A sequence is a token, literal bytes, and a match that repeats earlier output. Only the end of one
// tells where the next begins, so a plain parse is serial. Here the lanes guess, for each of the next
// 128 bytes, where the following token would lie if that byte were a token. Squaring this table of
// jumps four times takes lane n to the nth token. Each lane then reads its sequence in full, and the
// batch ends at the first that does not begin where its neighbour ended: a guess can cost time, but
// never change the result. Literals are copied all at once, and only the matches in turn.

#define LOOKAHEAD 128
#define SHORT_LITERALS 8  // as many as a lane copies on its own

// A long copy has two edges, which go byte by byte, and aligned units of 8 bytes between them.
#define EDGE 16

// Where a decoder stands. It is the same in every lane.
typedef struct {
    GLOBAL const u8 *data;
    u32 at, end;         // in data
    u32 written, size;   // of the output; size is at most 1 << 30, so that sums of lengths cannot wrap
    bool failed;
} Decoder;

typedef struct {
    u32 from, to;  // where the literals lie in the data and in the output
    u32 literals, match, offset;
    u32 next;      // the position of the next token
    bool broken;
} Sequence;

// Returns the position of the token that probably follows one at `position`, both counted from the
// decoder's. Where the trail leaves the lookahead, it stays put.
INLINE u32 guess_next(const Decoder *decoder, u32 position) {
    const u32 left = decoder->end - decoder->at;
    GLOBAL const u8 *bytes = decoder->data + decoder->at + position;
    const bool inside = position + 1 < left;
    const u32 token = inside ? bytes[0] : 0, more = inside ? bytes[1] : 0;
    const u32 next = position + 3 + (token >> 4) + (token >= 0xf0 ? more + 1 : 0) + ((token & 15) == 15);
    return next < min(left, (u32)LOOKAHEAD) ? next : position;
}

// Returns, in lane n, the probable position of the nth token from here.
INLINE u32 guess_token(LOCAL Warp *warp, const Decoder *decoder) {
    u32 jump[LOOKAHEAD / LANES], position = 0;
    UNROLL for (int i = 0; i < LOOKAHEAD / LANES; i++) jump[i] = guess_next(decoder, i * LANES + LANE);
    UNROLL for (int bit = 0; bit < 5; bit++) {
        LOCAL u8 *jumps = warp->use.lz4.jumps[bit % 2];
        UNROLL for (int i = 0; i < LOOKAHEAD / LANES; i++) jumps[i * LANES + LANE] = jump[i];
        sync_lanes();
        if (LANE >> bit & 1) position = jumps[position];
        UNROLL for (int i = 0; i < LOOKAHEAD / LANES; i++) jump[i] = jumps[jump[i]];
    }
    return decoder->at + position;
}

// Completes a length of which the token holds four bits. One that is cut off comes out too long.
INLINE u32 read_length(const Decoder *decoder, u32 *at, u32 length) {
    bool more = length == 15;
    while (more) {
        const u32 part = *at < decoder->end ? decoder->data[(*at)++] : decoder->size + 256;
        length += part;
        more = part == 255 && length <= decoder->size;
    }
    return length;
}

// Reads the sequence whose token is at a position before the decoder's end.
INLINE Sequence read_sequence(const Decoder *decoder, u32 at) {
    Sequence sequence;
    const u32 token = decoder->data[at++];
    sequence.literals = read_length(decoder, &at, token >> 4);
    sequence.from = at, sequence.match = 0, sequence.offset = 1, sequence.next = decoder->end;
    const u32 left = decoder->end - at;
    // Only the last sequence has no match, and it must have none.
    sequence.broken = sequence.literals != left || (token & 15) != 0;
    if (sequence.literals + 2 < left) {
        at += sequence.literals;
        sequence.offset = decoder->data[at] | decoder->data[at + 1] << 8;
        at += 2;
        sequence.match = read_length(decoder, &at, token & 15) + 4;
        sequence.next = at;
        sequence.broken = at == decoder->end;
    }
    return sequence;
}

// Gives a checked sequence to each of the first lanes, and returns how many. The other lanes get
// empty ones, as do all if the block proves bad.
INLINE u32 next_batch(LOCAL Warp *warp, Decoder *decoder, Sequence *sequence) {
    const u32 token = guess_token(warp, decoder);
    *sequence = read_sequence(decoder, token);
    const u32 follower = from_lane(warp, token, LANE + 1);
    u32 count = first_lane(lanes_where(warp, sequence->next != follower) | 1u << (LANES - 1)) + 1;

    const u32 length = sequence->literals + sequence->match;
    const u32 end = decoder->written + running_sum(warp, length);
    sequence->to = end - length;
    const bool bad = sequence->broken || end > decoder->size || sequence->offset - 1 >= end - sequence->match;
    decoder->failed = lanes_where(warp, bad && LANE < count) != 0;
    decoder->at = from_lane(warp, sequence->next, count - 1);
    decoder->written = from_lane(warp, end, count - 1);

    if (decoder->failed) count = 0;
    if (LANE >= count) sequence->literals = sequence->match = 0, sequence->offset = 1;
    return count;
}

INLINE bool unfinished(const Decoder *decoder) { return !decoder->failed && decoder->at < decoder->end; }
INLINE bool succeeded(const Decoder *decoder) { return !decoder->failed && decoder->written == decoder->size; }

// Returns which byte of a copy this lane moves, counted from 1: half the lanes take each edge.
INLINE u32 edge_byte(u32 length) { return max((int)LANE + 1, (int)(LANE / EDGE * length + LANE + 1) - LANES); }

// Returns where this lane's first unit lies, in a copy that begins at `to`.
INLINE u32 first_unit(u32 to) { return ((to + EDGE) & ~7u) + 8 * LANE; }

INLINE void put_unit(LOCAL u8 *to, u32 first, u32 second, u32 third, u32 from) {
    *(LOCAL uint2 *)to = PAIR(straddle(first, second, from), straddle(second, third, from));
}

INLINE void copy_long_literals(GLOBAL const u8 *data, u32 from, LOCAL u8 *block, u32 to, u32 length) {
    const u32 nth = edge_byte(length);
    if (nth <= length) block[to + nth - 1] = data[from + nth - 1];
    sync_lanes();
#pragma unroll 4
    for (u32 unit = first_unit(to); unit + EDGE < to + length; unit += 8 * LANES) {
        const u32 source = from - to + unit;
        GLOBAL const u32 *words = (GLOBAL const u32 *)data + source / 4;
        put_unit(block + unit, words[0], words[1], words[2], source);
    }
}

INLINE void copy_literals(LOCAL Warp *warp, GLOBAL const u8 *data, const Sequence *sequence, LOCAL u8 *block) {
    const u32 own = sequence->literals <= SHORT_LITERALS ? sequence->literals : 0;
    GLOBAL const u8 *from = data + sequence->from;
    u8 bytes[SHORT_LITERALS];
    UNROLL for (u32 i = 0; i < SHORT_LITERALS; i++) if (i < own) bytes[i] = from[i];
    UNROLL for (u32 i = 0; i < SHORT_LITERALS; i++) if (i < own) block[sequence->to + i] = bytes[i];

    for (u32 lanes = lanes_where(warp, own != sequence->literals); lanes != 0; lanes &= lanes - 1) {
        const u32 lane = first_lane(lanes);
        const u32 source = from_lane(warp, sequence->from, lane), to = from_lane(warp, sequence->to, lane);
        copy_long_literals(data, source, block, to, from_lane(warp, sequence->literals, lane));
    }
}

// A match that overlaps its source repeats it, so its nth byte is also found a whole number of offsets
// back, before the match begins. Lanes that read there need not wait for each other. A unit may run
// 7 bytes on into the match, and finds the edge already in place.
//
// The fields are: x the position before the match, y its length, z minus its offset, and w the offset's
// reciprocal, which divides exactly in blocks of up to 64 KiB.
INLINE u32 source_of(uint4 match, u32 nth) { return match.x + nth + match.z * (mul_hi(nth, match.w) + 1); }

INLINE void copy_match(LOCAL u8 *block, uint4 match) {
    const u32 nth = edge_byte(match.y);
    if (nth <= match.y) block[match.x + nth] = block[source_of(match, nth)];
    sync_lanes();
    if (match.y <= 2 * EDGE) return;
#pragma unroll 1
    for (u32 unit = first_unit(match.x + 1); unit + EDGE <= match.x + match.y; unit += 8 * LANES) {
        const u32 source = source_of(match, unit - match.x);
        LOCAL const u32 *words = (LOCAL const u32 *)(block + (source & ~3u));
        put_unit(block + unit, words[0], words[1], words[2], source);
    }
    sync_lanes();
}

INLINE void copy_matches(LOCAL Warp *warp, const Sequence *sequence, u32 count, LOCAL u8 *block) {
    LOCAL uint4 *matches = warp->use.lz4.matches;
    matches[LANE] = QUAD(sequence->to + sequence->literals - 1, sequence->match, -sequence->offset, ~0u / sequence->offset);
    sync_lanes();
    uint4 match = matches[0];
    for (u32 i = 0; i < count; i++) {
        const uint4 next = matches[i + 1];  // read early, to keep it off the chain of dependent copies
        copy_match(block, match);
        match = next;
    }
    sync_lanes();
}

// Decodes a block of at most 64 KiB into shared memory, and reports whether it was sound.
INLINE bool decode_to_shared(LOCAL Warp *warp, Decoder decoder, LOCAL u8 *block) {
    for (u32 at = 32 * LANE; at < min(decoder.end - decoder.at, decoder.size); at += 32 * LANES) fetch_ahead(decoder.data + decoder.at + at);
    while (unfinished(&decoder)) {
        Sequence sequence;
        const u32 count = next_batch(warp, &decoder, &sequence);
        copy_literals(warp, decoder.data, &sequence, block);
        copy_matches(warp, &sequence, count, block);
    }
    return succeeded(&decoder);
}

// Decodes a block of any size into device memory, and reports whether it was sound.
INLINE bool decode_to_global(LOCAL Warp *warp, Decoder decoder, GLOBAL u8 *block) {
    while (unfinished(&decoder)) {
        Sequence sequence;
        const u32 count = next_batch(warp, &decoder, &sequence);
        for (u32 lane = 0; lane < count; lane++) {
            const u32 from = from_lane(warp, sequence.from, lane), to = from_lane(warp, sequence.to, lane);
            const u32 literals = from_lane(warp, sequence.literals, lane);
            const u32 match = from_lane(warp, sequence.match, lane), offset = from_lane(warp, sequence.offset, lane);
            for (u32 i = LANE; i < literals; i += LANES) block[to + i] = decoder.data[from + i];
            sync_lanes();
            for (u32 i = LANE; i < match; i += LANES) block[to + literals + i] = block[to + literals - offset + i % offset];
        }
        sync_lanes();
    }
    return succeeded(&decoder);
}
