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
        struct {
            u32 window[2 * LANES], jumps[2][LANES];
        } batch;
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

// Sets all bits of each byte to its top one.
INLINE u32 spread_top_bits(u32 word) { return (word >> 7 & 0x01010101u) * 255; }

// Returns a reciprocal to within three units of the last place.
INLINE float roughly_one_over(u32 value) { return 1.0f / value; }

// Returns the sum of the values of this lane and all before it.
INLINE u32 running_sum(LOCAL Warp *warp, u32 value) {
    warp->exchange[LANE] = value;
    BARRIER();
    ROLLED for (u32 lane = 0; lane < LANE; lane++) value += warp->exchange[lane];
    BARRIER();
    return value;
}

// If a plane has any of the candidates, keeps only those, and adds a weight to a value.
INLINE void narrow_down(u32 *candidates, u32 *value, u32 plane, u32 weight) {
    if (*candidates & plane) *candidates &= plane, *value += weight;
}

// Returns how the moves name a byte of shared memory.
INLINE u32 place_of(LOCAL Warp *warp, LOCAL const u8 *byte) { return byte - (LOCAL u8 *)warp; }

INLINE void move_byte_if(LOCAL Warp *warp, bool condition, u32 to, u32 from) {
    if (condition) ((LOCAL u8 *)warp)[to] = ((LOCAL u8 *)warp)[from];
}

// Moves 8 bytes to a multiple of 8.
INLINE void move_unit_if(LOCAL Warp *warp, bool condition, u32 to, u32 from) {
    if (condition) vstore8(vload8(0, (LOCAL u8 *)warp + from), 0, (LOCAL u8 *)warp + to);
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

INLINE u32 spread_top_bits(u32 word) { return pick_bytes(word, 0, 0xba98); }

INLINE float roughly_one_over(u32 value) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"((float)value));
    return reciprocal;
}

INLINE u32 running_sum(LOCAL Warp *warp, u32 value) {
    UNROLL for (u32 step = 1; step < LANES; step *= 2) {
        asm volatile("{ .reg .pred p; .reg .b32 before; shfl.sync.up.b32 before|p, %0, %1, 0, -1; @p add.u32 %0, %0, before; }"
                     : "+r"(value) : "r"(step));
    }
    return value;
}

INLINE void narrow_down(u32 *candidates, u32 *value, u32 plane, u32 weight) {
    asm("{ .reg .pred p; .reg .b32 kept; and.b32 kept, %0, %2; setp.ne.u32 p, kept, 0; @p mov.b32 %0, kept; @p add.u32 %1, %1, %3; }"
        : "+r"(*candidates), "+r"(*value) : "r"(plane), "r"(weight));
}

INLINE u32 place_of(LOCAL Warp *warp, LOCAL const u8 *byte) { return SHARED_ADDRESS(byte); }

// The moves are predicated by hand, since the compiler would branch. They load only into registers
// that already hold a value: others would count as live from the start of the kernel.
INLINE void move_byte_if(LOCAL Warp *warp, bool condition, u32 to, u32 from) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.shared.u8 %0, [%0]; @p st.shared.u8 [%2], %0; }"
                 : "+r"(from) : "r"((u32)condition), "r"(to) : "memory");
}

INLINE void move_unit_if(LOCAL Warp *warp, bool condition, u32 to, u32 from) {
    asm volatile("{ .reg .pred p; .reg .b32 a, b, c; setp.ne.u32 p, %0, 0; mov.b32 a, 0; mov.b32 b, 0; and.b32 c, %2, ~3;"
                 "  @p ld.shared.u32 a, [c]; @p ld.shared.u32 b, [c+4]; @p ld.shared.u32 c, [c+8];"
                 "  prmt.b32.f4e a, a, b, %2; prmt.b32.f4e b, b, c, %2; @p st.shared.v2.u32 [%1], {a, b}; }"
                 :: "r"((u32)condition), "r"(to), "r"(from) : "memory");
}

INLINE void fetch_ahead(GLOBAL const u8 *address) { asm volatile("prefetch.global.L1 [%0];" :: "l"(address)); }

#endif

// Returns the lowest lane of a set, or LANES if it is empty.
INLINE u32 first_lane(u32 lanes) { return popcount(~lanes & (lanes - 1)); }
