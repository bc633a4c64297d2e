// Parses one LZ4 block with 32 lanes, up to 32 sequences at a time.
//
// A sequence is a token, literal bytes, and a match that repeats earlier output. Only the end of one
// tells where the next begins, so a plain parse is serial. Here the lanes guess, for each of the next
// 128 bytes, where the following token would lie if that byte were a token. Squaring this table of
// jumps four times takes lane n to the nth token. Each lane then reads its own sequence, and the batch
// ends before the first that does not begin where its neighbour ended. So a wrong guess can cost time,
// but never change the result.

#define LOOKAHEAD 128

// The longest match whose length takes one byte after the token. A longer one is the last of its batch.
#define SHORT_MATCH (4 + 15 + 254)

// Where a decoder stands. All but `ahead` is the same in every lane.
typedef struct {
    GLOBAL const u8 *data;
    u32 at, end;        // in data
    u32 written, size;  // of the output; size is at most 1 << 30, so that sums of lengths cannot wrap
    bool failed;
    u32 ahead[LOOKAHEAD / LANES][2];
} Decoder;

typedef struct {
    u32 from, to;  // where the literals lie in the data and in the output
    u32 literals, match, offset;
    u32 next;      // the position of the next token
    bool partial;  // a length goes on beyond its first byte, and was not read to its end
    bool broken;
} Sequence;

// Starts to load two bytes from each of this lane's positions in the lookahead. The wait for them passes
// while the batch before is copied.
INLINE void look_ahead(Decoder *decoder) {
    GLOBAL const u8 *bytes = decoder->data + decoder->at + LANE;
    UNROLL for (int i = 0; i < LOOKAHEAD / LANES; i++) {
        const bool inside = i * LANES + LANE + 1 < decoder->end - decoder->at;
        UNROLL for (int k = 0; k < 2; k++) decoder->ahead[i][k] = inside ? bytes[i * LANES + k] : 0;
    }
}

// Returns the position of the token that probably follows one at this lane's ith position, both counted
// from the decoder's. Where the trail leaves the lookahead, it stays put.
INLINE u32 guess_next(const Decoder *decoder, int i) {
    const u32 left = decoder->end - decoder->at, position = i * LANES + LANE;
    const u32 token = decoder->ahead[i][0], more = decoder->ahead[i][1];
    const u32 next = position + 3 + (token >> 4) + (token >= 0xf0 ? more + 1 : 0) + ((token & 15) == 15);
    return next < min(left, (u32)LOOKAHEAD) ? next : position;
}

// Returns, in lane n, the probable position of the nth token from here.
INLINE u32 guess_token(LOCAL Warp *warp, const Decoder *decoder) {
    u32 jump[LOOKAHEAD / LANES], position = 0;
    UNROLL for (int i = 0; i < LOOKAHEAD / LANES; i++) jump[i] = guess_next(decoder, i);
    UNROLL for (int bit = 0; bit < 5; bit++) {
        LOCAL u8 *jumps = warp->turn.jumps[bit % 2];
        UNROLL for (int i = 0; i < LOOKAHEAD / LANES; i++) jumps[i * LANES + LANE] = jump[i];
        sync_lanes();
        if (LANE >> bit & 1) position = jumps[position];
        UNROLL for (int i = 0; i < LOOKAHEAD / LANES; i++) jump[i] = jumps[jump[i]];
    }
    sync_lanes();
    return decoder->at + position;
}

// Counts the bytes of 255 from a position that all lanes share.
INLINE u32 count_255s(LOCAL Warp *warp, const Decoder *decoder, u32 at) {
    const u32 most = min(decoder->end - at, decoder->size / 255 + 1);
    GLOBAL const u8 *bytes = decoder->data + at;
    u32 count = 0;
#ifdef ONE_WARP
    u32 found;
    do {
        found = first_lane(lanes_where(warp, count + LANE >= most || bytes[count + LANE] != 255));
        count += found;
    } while (found == LANES);
#else
    while (count < most && bytes[count] == 255) count++;
#endif
    return count;
}

// Completes a length of which the token holds four bits. One that is cut off leaves `at` at the end.
INLINE u32 read_length(LOCAL Warp *warp, const Decoder *decoder, u32 *at, u32 length, bool together, bool *partial) {
    if (length != 15) return length;
    const u32 run = together ? count_255s(warp, decoder, *at) : 0;
    *at += run;
    const u32 last = *at < decoder->end ? decoder->data[(*at)++] : 0;
    *partial |= last == 255;
    return length + 255 * run + last;
}

// Reads the sequence whose token lies before the decoder's end. Long lengths take all lanes together.
INLINE Sequence read_sequence(LOCAL Warp *warp, const Decoder *decoder, u32 at, bool together) {
    Sequence sequence = {0};
    const u32 token = decoder->data[at++];
    sequence.literals = read_length(warp, decoder, &at, token >> 4, together, &sequence.partial);
    sequence.from = at, sequence.offset = 1, sequence.next = decoder->end;
    const u32 left = decoder->end - at;
    // Only the last sequence has no match, and it must have none.
    sequence.broken = sequence.literals != left || (token & 15) != 0;
    if (sequence.literals + 2 < left) {
        GLOBAL const u8 *offset = decoder->data + at + sequence.literals;
        at += sequence.literals + 2;
        sequence.offset = offset[0] | offset[1] << 8;
        sequence.match = read_length(warp, decoder, &at, token & 15, together, &sequence.partial) + 4;
        sequence.next = at;
        sequence.broken = at == decoder->end;
    }
    return sequence;
}

// Gives a sequence to each of the first lanes, and returns how many.
INLINE u32 find_sequences(LOCAL Warp *warp, const Decoder *decoder, Sequence *sequence) {
    const u32 token = guess_token(warp, decoder);
    *sequence = read_sequence(warp, decoder, token, false);
    const u32 follower = from_lane(warp, token, LANE + 1);
    const u32 last = first_lane(lanes_where(warp, sequence->partial || sequence->next != follower || LANE == LANES - 1));
    const u32 last_token = from_lane(warp, token, last);
    if (lanes_where(warp, sequence->partial && LANE == last) != 0) {
        const Sequence whole = read_sequence(warp, decoder, last_token, true);
        if (LANE == last) *sequence = whole;
    }
    return last + 1;
}

// Finds, places and checks the next sequences, and returns how many. The other lanes get empty ones,
// as do all if the block proves bad. A call of look_ahead comes before each.
INLINE u32 next_batch(LOCAL Warp *warp, Decoder *decoder, Sequence *sequence) {
    const u32 count = find_sequences(warp, decoder, sequence);
    const u32 length = sequence->literals + sequence->match;
    const u32 end = decoder->written + running_sum(warp, length);
    sequence->to = end - length;
    const bool bad = sequence->broken || end > decoder->size || sequence->offset - 1 >= end - sequence->match;
    decoder->failed = lanes_where(warp, bad && LANE < count) != 0;
    decoder->at = from_lane(warp, sequence->next, count - 1);
    decoder->written = from_lane(warp, end, count - 1);
    if (decoder->failed || LANE >= count) sequence->literals = sequence->match = 0, sequence->offset = 1;
    return count;
}

INLINE bool unfinished(const Decoder *decoder) { return !decoder->failed && decoder->at < decoder->end; }
INLINE bool succeeded(const Decoder *decoder) { return !decoder->failed && decoder->written == decoder->size; }
