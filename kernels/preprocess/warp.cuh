// What the 32 threads of a group do together. On NVIDIA cards they are one warp, and each of these is
// an instruction or two. Elsewhere they meet at barriers and trade values through shared memory.
// Every lane must reach each call that takes a Warp, and each sync_lanes.

#define LANES 32
#define LANE ((u32)THREAD_X)

#ifdef BATON_NVIDIA
#define ONE_WARP
#endif

// The shared memory of a group, apart from the decoded block that may follow it.
// Its 512 bytes let one more group fit on an H100's multiprocessor than 513 would.
typedef struct {
    union {
        u8 jumps[2][128];
        uint4 copies[LANES];
        uint4 staged[LANES];  // pixels on their way out
    } turn;
#ifndef ONE_WARP
    u32 exchange[LANES];
#endif
} Warp;

#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#ifdef __OPENCL_VERSION__
#define INLINE static inline __attribute__((always_inline))
#define QUAD(x, y, z, w) ((uint4)(x, y, z, w))
#define PAIR(x, y) ((uint2)(x, y))
#define SHARED_ADDRESS(pointer) ((u32)(size_t)(pointer))
#else
#define INLINE FUNCTION
#define QUAD make_uint4
#define PAIR make_uint2
#define SHARED_ADDRESS(pointer) ((u32)__cvta_generic_to_shared(pointer))
#endif

#ifndef ONE_WARP

// PoCL copies all the code that follows a barrier in a branch, and its time to compile can double with
// each. So the callers keep such barriers few.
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
    ROLLED for (int lane = 0; lane < LANES; lane++) lanes |= warp->exchange[lane];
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

// Returns the bits of `set` where `where` is set, and elsewhere those of `clear`.
INLINE u32 blend(u32 where, u32 set, u32 clear) { return bitselect(clear, set, where); }

INLINE void move_byte_if(bool condition, LOCAL u8 *block, u32 to, u32 from) {
    if (condition) block[to] = block[from];
}

// Moves 8 bytes to a multiple of 8.
INLINE void move_unit_if(bool condition, LOCAL u8 *block, u32 to, u32 from) {
    if (condition) vstore8(vload8(0, block + from), 0, block + to);
}

// Starts to load a byte that will be needed soon.
INLINE void fetch_ahead(GLOBAL const u8 *address) {}

#else

INLINE void sync_lanes(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

INLINE u32 from_lane(LOCAL Warp *warp, u32 value, u32 lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
    return value;
}

INLINE u32 lanes_where(LOCAL Warp *warp, bool condition) {
    u32 lanes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                 : "=r"(lanes) : "r"((u32)condition));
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

// The moves are predicated by hand, since the compiler would branch. They load only into registers
// that already hold a value: others would count as live from the start of the kernel.
INLINE void move_byte_if(bool condition, LOCAL u8 *block, u32 to, u32 from) {
    from += SHARED_ADDRESS(block);
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.shared.u8 %0, [%0]; @p st.shared.u8 [%2], %0; }"
                 : "+r"(from) : "r"((u32)condition), "r"(SHARED_ADDRESS(block) + to) : "memory");
}

INLINE void move_unit_if(bool condition, LOCAL u8 *block, u32 to, u32 from) {
    const u32 base = SHARED_ADDRESS(block);
    asm volatile("{ .reg .pred p; .reg .b32 a, b, c; setp.ne.u32 p, %0, 0; mov.b32 a, 0; mov.b32 b, 0; mov.b32 c, 0;"
                 "  @p ld.shared.u32 a, [%2]; @p ld.shared.u32 b, [%2+4]; @p ld.shared.u32 c, [%2+8];"
                 "  prmt.b32.f4e a, a, b, %3; prmt.b32.f4e b, b, c, %3; @p st.shared.v2.u32 [%1], {a, b}; }"
                 :: "r"((u32)condition), "r"(base + to), "r"(base + (from & ~3u)), "r"(from) : "memory");
}

INLINE void fetch_ahead(GLOBAL const u8 *address) { asm volatile("prefetch.global.L1 [%0];" :: "l"(address)); }

#endif

// Returns the lowest lane of a set, or LANES if it is empty.
INLINE u32 first_lane(u32 lanes) { return popcount(~lanes & (lanes - 1)); }

// Returns the sum of the values of this lane and all before it.
INLINE u32 running_sum(LOCAL Warp *warp, u32 value) {
    UNROLL for (u32 step = 1; step < LANES; step *= 2) {
        const u32 before = from_lane(warp, value, LANE - step);
        if (LANE >= step) value += before;
    }
    return value;
}
