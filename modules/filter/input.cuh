typedef struct { i32 x, y, width, height, channels; u32 stride; } Window;
typedef struct { Window in, second, out; Settings settings; } Params;

FUNCTION u64 place_(Window w, int x, int y, int c) {
    return ((u64)clamp(y - w.y, 0, w.height - 1) * w.width + clamp(x - w.x, 0, w.width - 1)) * w.channels + c;
}
#define at(x, y, c) input_[place_(window_, x, y, c)]
#define at2(x, y, c) second_[place_(second_window_, x, y, c)]
