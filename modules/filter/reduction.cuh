// This folds in the order that fold.go does, so that floats agree to the bit.
#ifdef FLOATS_
typedef float Term_;
typedef struct { float value, error; } Total_;

FUNCTION Term_ nothing_(int fold) { return fold == SUM_ ? 0.0f : fold == MIN_ ? INFINITY : -INFINITY; }

FUNCTION Total_ total_(Term_ term) {
    Total_ total = {term, 0.0f};
    return total;
}

FUNCTION Total_ merge_(int fold, Total_ a, Total_ b) {
    if (fold != SUM_) return total_((fold == MIN_ ? b.value < a.value : b.value > a.value) ? b.value : a.value);
    float sum = a.value + b.value, added = sum - a.value;
    Total_ total = {sum, (a.error + b.error) + ((a.value - (sum - added)) + (b.value - added))};
    return total;
}
#else
typedef i64 Term_;
typedef i64 Total_;

FUNCTION Term_ nothing_(int fold) {
    const i64 most = (i64)(~(u64)0 >> 1);
    return fold == SUM_ ? 0 : fold == MIN_ ? most : -most - 1;
}

FUNCTION Total_ total_(Term_ term) { return term; }

FUNCTION Total_ merge_(int fold, Total_ a, Total_ b) {
    return fold == SUM_ ? (i64)((u64)a + (u64)b) : fold == MIN_ ? min(a, b) : max(a, b);
}
#endif

// merge_lanes_ stores the fold of all threads' totals.
FUNCTION void merge_lanes_(int fold, Total_ own, LOCAL Total_ *lanes, GLOBAL Total_ *into) {
    lanes[THREAD_X] = own;
    BARRIER();
    for (int apart = LANES_ / 2; apart > 0; apart /= 2) {
        if (THREAD_X < apart) lanes[THREAD_X] = merge_(fold, lanes[THREAD_X], lanes[THREAD_X + apart]);
        BARRIER();
    }
    if (THREAD_X == 0) *into = lanes[0];
}

FUNCTION void compute_(GLOBAL const First_ *input_, Window window_, Settings settings, int x, int y, int c, Term_ *terms) {
BODY
}

// A group folds one row. rows has the totals by frame, term and row.
KERNEL fold_rows(GLOBAL const First_ *in, GLOBAL Total_ *rows, Params p) {
    SHARED Total_ lanes[LANES_];
    Total_ totals[TERMS_];
    u64 frame = GROUP_Z;
    for (int k = 0; k < TERMS_; k++) totals[k] = total_(nothing_(folds_[k]));
    for (u32 i = THREAD_X, channels = p.in.channels; i < p.in.width * channels; i += LANES_) {
        Term_ terms[TERMS_];
#pragma unroll
        for (int k = 0; k < TERMS_; k++) terms[k] = nothing_(folds_[k]);
        u32 x = channels == 1 ? i : i / channels;
        compute_(in + frame * p.in.stride, p.in, p.settings, x, GROUP_X, i - x * channels, terms);
#pragma unroll
        for (int k = 0; k < TERMS_; k++) totals[k] = merge_(folds_[k], totals[k], total_(terms[k]));
    }
#pragma unroll
    for (int k = 0; k < TERMS_; k++) merge_lanes_(folds_[k], totals[k], lanes, rows + (frame * TERMS_ + k) * p.in.height + GROUP_X);
}

// A group folds the rows of one frame.
KERNEL fold_frames(GLOBAL const Total_ *rows, GLOBAL Total_ *frames, Params p) {
    SHARED Total_ lanes[LANES_];
    for (int k = 0; k < TERMS_; k++) {
        u64 term = (u64)GROUP_Z * TERMS_ + k;
        Total_ total = total_(nothing_(folds_[k]));
        for (int y = THREAD_X; y < p.in.height; y += LANES_) total = merge_(folds_[k], total, rows[term * p.in.height + y]);
        merge_lanes_(folds_[k], total, lanes, frames + term);
    }
}
