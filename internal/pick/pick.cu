typedef struct { u32 picked, words, stride, header, picked_header; } Params;

KERNEL pick_pictures(GLOBAL const u32 *from, GLOBAL const u32 *frames, GLOBAL u32 *to, Params p) {
    u32 i = GLOBAL_X;
    if (i < p.words) to[(u64)GROUP_Y * p.stride + i] = from[(u64)frames[GROUP_Y] * p.stride + i];
}

// The groups of a row share one frame's records. Those are counted in bytes, as a record may have any size.
KERNEL pick_lists(GLOBAL const u32 *from, GLOBAL const u32 *frames, GLOBAL u32 *to, Params p) {
    u32 start = 0, end = 0, first = 0;
    for (u32 i = 0; i <= GROUP_Y; i++) {
        first = frames[i] == 0 ? 0 : from[frames[i] - 1];
        start = end;
        end += from[frames[i]] - first;
    }
    if (GLOBAL_X == 0) to[GROUP_Y] = end;
    GLOBAL const u8 *source = (GLOBAL const u8 *)from + p.header + (u64)first * p.stride;
    GLOBAL u8 *target = (GLOBAL u8 *)to + p.picked_header + (u64)start * p.stride;
    for (u64 i = GLOBAL_X; i < (u64)(end - start) * p.stride; i += p.words) target[i] = source[i];
}
