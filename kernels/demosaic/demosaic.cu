#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; Filter filter; } Params;

#define TINY 1e-5f
#define TINY_SQUARED 1e-10f

// Bilinear

KERNEL bilinear(GLOBAL const float *in, GLOBAL RGB *out, Params p) {
    PIXEL_OF(p.g.out);
    bool edge = x == 0 || y == 0 || x == p.g.width - 1 || y == p.g.height - 1;
    float colours[3];
    for (int colour = 0; colour < 3; colour++) {
        float sum = 0;
        int total = 0;
        for (int i = 0; i < 9; i++) {
            int column = x + i % 3 - 1, row = y + i / 3 - 1, weight = edge ? 1 : 1 + i % 2;
            if (column < 0 || row < 0 || column >= p.g.width || row >= p.g.height) continue;
            if (colour_at(p.filter, column, row) != colour) continue;
            sum += in[at(p.g.in, column, row)] * weight;
            total += weight;
        }
        total = max(total, 1);
        colours[colour] = edge ? sum / total : sum * ((256 / total) * 0x1p-8f);
        if (colour == colour_at(p.filter, x, y)) colours[colour] = in[at(p.g.in, x, y)];
    }
    out[at(p.g.out, x, y)] = rgb(colours[RED], colours[GREEN], colours[BLUE]);
}

// The other methods run in stages, on planes that hold the output and a margin.

#define OVERLAP 10
#define STAGE(name) KERNEL name(GLOBAL const float *in, GLOBAL RGB *out, GLOBAL float *scratch, Params p)

// Declares the thread's pixel, the step to the next row, and the planes as seen from the pixel.
#define SITE(margin) \
    const Window area = widen(p.g.out, margin), held = widen(p.g.out, OVERLAP); \
    PIXEL_OF(area); \
    const int down = held.width; \
    GLOBAL float *raw = scratch + at(held, x, y); \
    (void)down
#define PLANE(n) (raw + (n) * (i64)held.width * held.height)
#define GREENS PLANE(1)

typedef GLOBAL const float *Plane;

// RCD

#define OPPOSITE PLANE(2)
#define LEANING PLANE(3)
#define DIAGONAL PLANE(4)

FUNCTION int mirror(int position, int size) { return min(max(position, -position), 2 * (size - 1) - position); }
FUNCTION float gap(Plane s, int a, int b) { return fabs(s[a] - s[b]); }

STAGE(rcd_load) {
    SITE(OVERLAP);
    *raw = within(in[at(p.g.in, mirror(x, p.g.width), mirror(y, p.g.height))], 0.0f, LIMIT);
}

FUNCTION float energy(Plane s, int step) {
    float high = s[-3 * step] - s[-step] + (s[3 * step] - s[step]) - 3.0f * (s[-2 * step] + s[2 * step]) + 6.0f * s[0];
    return high * high;
}

FUNCTION float roughness(Plane s, int step) {
    return energy(s - step, step) + energy(s + step, step) + energy(s, step) + TINY_SQUARED;
}

FUNCTION float share(Plane s, int step_a, int step_b) {
    float a = roughness(s, step_a);
    return a / (a + roughness(s, step_b));
}

STAGE(rcd_directions) {
    SITE(6);
    *LEANING = share(raw, down, 1);
    if (colour_at(p.filter, x, y) != GREEN) *DIAGONAL = share(raw, down + 1, down - 1);
}

FUNCTION float corners(Plane s, int down) { return s[-down - 1] + s[-down + 1] + (s[down - 1] + s[down + 1]); }

FUNCTION float decided(Plane s, int down) {
    float own = s[0], near = 0.25f * corners(s, down);
    return (own - 0.5f) * (own - 0.5f) < (near - 0.5f) * (near - 0.5f) ? near : own;
}

FUNCTION float smoother(float a, float gradient_a, float b, float gradient_b) {
    return (a * gradient_b + b * gradient_a) / (gradient_a + gradient_b);
}

FUNCTION float brightness(Plane s, int down) {
    return s[0] + 0.5f * (s[-down] + s[down] + (s[-1] + s[1])) + 0.25f * corners(s, down);
}

FUNCTION float green_from(Plane s, int step, int down) {
    float own = brightness(s, down);
    return s[step] * (own + own) / (TINY + own + brightness(s + 2 * step, down));
}

FUNCTION float green_gradient(Plane s, int step) {
    return TINY + gap(s, -step, step) + gap(s, 0, 2 * step) + gap(s, step, 3 * step) + gap(s, 2 * step, 4 * step);
}

FUNCTION float green_along(Plane s, int step, int down) {
    return smoother(green_from(s, -step, down), green_gradient(s, -step), green_from(s, step, down), green_gradient(s, step));
}

STAGE(rcd_green) {
    SITE(5);
    if (colour_at(p.filter, x, y) == GREEN) return;
    *GREENS = between(green_along(raw, down, down), green_along(raw, 1, down), decided(LEANING, down));
}

FUNCTION float difference_along(Plane colour, Plane green, Plane own_green, int step) {
    float across = TINY + gap(colour, -step, step);
    return smoother(colour[-step] - green[-step], across + gap(colour, -step, -3 * step) + gap(own_green, 0, -2 * step),
                    colour[step] - green[step], across + gap(colour, step, 3 * step) + gap(own_green, 0, 2 * step));
}

STAGE(rcd_opposite) {
    SITE(3);
    if (colour_at(p.filter, x, y) == GREEN) return;
    float falling = difference_along(raw, GREENS, GREENS, down + 1), rising = difference_along(raw, GREENS, GREENS, down - 1);
    *OPPOSITE = *GREENS + between(falling, rising, decided(DIAGONAL, down));
}

STAGE(rcd_finish) {
    SITE(0);
    int colour = colour_at(p.filter, x, y);
    RGB c;
    if (colour == GREEN) {
        float lean = decided(LEANING, down);
        c.r = *raw + between(difference_along(OPPOSITE, GREENS, raw, down), difference_along(raw, GREENS, raw, 1), lean);
        c.g = *raw;
        c.b = *raw + between(difference_along(raw, GREENS, raw, down), difference_along(OPPOSITE, GREENS, raw, 1), lean);
    } else {
        c = rgb(*raw, *GREENS, *OPPOSITE);
    }
    out[at(p.g.out, x, y)] = colour == BLUE || colour_at(p.filter, x + 1, y) == BLUE ? rgb(c.b, c.g, c.r) : c;
}

// X-Trans

#define WINDOW 2
#define GUESS PLANE(2)

FUNCTION int repeat(int position, int size) {
    return position < 0 ? (int)phase_of(position) : position >= size ? size - PERIOD + (position - size) % PERIOD : position;
}

STAGE(xtrans_load) {
    SITE(OVERLAP);
    *raw = *GREENS = *GUESS = within(in[at(p.g.in, repeat(x, p.g.width), repeat(y, p.g.height))], 0.0f, LIMIT);
}

// The colours of the 5 x 5 photosites round one, in two bits each.
FUNCTION u64 colours_round(Filter f, int x, int y) {
    u64 near = 0;
    for (int row = 0; row < 5; row++) near |= (u64)(colours_from(f, x - WINDOW, y - WINDOW + row) & 0x3ff) << 10 * row;
    return near;
}

FUNCTION int colour_in(u64 near, int dx, int dy) { return near >> (10 * (dy + WINDOW) + 2 * (dx + WINDOW)) & 3; }

FUNCTION float nearest_greens(Plane s, u64 near, int step_x, int step_y, int down) {
    int before = colour_in(near, -step_x, -step_y) == GREEN ? 1 : 2;
    int after = colour_in(near, step_x, step_y) == GREEN ? 1 : 2;
    int step = step_y * down + step_x;
    return between(s[-before * step], s[after * step], (float)before / (float)(before + after));
}

FUNCTION float pair_energy(Plane s, u64 near, int step_x, int step_y, int down) {
    float sum = 0;
    int pairs = 0;
    #pragma unroll
    for (int apart = 1; apart <= 2; apart++)
        #pragma unroll
        for (int dy = -WINDOW; dy + apart * step_y <= WINDOW; dy++)
            #pragma unroll
            for (int dx = -WINDOW; dx + apart * step_x <= WINDOW; dx++) {
                int far_x = dx + apart * step_x, far_y = dy + apart * step_y;
                if (colour_in(near, dx, dy) != colour_in(near, far_x, far_y)) continue;
                float d = s[dy * down + dx] - s[far_y * down + far_x];
                sum += d * d;
                pairs++;
            }
    return sum / max(pairs, 1) + TINY_SQUARED;
}

STAGE(xtrans_guess) {
    SITE(2 * WINDOW);
    u64 near = colours_round(p.filter, x, y);
    if (colour_in(near, 0, 0) == GREEN) return;
    float column = pair_energy(raw, near, 0, 1, down), row = pair_energy(raw, near, 1, 0, down);
    *GUESS = between(nearest_greens(raw, near, 0, 1, down), nearest_greens(raw, near, 1, 0, down),
                     column / (column + row));
}

FUNCTION float difference(Plane raw, Plane green, u64 near, int colour, int down) {
    float sum = 0, total = 0, tolerance = 0.1f * fabs(*green) + 1e-4f;
    #pragma unroll
    for (int dy = -WINDOW; dy <= WINDOW; dy++)
        #pragma unroll
        for (int dx = -WINDOW; dx <= WINDOW; dx++) {
            if (colour_in(near, dx, dy) != colour) continue;
            int i = dy * down + dx;
            float weight = 1.0f / max(dx * dx + dy * dy, 1) / (tolerance + gap(green, i, 0));
            sum += weight * (raw[i] - green[i]);
            total += weight;
        }
    return sum / total;
}

STAGE(xtrans_refine) {
    SITE(WINDOW);
    u64 near = colours_round(p.filter, x, y);
    int colour = colour_in(near, 0, 0);
    if (colour != GREEN) *GREENS = between(*GUESS, *raw - difference(raw, GUESS, near, colour, down), 0.8f);
}

STAGE(xtrans_finish) {
    SITE(0);
    u64 near = colours_round(p.filter, x, y);
    int colour = colour_in(near, 0, 0);
    out[at(p.g.out, x, y)] = rgb(colour == RED ? *raw : *GREENS + difference(raw, GREENS, near, RED, down), *GREENS,
                                 colour == BLUE ? *raw : *GREENS + difference(raw, GREENS, near, BLUE, down));
}
