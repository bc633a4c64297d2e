// The kernels of the tests' own modules. Each runs as one thread.
typedef struct { i32 frames, pixels, stride, n, room, other; } Params;

#define EACH_FRAME for (int f = 0; f < p.frames; f++)
#define EACH_PIXEL for (int i = 0; i < p.pixels; i++)
#define AT (f * p.stride + i)
#define HEADER ((p.frames + 3) / 4 * 4)

KERNEL gain(GLOBAL const i32 *in, GLOBAL i32 *out, Params p) {
    EACH_FRAME EACH_PIXEL out[AT] = in[AT] * p.n;
}

KERNEL minus(GLOBAL const i32 *a, GLOBAL const i32 *b, GLOBAL i32 *out, Params p) {
    EACH_FRAME EACH_PIXEL out[AT] = a[AT] - b[f * p.other + i];
}

KERNEL judge(GLOBAL const i32 *in, GLOBAL i32 *firsts, GLOBAL i32 *sums, Params p) {
    EACH_FRAME {
        firsts[f] = in[f * p.stride];
        EACH_PIXEL sums[f] += in[AT] * (i + 1);
    }
}

KERNEL peaks(GLOBAL const i32 *in, GLOBAL i32 *list, GLOBAL i32 *found, Params p) {
    int n = 0;
    EACH_FRAME {
        EACH_PIXEL if (in[AT] >= p.n && n++ < p.room) {
            list[HEADER + 2 * n - 2] = i;
            list[HEADER + 2 * n - 1] = in[AT];
        }
        list[f] = min(n, p.room);
    }
    *found = n;
}

KERNEL weigh(GLOBAL const i32 *list, GLOBAL i32 *weights, Params p) {
    int n = 0;
    EACH_FRAME for (; n < list[f]; n++) weights[f] += (list[HEADER + 2 * n] + 1) * list[HEADER + 2 * n + 1];
}

KERNEL mean(GLOBAL const i32 *in, GLOBAL const i32 *before, GLOBAL i32 *after, GLOBAL i32 *out, Params p) {
    for (int i = 0; i <= p.pixels; i++) after[i] = before[i];
    EACH_FRAME {
        after[p.pixels]++;
        EACH_PIXEL {
            after[i] += in[AT] * p.n;
            out[AT] = after[i] / after[p.pixels];
        }
    }
}
