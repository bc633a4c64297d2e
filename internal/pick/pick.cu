typedef struct { u32 picked, words, stride, header, picked_header; } Params;

// A grid has a row for each frame, in layers of as many as CUDA allows.
#define FRAME ((u32)GROUP_Z * 65535 + GROUP_Y)

KERNEL pick_pictures(GLOBAL const u32 *from, GLOBAL const u32 *frames, GLOBAL u32 *to, Params p) {
    u32 i = GLOBAL_X;
    if (i < p.words && FRAME < p.picked) to[(u64)FRAME * p.stride + i] = from[(u64)frames[FRAME] * p.stride + i];
}

// The groups of a row share one frame's records. Those are counted in bytes, as a record may have any size.
KERNEL pick_lists(GLOBAL const u32 *from, GLOBAL const u32 *frames, GLOBAL u32 *to, Params p) {
    if (FRAME >= p.picked) return;
    u32 start = 0, end = 0, first = 0;
    for (u32 i = 0; i <= FRAME; i++) {
        first = frames[i] == 0 ? 0 : from[frames[i] - 1];
        start = end;
        end += from[frames[i]] - first;
    }
    if (GLOBAL_X == 0) to[FRAME] = end;
    GLOBAL const u8 *source = (GLOBAL const u8 *)from + p.header + (u64)first * p.stride;
    GLOBAL u8 *target = (GLOBAL u8 *)to + p.picked_header + (u64)start * p.stride;
    for (u64 i = GLOBAL_X; i < (u64)(end - start) * p.stride; i += p.words) target[i] = source[i];
}
