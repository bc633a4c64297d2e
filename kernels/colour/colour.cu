#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; Matrix matrix; } Params;

KERNEL apply_matrix(GLOBAL const RGB *in, GLOBAL RGB *out, Params p) {
    PIXEL_OF(p.g.out);
    out[at(p.g.out, x, y)] = bounded(transform(p.matrix, in[at(p.g.in, x, y)]));
}

FUNCTION float lab_root(GLOBAL const float *root, float t) {
    return curve_at(root, t) + within(t, -LIMIT, 0.0f) * (841.0f / 108.0f);
}

KERNEL to_lab(GLOBAL const RGB *in, GLOBAL Lab *out, GLOBAL const float *root, Params p) {
    PIXEL_OF(p.g.out);
    RGB xyz = transform(p.matrix, in[at(p.g.in, x, y)]);
    float fx = lab_root(root, xyz.r), fy = lab_root(root, xyz.g), fz = lab_root(root, xyz.b);
    Lab lab = {116.0f * fy - 16.0f, 500.0f * (fx - fy), 200.0f * (fy - fz)};
    out[at(p.g.out, x, y)] = lab;
}

FUNCTION float cube(float f) {
    f = bound(f);
    return f < 6.0f / 29.0f ? (f - 4.0f / 29.0f) * (108.0f / 841.0f) : f * f * f;
}

KERNEL from_lab(GLOBAL const Lab *in, GLOBAL RGB *out, Params p) {
    PIXEL_OF(p.g.out);
    Lab lab = in[at(p.g.in, x, y)];
    float fy = (lab.l + 16.0f) * (1.0f / 116.0f);
    RGB xyz = rgb(cube(fy + lab.a * (1.0f / 500.0f)), cube(fy), cube(fy - lab.b * (1.0f / 200.0f)));
    out[at(p.g.out, x, y)] = transform(p.matrix, xyz);
}
