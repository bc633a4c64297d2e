// What the 32 threads of a group do together. On NVIDIA cards they are one warp; elsewhere they
// meet at barriers and trade values through `exchange`. Every lane must reach each of these calls.

#ifndef STORE
#define STORE(p, v) (*(p) = (v))
#endif
#define LANES 32
#define LANE ((u32)THREAD_X)

// The shared memory of a group, apart from the decoded block that may follow it.
typedef struct {
    union {
        struct {
            u8 jumps[2][128];
            uint4 matches[LANES + 1];
        } lz4;
        uint4 staged[72];
    } use;
    u32 exchange[LANES];
} Warp;

#ifdef __OPENCL_VERSION__
#define QUAD(x, y, z, w) ((uint4)(x, y, z, w))
#define PAIR(x, y) ((uint2)(x, y))
#define INLINE static inline __attribute__((always_inline))
#else
#define QUAD make_uint4
#define PAIR make_uint2
#define INLINE FUNCTION
#define mul_hi __umulhi
#endif

#if !defined(__OPENCL_VERSION__) || defined(BATON_NVIDIA)

#define UNROLL _Pragma("unroll")

INLINE void sync_lanes(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

INLINE u32 from_lane(LOCAL Warp *warp, u32 value, u32 lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
    return value;
}

INLINE u32 lanes_where(LOCAL Warp *warp, bool condition) {
    u32 lanes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(lanes) : "r"((u32)condition));
    return lanes;
}

INLINE u32 pick_bytes(u32 low, u32 high, u32 picks) {
    u32 word;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(picks));
    return word;
}

INLINE u32 straddle(u32 low, u32 high, u32 address) {
    u32 word;
    asm("prmt.b32.f4e %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(address));
    return word;
}

INLINE u32 blend(u32 where, u32 set, u32 clear) {
    u32 word;
    asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(word) : "r"(where), "r"(set), "r"(clear));
    return word;
}

INLINE void fetch_ahead(GLOBAL const u8 *address) { asm volatile("prefetch.global.L1 [%0];" ::"l"(address)); }

#else

#define UNROLL

INLINE void sync_lanes(void) { BARRIER(); }

// Returns the value that another lane passed. Lane numbers wrap round.
INLINE u32 from_lane(LOCAL Warp *warp, u32 value, u32 lane) {
    warp->exchange[LANE] = value;
    BARRIER();
    value = warp->exchange[lane % LANES];
    BARRIER();
    return value;
}

// Returns a bit for each lane in which the condition holds.
INLINE u32 lanes_where(LOCAL Warp *warp, bool condition) {
    u32 lanes = 0;
    warp->exchange[LANE] = (u32)condition << LANE;
    BARRIER();
    for (int lane = 0; lane < LANES; lane++) lanes |= warp->exchange[lane];
    BARRIER();
    return lanes;
}

// Returns four of the eight bytes of two words, each named by a hexadecimal digit of picks.
INLINE u32 pick_bytes(u32 low, u32 high, u32 picks) {
    u32 word = 0;
    for (int i = 0; i < 4; i++) word |= (u32)(u8)(upsample(high, low) >> 8 * (picks >> 4 * i & 7)) << 8 * i;
    return word;
}

// Returns the four bytes at an address, given the two aligned words that hold them.
INLINE u32 straddle(u32 low, u32 high, u32 address) { return (u32)(upsample(high, low) >> address % 4 * 8); }

INLINE u32 blend(u32 where, u32 set, u32 clear) { return bitselect(clear, set, where); }

INLINE void fetch_ahead(GLOBAL const u8 *address) {}

#endif

INLINE u32 first_lane(u32 lanes) { return popcount(~lanes & (lanes - 1)); }

// Returns the sum of the values of this lane and all before it.
INLINE u32 running_sum(LOCAL Warp *warp, u32 value) {
    UNROLL for (u32 step = 1; step < LANES; step *= 2) {
        const u32 before = from_lane(warp, value, LANE - step);
        if (LANE >= step) value += before;
    }
    return value;
}
