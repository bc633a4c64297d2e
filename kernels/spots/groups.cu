// Joins the strong pixels of a list by union-find, as groups.go defines it. Each pass has a grid of
// (part of a frame's pixels, frame). A pixel's parent is an earlier one, so a group's root is its first.
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define THREADS 256
#define UNGROUPED 0xffffffffu

typedef struct { u64 brightest; u32 width, frames, capacity, most, room, counts, min_size, max_size; } Arguments;
typedef struct { u32 index, value; } Pixel;
typedef struct { double x, y; u64 intensity; u32 pixels, peak, peak_at, first; } Group;

// A root gathers its group's sums. Those of x and y are doubled, since centres lie at halves.
typedef struct { u64 x, y, intensity; u32 parent, pixels, peak, peak_at; } Node;

#define BUFFERS GLOBAL u32 *list, GLOBAL u32 *counts, GLOBAL Node *nodes
#define HEADER_WORDS ((a.frames + 1) / 2 * 2)
#define PIXELS ((GLOBAL Pixel *)(list + HEADER_WORDS))
#define TOTAL list[a.frames - 1]
#define GROUP_COUNT counts[a.counts]
#define TOO_BRIGHT counts[a.counts + 1]
#define OF_PART ((GLOBAL u32 *)(nodes + a.most))
#define PART (GROUP_Y * GROUPS_X + GROUP_X)

// The pixels of the frame begin at start, and those of this part lie between from and to.
#define SHARE_OUT                                                                        \
  const u32 start = GROUP_Y > 0 ? list[GROUP_Y - 1] : 0;                                 \
  const u32 end = TOTAL <= a.most ? list[GROUP_Y] : start;                               \
  const u32 share = (end - start + GROUPS_X - 1) / GROUPS_X;                             \
  const u32 from = min(start + GROUP_X * share, end), to = min(from + share, end)
#define EACH_PIXEL for (u32 i = from + THREAD_X; i < to; i += THREADS)

FUNCTION bool follows_on(GLOBAL const Pixel *pixels, u32 i, u32 start, u32 width) {
  return i > start && pixels[i - 1].index + 1 == pixels[i].index && pixels[i].index % width != 0;
}

FUNCTION u32 parent_of(GLOBAL Node *nodes, u32 i) { return *(volatile GLOBAL u32 *)&nodes[i].parent; }

// Shortens the path as it goes, or a flooded area would take the square of its size.
FUNCTION u32 root_of(GLOBAL Node *nodes, u32 i) {
  for (u32 parent = parent_of(nodes, i); parent != i;) {
    const u32 next = parent_of(nodes, parent);
    if (next != parent) atomic_min(&nodes[i].parent, next);
    i = parent, parent = next;
  }
  return i;
}

// A root may have gained a parent meanwhile. Whoever replaces that link must unite its ends.
FUNCTION void unite(GLOBAL Node *nodes, u32 one, u32 other) {
  while (one != other) {
    one = root_of(nodes, one), other = root_of(nodes, other);
    const u32 early = min(one, other), late = max(one, other);
    const u32 replaced = early == late ? late : atomic_min(&nodes[late].parent, early);
    one = early, other = replaced == late ? early : replaced;
  }
}

KERNEL groups_begin(BUFFERS, Arguments a) {
  SHARE_OUT;
  EACH_PIXEL {
    const Node node = {0, 0, 0, follows_on(PIXELS, i, start, a.width) ? i - 1 : i, 0, 0, ~0u};
    nodes[i] = node;
  }
}

KERNEL groups_link(BUFFERS, Arguments a) {
  SHARE_OUT;
  EACH_PIXEL {
    const u32 own = PIXELS[i].index;
    u32 above = i - min(i - start, a.width);
    for (u32 beyond = i; above < beyond;) {
      const u32 middle = (above + beyond) / 2;
      if (PIXELS[middle].index + a.width < own) above = middle + 1;
      else beyond = middle;
    }
    const bool linked = follows_on(PIXELS, i, start, a.width) && follows_on(PIXELS, above, start, a.width);
    if (PIXELS[above].index + a.width == own && !linked) unite(nodes, above, i);
  }
}

KERNEL groups_add(BUFFERS, Arguments a) {
  SHARE_OUT;
  EACH_PIXEL {
    const Pixel pixel = PIXELS[i];
    GLOBAL Node *root = nodes + root_of(nodes, i);
    atomic_add64(&root->x, (u64)(2 * (pixel.index % a.width) + 1) * pixel.value);
    atomic_add64(&root->y, (u64)(2 * (pixel.index / a.width) + 1) * pixel.value);
    atomic_add64(&root->intensity, (u64)pixel.value);
    atomic_add(&root->pixels, 1u);
    atomic_max(&root->peak, pixel.value);
  }
}

// Only a root has any pixels, and the least size is at least 1.
FUNCTION bool is_listed(GLOBAL const Node *node, Arguments a) { return node->pixels >= a.min_size && node->pixels <= a.max_size; }

KERNEL groups_count(BUFFERS, Arguments a) {
  SHARED u32 listed;
  if (THREAD_X == 0) listed = 0;
  BARRIER();
  SHARE_OUT;
  EACH_PIXEL {
    GLOBAL Node *root = nodes + root_of(nodes, i);
    if (PIXELS[i].value == root->peak) atomic_min(&root->peak_at, PIXELS[i].index);
    if (!is_listed(nodes + i, a)) continue;
    atomic_add(&listed, 1u);
    if (root->intensity >= a.brightest) atomic_or(&TOO_BRIGHT, 1u);
  }
  BARRIER();
  if (THREAD_X == 0) OF_PART[PART] = listed;
}

// Each thread takes a run of pixels, and starts where those before it end.
KERNEL groups_list(BUFFERS, Arguments a) {
  SHARED u32 of_thread[THREADS];
  SHARED u32 sums[2];
  if (THREAD_X < 2) sums[THREAD_X] = 0;
  BARRIER();
  SHARE_OUT;
  const u32 run = (to - from + THREADS - 1) / THREADS, first = min(from + THREAD_X * run, to), last = min(first + run, to);
  u32 own = 0;
  for (u32 i = first; i < last; i++) own += is_listed(nodes + i, a);
  of_thread[THREAD_X] = own;
  for (int part = THREAD_X; part < GROUPS_X * (int)a.frames; part += THREADS) atomic_add(&sums[part < PART ? 0 : 1], OF_PART[part]);
  BARRIER();

  const u32 all = sums[0] + sums[1];
  const bool grouped = TOTAL <= a.most && all <= a.room && !TOO_BRIGHT;
  GLOBAL u32 *ends = (GLOBAL u32 *)(PIXELS + TOTAL);
  if (THREAD_X == 0 && GROUP_X == GROUPS_X - 1 && TOTAL <= a.capacity) {
    ends[GROUP_Y] = grouped ? sums[0] + OF_PART[PART] : UNGROUPED;
    if (GROUP_Y == 0) GROUP_COUNT = grouped ? all : 0;
    if (GROUP_Y == 0 && a.frames % 2) ends[a.frames] = 0;  // the padding is copied too
  }
  if (grouped && own > 0) {
    GLOBAL Group *out = (GLOBAL Group *)(ends + HEADER_WORDS) + sums[0];
    for (int thread = 0; thread < THREAD_X; thread++) out += of_thread[thread];
    for (u32 i = first; i < last; i++) {
      if (!is_listed(nodes + i, a)) continue;
      const Node node = nodes[i];
      const Group group = {0.5 * (double)node.x, 0.5 * (double)node.y, node.intensity, node.pixels, node.peak, node.peak_at, PIXELS[i].index};
      *out++ = group;
    }
  }
}
