FUNCTION Out_ compute_(GLOBAL const First_ *input_, Window window_, GLOBAL const Second_ *second_, Window second_window_,
                       Settings settings, int x, int y, int c) {
BODY
}

KERNEL run_filter(GLOBAL const First_ *in, GLOBAL const Second_ *second, GLOBAL Out_ *out, Params p) {
    if (GLOBAL_X >= p.out.width || GLOBAL_Y >= p.out.height) return;
    int x = p.out.x + GLOBAL_X, y = p.out.y + GLOBAL_Y;
    u64 frame = GROUP_Z;
    for (int c = 0; c < p.out.channels; c++)
        out[frame * p.out.stride + place_(p.out, x, y, c)] =
            compute_(in + frame * p.in.stride, p.in, second + frame * p.second.stride, p.second, p.settings, x, y, c);
}
