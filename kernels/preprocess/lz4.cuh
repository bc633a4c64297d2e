// Parses one LZ4 block with 32 lanes.
//
// A sequence is a token, literal bytes, and a match that repeats earlier output. Only the end of one
// tells where the next begins, so a plain parse is serial. Here the lanes guess, for each of the next
// 128 bytes, where the following token would lie if that byte were a token. Squaring this table of
// jumps four times takes lane n to the nth token. Each lane then reads its own sequence, and the batch
// ends before the first that does not begin where its neighbour ended. So a wrong guess can cost time,
// but never change the result.
//
// A batch has only short sequences, which lie in a window of the data in shared memory. All lanes
// together take a long one, and a block's first and last.

#define WINDOW (8 * LANES)
#define SHORT_MATCH (4 + 15 + 254)  // the longest whose length takes one byte after the token
#define EACH_BYTE 0x01010101u

// Where a decoder stands. All but `ahead` is the same in every lane.
typedef struct {
    GLOBAL const u8 *data;
    u32 at, end;        // in data
    u32 written, size;  // of the output; size is at most 1 << 30, so that sums of lengths cannot wrap
    bool failed;
    bool alone;  // the next sequence is not for a batch
    uint2 ahead;
} Decoder;

typedef struct {
    u32 from, to;  // where the literals lie in the data, or a batch's in the window, and in the output
    u32 literals, match, offset;
} Sequence;

// Counts the bytes of 255 from the decoder's position.
INLINE u32 count_255s(LOCAL Warp *warp, const Decoder *decoder) {
    const u32 most = min(decoder->end - decoder->at, decoder->size / 255 + 1);
    u32 count = 0;
#ifdef ONE_WARP
    u32 found;
    do {
        const u32 byte = decoder->data[min(decoder->at + count + LANE, decoder->end - 1)];
        found = first_lane(lanes_where(warp, count + LANE >= most || byte != 255));
        count += found;
    } while (found == LANES);
#else
    while (count < most && decoder->data[decoder->at + count] == 255) count++;
#endif
    return count;
}

// Completes a length of which the token holds four bits. One that is cut off leaves the decoder at the end.
INLINE u32 read_length(LOCAL Warp *warp, Decoder *decoder, u32 length) {
    if (length != 15) return length;
    const u32 run = count_255s(warp, decoder);
    decoder->at += run;
    return length + 255 * run + (decoder->at < decoder->end ? decoder->data[decoder->at++] : 0);
}

// Reads and checks the next sequence, of any length, with all lanes. It is empty if the block proves bad.
INLINE Sequence next_sequence(LOCAL Warp *warp, Decoder *decoder) {
    const u32 token = decoder->data[decoder->at++], literals = read_length(warp, decoder, token >> 4);
    const u32 left = decoder->end - decoder->at;
    Sequence sequence = {decoder->at, decoder->written, literals, 0, 1};
    if (literals + 2 < left) {
        GLOBAL const u8 *offset = decoder->data + decoder->at + literals;
        decoder->at += literals + 2;
        sequence.offset = offset[0] | offset[1] << 8;
        sequence.match = 4 + read_length(warp, decoder, token & 15);
        decoder->failed = decoder->at == decoder->end || sequence.offset - 1 >= sequence.to + literals;
    } else {  // only the last sequence has no match, and it must have none
        decoder->at = decoder->end;
        decoder->failed = literals != left || (token & 15) != 0;
    }
    decoder->written += literals + sequence.match;
    decoder->failed |= decoder->written > decoder->size;
    decoder->alone = false;
    if (decoder->failed) sequence.literals = sequence.match = 0, sequence.offset = 1;
    return sequence;
}

// Starts to load the window, which has whole words from the one that the decoder is in. The wait for it
// passes while the sequences before are copied.
INLINE void look_ahead(Decoder *decoder) {
    GLOBAL const u32 *words = (GLOBAL const u32 *)decoder->data;
    const u32 word = decoder->at / 4 + LANE, last = decoder->end / 4 - 1;
    decoder->ahead = PAIR(words[min(word, last)], words[min(word + LANES, last)]);
}

// Returns, for each byte of this lane's word, the position of the token that would follow one there.
// Where the trail leaves the 128 bytes, or a length is large enough to carry into the next byte, it stays put.
INLINE u32 guess_next(u32 tokens, u32 word_after) {
    const u32 positions = 4 * LANE * EACH_BYTE + 0x03020100;
    const u32 literals = tokens >> 4 & 15 * EACH_BYTE, literals_go_on = spread_top_bits(literals + (128 - 15) * EACH_BYTE);
    const u32 more = pick_bytes(tokens, word_after, 0x4321) & literals_go_on;
    const u32 match_goes_on = ((tokens & 15 * EACH_BYTE) + EACH_BYTE) >> 4 & EACH_BYTE;
    const u32 next = positions + 3 * EACH_BYTE + literals + (literals_go_on & EACH_BYTE) + (more & 63 * EACH_BYTE) + match_goes_on;
    return blend(spread_top_bits(next | more | more << 1), positions, next);
}

// Fills the window, and returns in lane n the probable position there of the nth token.
INLINE u32 guess_token(LOCAL Warp *warp, const Decoder *decoder) {
    LOCAL u32 *window = warp->turn.batch.window;
    window[LANE] = decoder->ahead.x, window[LANES + LANE] = decoder->ahead.y;
    sync_lanes();
    u32 word = guess_next(decoder->ahead.x, window[LANE + 1]), jump[4], position = decoder->at % 4;
    UNROLL for (int i = 0; i < 4; i++) jump[i] = pick_bytes(word, 0, 0x4440 + i);
    UNROLL for (int bit = 0; bit < 5; bit++) {
        LOCAL const u8 *jumps = (LOCAL const u8 *)warp->turn.batch.jumps[bit % 2];
        warp->turn.batch.jumps[bit % 2][LANE] = word;
        sync_lanes();
        if (LANE >> bit & 1) position = jumps[position];
        UNROLL for (int i = 0; i < 4; i++) jump[i] = jumps[jump[i]];
        word = jump[0] | jump[1] << 8 | jump[2] << 16 | jump[3] << 24;
    }
    return position;
}

// Reads a sequence as if it were short, in the window, and not the last. It returns where the next would begin.
INLINE u32 read_short(LOCAL const u8 *window, u32 at, Sequence *sequence) {
    const u32 token = window[at], more_literals = window[at + 1];
    const bool literals_go_on = token >= 0xf0, match_goes_on = (token & 15) == 15;
    sequence->from = at + 1 + literals_go_on;
    sequence->literals = (token >> 4) + (literals_go_on ? more_literals : 0);
    LOCAL const u8 *tail = window + min(sequence->from + sequence->literals, (u32)WINDOW - 3);
    const u32 more_match = tail[2];
    sequence->offset = tail[0] | tail[1] << 8;
    sequence->match = 4 + (token & 15) + (match_goes_on ? more_match : 0);
    return sequence->from + sequence->literals + 2 + match_goes_on;
}

// Few bytes are most likely the last sequence alone.
INLINE bool batch_is_next(const Decoder *decoder) { return !decoder->alone && decoder->end - decoder->at >= 16; }

// Gives each of the first lanes one of the next short sequences, placed and checked, and returns how many.
// The other lanes get empty ones, as do all if the block proves bad. A call of look_ahead comes before each.
INLINE u32 next_batch(LOCAL Warp *warp, Decoder *decoder, Sequence *sequence) {
    const u32 start = decoder->at & ~3u, token = guess_token(warp, decoder);
    const u32 next = read_short((LOCAL const u8 *)warp->turn.batch.window, token, sequence);
    const bool is_short = sequence->match <= SHORT_MATCH && next < min((decoder->end & ~3u) - start, (u32)WINDOW);
    const u32 neighbours_end = from_lane(warp, next, LANE - 1);
    const u32 found = first_lane(lanes_where(warp, LANE > 0 && token != neighbours_end));
    const u32 count = min(found, first_lane(lanes_where(warp, !is_short)));

    const u32 length = LANE < count ? sequence->literals + sequence->match : 0, end = decoder->written + running_sum(warp, length);
    const bool bad = end > decoder->size || sequence->offset - 1 >= end - sequence->match;
    const u32 reached = from_lane(warp, next, count - 1);
    decoder->failed = lanes_where(warp, bad && LANE < count) != 0;
    decoder->alone = count < found;
    decoder->at = count > 0 ? start + reached : decoder->at;
    decoder->written = from_lane(warp, end, LANES - 1);
    sequence->to = end - length;
    if (decoder->failed || LANE >= count) sequence->literals = sequence->match = 0, sequence->offset = 1;
    return count;
}

INLINE bool unfinished(const Decoder *decoder) { return !decoder->failed && decoder->at < decoder->end; }
INLINE bool succeeded(const Decoder *decoder) { return !decoder->failed && decoder->written == decoder->size; }
