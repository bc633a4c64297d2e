#ifdef __CUDACC__
#include "../internal/grid/grid.cuh"
#endif

typedef struct { Geometry g; Matrix matrix; } Params;

FUNCTION u32 code(GLOBAL const float *transfer, float light, float most) {
    return (u32)(curve_at(transfer, within(light, 0.0f, 1.0f)) * most + 0.5f);
}

#define ENCODER(name, Code, most) \
    KERNEL name(GLOBAL const RGB *in, GLOBAL Code *out, GLOBAL const float *transfer, Params p) { \
        PIXEL_OF(p.g.out); \
        RGB light = transform(p.matrix, in[at(p.g.in, x, y)]); \
        out += 3 * at(p.g.out, x, y); \
        out[0] = code(transfer, light.r, most); \
        out[1] = code(transfer, light.g, most); \
        out[2] = code(transfer, light.b, most); \
    }

ENCODER(to_uint8, u8, 255.0f)
ENCODER(to_uint16, u16, 65535.0f)
