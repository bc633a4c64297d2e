#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; Filter filter; i32 period, reach, bad_count, listed, black, margin; } Params;

#define NO_LINE 0x7fffffff

FUNCTION bool holds(Params p, int x, int y) { return x >= 0 && y >= 0 && x < p.g.width && y < p.g.height; }

FUNCTION int light_at(GLOBAL const u16 *in, Params p, int x, int y) { return max((int)in[at(p.g.in, x, y)] - p.black, 0); }

FUNCTION bool is_bad(GLOBAL const u16 *in, GLOBAL const u8 *bits, Params p, int x, int y) {
    return in[at(p.g.in, x, y)] == p.bad_count || (p.listed && bits[(i64)y * ((p.g.width + 7) / 8) + x / 8] >> x % 8 & 1);
}

FUNCTION bool is_hot(GLOBAL const u16 *in, Params p, int x, int y) {
    int light = light_at(in, p, x, y), like = 0, spread = 0;
    if (x >= p.period && light <= 2 * light_at(in, p, x - p.period, y) + p.margin) return false;
    if (x + p.period < p.g.width && light <= 2 * light_at(in, p, x + p.period, y) + p.margin) return false;
    for (int colour = RED; colour <= BLUE; colour++) {
        int inner = 0, outer = -1;
        for (int i = 0; i < 25; i++) {
            int dx = i % 5 - 2, dy = i / 5 - 2, ring = max(max(dx, -dx), max(dy, -dy));
            if (ring == 0 || !holds(p, x + dx, y + dy) || colour_at(p.filter, x + dx, y + dy) != colour) continue;
            int other = light_at(in, p, x + dx, y + dy);
            if (ring == 1) inner = max(inner, other);
            else outer = max(outer, other);
        }
        if (colour == colour_at(p.filter, x, y)) like = max(inner, outer);
        if (outer >= 0) spread = max(spread, inner - outer);
    }
    return light > 2 * like + p.margin && 8 * spread <= light - like;
}

typedef struct { int count, distance; } Neighbour;

FUNCTION Neighbour nearest(GLOBAL const u16 *in, GLOBAL const u8 *bits, Params p, int x, int y, int dx, int dy) {
    Neighbour found = {0, 0};
    for (int step = 1; step <= p.reach && found.distance == 0 && holds(p, x + step * dx, y + step * dy); step++) {
        int nx = x + step * dx, ny = y + step * dy;
        if (colour_at(p.filter, nx, ny) == colour_at(p.filter, x, y) && !is_bad(in, bits, p, nx, ny))
            found.count = in[at(p.g.in, nx, ny)], found.distance = step;
    }
    return found;
}

KERNEL repair(GLOBAL const u16 *in, GLOBAL u16 *out, GLOBAL const u8 *bits, Params p) {
    PIXEL_OF(p.g.out);
    int value = in[at(p.g.in, x, y)];
    if (is_bad(in, bits, p, x, y) || is_hot(in, p, x, y)) {
        int least_change = NO_LINE, sum = 0, found = 0;
        for (int line = 0; line < 4; line++) {
            int dx = line != 1, dy = line == 3 ? -1 : line != 0;
            Neighbour a = nearest(in, bits, p, x, y, dx, dy), b = nearest(in, bits, p, x, y, -dx, -dy);
            int span = a.distance + b.distance, change = (max(a.count - b.count, b.count - a.count) + 1) * span;
            sum += a.count + b.count, found += min(a.distance, 1) + min(b.distance, 1);
            if (a.distance > 0 && b.distance > 0 && change < least_change)
                value = (a.count * b.distance + b.count * a.distance) / span, least_change = change;
        }
        if (least_change == NO_LINE && found > 0) value = sum / found;
    }
    out[at(p.g.out, x, y)] = (u16)value;
}
