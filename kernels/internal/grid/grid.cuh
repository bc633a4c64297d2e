// The GPU's side of packages pixel and curve. OpenCL gets this text in front of each photo kernel.

typedef struct { float r, g, b; } RGB;
typedef struct { float l, a, b; } Lab;
typedef struct { RGB r, g, b; } Matrix;
typedef struct { i32 x, y, width, height; } Window;
typedef struct { Window in, out; i32 width, height; } Geometry;

#define LIMIT 1e9f

// Declares x and y, the thread's pixel of a window, and ends the threads that have none.
#define PIXEL_OF(window) \
    if (GLOBAL_X >= (window).width || GLOBAL_Y >= (window).height) return; \
    const int x = (window).x + GLOBAL_X, y = (window).y + GLOBAL_Y

FUNCTION i64 at(Window w, int x, int y) { return (i64)(y - w.y) * w.width + (x - w.x); }

FUNCTION Window widen(Window w, int by) {
    Window wider = {w.x - by, w.y - by, w.width + 2 * by, w.height + 2 * by};
    return wider;
}

FUNCTION RGB rgb(float r, float g, float b) {
    RGB p = {r, g, b};
    return p;
}

FUNCTION float weigh(RGB p, RGB weights) { return p.r * weights.r + p.g * weights.g + p.b * weights.b; }
FUNCTION RGB transform(Matrix m, RGB p) { return rgb(weigh(p, m.r), weigh(p, m.g), weigh(p, m.b)); }

FUNCTION float within(float value, float low, float high) { return fmin(fmax(value, low), high); }
FUNCTION float bound(float value) { return within(value, -LIMIT, LIMIT); }
FUNCTION RGB bounded(RGB p) { return rgb(bound(p.r), bound(p.g), bound(p.b)); }
FUNCTION float between(float a, float b, float t) { return a + (b - a) * t; }

FUNCTION float ramp(float t) {
    t = within(t, 0.0f, 1.0f);
    return t * t * (3.0f - 2.0f * t);
}

FUNCTION float curve_at(GLOBAL const float *table, float x) {
    int position = clamp(as_int(x + 0x1p-10f), 117 << 23, (141 << 23) - 1) - (117 << 23);
    GLOBAL const float *knot = table + (position >> 16);
    return between(knot[0], knot[1], (float)(position & 0xffff) * 0x1p-16f);
}

enum { RED, GREEN, BLUE, PERIOD = 6 };
typedef struct { u32 rows[PERIOD]; } Filter;

FUNCTION u32 phase_of(int position) { return (u32)(position + 2 * PERIOD) % PERIOD; }

FUNCTION u32 colours_from(Filter f, int x, int y) {
    // Indexing by a variable would move the rows out of registers.
    u32 i = phase_of(y);
    u32 row = i == 0 ? f.rows[0] : i == 1 ? f.rows[1] : i == 2 ? f.rows[2] : i == 3 ? f.rows[3] : i == 4 ? f.rows[4] : f.rows[5];
    return (row | row << 2 * PERIOD) >> 2 * phase_of(x);
}

FUNCTION int colour_at(Filter f, int x, int y) { return colours_from(f, x, y) & 3; }
