#ifdef __CUDACC__
#include "../../../../kernels/raster/raster.cuh"
#endif

// Pixels are united by pointing the later root at the earlier, so an object's root is its first pixel.
// A parent is -1 for the background, and -2 - n for the root of object n once those are numbered.

#define THREADS 256
#define STRETCH 32  // of a row, which one thread may walk along

typedef struct { u64 area, sum_x, sum_y; double sum; i32 left, top, right, bottom, first, least, greatest, label; } Object;
typedef struct { Layout mask, intensity, out; Area area; i64 frames, least_area, result_bytes; i32 capacity, corners; } Params;

#define BUFFERS \
    GLOBAL const u8 *mask, GLOBAL const u8 *intensity, GLOBAL u8 *out, GLOBAL const i32 *labels, GLOBAL u8 *result, GLOBAL i32 *scratch

#define PIXELS (p.area.width * p.area.height)
#define PARENTS (scratch + GROUP_Z * ((i64)PIXELS + p.area.height))
#define ROW_COUNTS (PARENTS + PIXELS)
#define COUNT (*(GLOBAL i32 *)(result + GROUP_Z * p.result_bytes))
#define OBJECTS ((GLOBAL Object *)(result + GROUP_Z * p.result_bytes + 16))
#define SIDES ((GLOBAL i32 *)(OBJECTS + p.capacity))
#define OWN (GLOBAL_Y * p.area.width + GLOBAL_X)

#ifdef __OPENCL_VERSION__
FUNCTION void add_double(GLOBAL double *sum, double value) {
    u64 seen = *(volatile GLOBAL u64 *)sum, expected;
    do {
        expected = seen;
        seen = atom_cmpxchg((GLOBAL u64 *)sum, expected, as_ulong(as_double(expected) + value));
    } while (seen != expected);
}
#else
#define add_double atomicAdd
#define atomic_cmpxchg atomicCAS
#endif

FUNCTION bool is_set(GLOBAL const u8 *mask, Params p, int x, int y) {
    return fabs(read_float(FRAME(mask, p.mask), place(p.mask, x, y), p.mask.sample)) > 0;
}

KERNEL label_start(BUFFERS, Params p) {
    PIXEL_OF(p.area);
    if (GLOBAL_X == 0) ROW_COUNTS[GLOBAL_Y] = 0;
    int length = 0;
    while (length <= GLOBAL_X % STRETCH && is_set(mask, p, x - length, y)) length++;
    PARENTS[OWN] = length > 0 ? OWN + 1 - length : -1;
}

// It shortens the way as it goes. Whatever other threads do meanwhile, a parent stays an earlier pixel of the same object.
FUNCTION int root_of(volatile GLOBAL i32 *parents, int pixel) {
    int parent = parents[pixel];
    for (int above; (above = parents[parent]) != parent; pixel = parent, parent = above) parents[pixel] = above;
    return parent;
}

FUNCTION void unite(GLOBAL i32 *parents, int a, int b) {
    for (a = root_of(parents, a), b = root_of(parents, b); a != b;) {
        int later = max(a, b);
        b = min(a, b), a = atomic_cmpxchg(parents + later, later, b);
        if (a == later) return;
    }
}

// A pixel leaves to its neighbour in the row any link that both have.
KERNEL label_merge(BUFFERS, Params p) {
    if (GLOBAL_X >= p.area.width || GLOBAL_Y >= p.area.height) return;
    GLOBAL i32 *parents = PARENTS;
    int own = OWN, above = own - p.area.width;
    if (parents[own] < 0) return;
    bool left = GLOBAL_X > 0 && parents[own - 1] >= 0;
    if (left && GLOBAL_X % STRETCH == 0) unite(parents, own, own - 1);
    if (GLOBAL_Y == 0) return;
    bool above_left = GLOBAL_X > 0 && parents[above - 1] >= 0;
    if (parents[above] >= 0) {
        if (!left || !above_left) unite(parents, own, above);
    } else if (p.corners) {
        if (above_left && !left) unite(parents, own, above - 1);
        if (GLOBAL_X + 1 < p.area.width && parents[above + 1] >= 0 && parents[own + 1] < 0) unite(parents, own, above + 1);
    }
}

KERNEL label_flatten(BUFFERS, Params p) {
    if (GLOBAL_X >= p.area.width || GLOBAL_Y >= p.area.height) return;
    volatile GLOBAL i32 *parents = PARENTS;
    int root = parents[OWN];
    if (root < 0) return;
    for (int above; (above = parents[root]) != root; root = above) parents[OWN] = above;
    if (root == OWN) atomic_add(ROW_COUNTS + GLOBAL_Y, 1);
}

// Declares from and to, the thread's stretch of so many items.
#define STRETCH_OF(items) \
    const int each = ((items) + THREADS - 1) / THREADS, from = min(THREAD_X * each, (items)), to = min(from + each, (items))

// Returns the sum of what the threads before this one have.
FUNCTION int sum_before(LOCAL i32 *all, int own) {
    all[THREAD_X] = own;
    BARRIER();
    int sum = 0;
    for (int i = 0; i < THREAD_X; i++) sum += all[i];
    return sum;
}

// Turns each row's count of roots into the number of its first.
KERNEL label_count(BUFFERS, Params p) {
    SHARED i32 all[THREADS];
    STRETCH_OF(p.area.height);
    int count = 0;
    for (int row = from; row < to; row++) count += ROW_COUNTS[row];
    count = sum_before(all, count);
    for (int row = from; row < to; row++) {
        int own = ROW_COUNTS[row];
        ROW_COUNTS[row] = count, count += own;
    }
    if (THREAD_X == THREADS - 1 && p.result_bytes > 0) COUNT = count;
}

// A group takes a row.
KERNEL label_number(BUFFERS, Params p) {
    SHARED i32 all[THREADS];
    STRETCH_OF(p.area.width);
    int start = GROUP_X * p.area.width, number = 0, y = p.area.y + GROUP_X;
    for (int i = start + from; i < start + to; i++) number += PARENTS[i] == i ? 1 : 0;
    number = ROW_COUNTS[GROUP_X] + sum_before(all, number);
    for (int i = start + from; i < start + to; i++) {
        if (PARENTS[i] != i) continue;
        int x = p.area.x + i - start;
        Object fresh = {0, 0, 0, 0, x, y, x, y, x, GREATEST_KEY, LEAST_KEY, 0};
        if (number < p.capacity) OBJECTS[number] = fresh;
        PARENTS[i] = -2 - number++;
    }
}

// Returns the position of a pixel's object, or -1.
FUNCTION int object_at(GLOBAL const i32 *parents, int pixel) {
    int parent = parents[pixel];
    return -2 - (parent >= 0 ? parents[parent] : parent);
}

// The first thread of each run within a stretch adds it to its object.
KERNEL label_measure(BUFFERS, Params p) {
    PIXEL_OF(p.area);
    int position = object_at(PARENTS, OWN), width = p.area.width;
    if (position < 0 || COUNT > p.capacity) return;
    if (GLOBAL_Y == 0) SIDES[GLOBAL_X] = position + 1;
    if (GLOBAL_Y == p.area.height - 1) SIDES[width + GLOBAL_X] = position + 1;
    if (GLOBAL_X == 0) SIDES[2 * width + GLOBAL_Y] = position + 1;
    if (GLOBAL_X == width - 1) SIDES[2 * width + p.area.height + GLOBAL_Y] = position + 1;
    if (GLOBAL_X % STRETCH > 0 && PARENTS[OWN - 1] != -1) return;

    int length = 0, most = min(STRETCH - GLOBAL_X % STRETCH, width - GLOBAL_X), least = GREATEST_KEY, greatest = LEAST_KEY;
    double sum = 0;
    for (; length < most && PARENTS[OWN + length] != -1; length++) {
        int key = read_key(FRAME(intensity, p.intensity), place(p.intensity, x + length, y), p.intensity.sample);
        sum += KEY_VALUE(key, p.intensity.sample), least = min(least, key), greatest = max(greatest, key);
    }
    GLOBAL Object *o = OBJECTS + position;
    atomic_add64(&o->area, (u64)length);
    atomic_add64(&o->sum_x, (u64)(length * x + length * (length - 1) / 2));
    atomic_add64(&o->sum_y, (u64)(length * y));
    add_double(&o->sum, sum);
    // A stale value only costs an atomic that changes nothing.
    if (x < o->left) atomic_min(&o->left, x);
    if (x + length - 1 > o->right) atomic_max(&o->right, x + length - 1);
    if (y > o->bottom) atomic_max(&o->bottom, y);
    if (least < o->least) atomic_min(&o->least, least);
    if (greatest > o->greatest) atomic_max(&o->greatest, greatest);
}

KERNEL label_keep(BUFFERS, Params p) {
    SHARED i32 all[THREADS];
    STRETCH_OF(COUNT <= p.capacity ? COUNT : 0);
    int label = 0;
    for (int i = from; i < to; i++) label += OBJECTS[i].area >= (u64)p.least_area ? 1 : 0;
    label = sum_before(all, label);
    for (int i = from; i < to; i++)
        if (OBJECTS[i].area >= (u64)p.least_area) OBJECTS[i].label = ++label;
}

KERNEL label_paint(BUFFERS, Params p) {
    PIXEL_OF(p.area);
    if (x < p.out.x || y < p.out.y || x >= p.out.x + p.out.width || y >= p.out.y + p.out.height) return;
    int position = object_at(PARENTS, OWN), label = 0;
    if (position >= 0 && p.result_bytes == 0) label = labels[position];
    else if (position >= 0 && position < p.capacity) label = OBJECTS[position].label;
    ((GLOBAL i32 *)FRAME(out, p.out))[place(p.out, x, y)] = label;
}
