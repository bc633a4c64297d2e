// The search of search.go. The grid is (patch, frame), and a group has a thread for each spot.

#define MAX_SPOTS 64
#define MAX_TRIALS 16
#define TRIAL_PATCHES 64
#define MAX_PATCHES (MAX_TRIALS * TRIAL_PATCHES)
#define MAX_DIRECTIONS (1 << 18)
#define LANES 16

#define UNIT 1024
#define FINE 16
#define PROJECTED_BITS 34
#define SCORE_SHIFT 7
#define FIRST_REACH (65536 * 3 / 10)
#define BOTH_REACH (65536 * 7 / 20)

typedef struct {
  i32 start, directions, edge, along, across;
  u32 label;
} Trial;

typedef struct {
  i32 spots, first, all, enough, turns;
  Trial trials[MAX_TRIALS];
  i32 q[MAX_SPOTS][3];
  i32 padding[27];
} Query;

typedef struct {
  int4 terms[MAX_SPOTS];
  u32 direction, turn, kept, top;
} Shared;

FUNCTION i32 component(GLOBAL const i16 *blocks, int i, int axis) { return blocks[(i / LANES * 3 + axis) * LANES + i % LANES]; }

FUNCTION i32 miss(int4 term, i32 x, i32 y, i32 z) {
  i32 phase = (i16)(term.x * x + term.y * y + term.z * z);
  return max(phase, -phase);
}

// best returns this thread's highest score, above the complement of the first position that has it.
FUNCTION u32 best(GLOBAL const i16 *blocks, int start, int count, LOCAL const int4 *terms, int spots) {
  u32 key = 0;
  for (int i = THREAD_X; i < count; i += MAX_SPOTS) {
    i32 x = component(blocks, start + i, 0), y = component(blocks, start + i, 1), z = component(blocks, start + i, 2), score = 0;
#pragma unroll 4
    for (int j = 0; j < spots; j++) {
      int4 term = terms[j];
      score += max(term.w - miss(term, x, y, z), 0) >> SCORE_SHIFT;
    }
    key = max(key, (u32)score << 16 | (0xffff - i));
  }
  return key;
}

FUNCTION i32 project(GLOBAL const i32 *v, i32 x, i32 y, i32 z, i32 length) {
  i64 dot = (i64)v[0] * x + (i64)v[1] * y + (i64)v[2] * z;
  return (i16)((dot * length + ((i64)1 << (PROJECTED_BITS - 1))) >> PROJECTED_BITS);
}

// A group that is not active passes the same barriers, since PoCL miscompiles a return before them.
FUNCTION void search_patch(GLOBAL const Query *q, GLOBAL const i16 *table, GLOBAL u32 *found, LOCAL Shared *s, bool active) {
  Trial t = q->trials[GROUP_X / TRIAL_PATCHES];
  GLOBAL const i32 *v = q->q[THREAD_X];
  int4 term;
  term.x = project(v, FINE * UNIT, 0, 0, t.edge), term.y = project(v, 0, FINE * UNIT, 0, t.edge), term.z = project(v, 0, 0, FINE * UNIT, t.edge);
  term.w = FIRST_REACH;
  s->terms[THREAD_X] = term;
  if (THREAD_X == 0) s->direction = s->turn = s->kept = 0;
  BARRIER();

  int start = t.start + GROUP_X % TRIAL_PATCHES * t.directions;
  atomic_max(&s->direction, best(table, start, active ? t.directions : 0, s->terms, q->spots));
  BARRIER();

  int direction = active ? start + 0xffff - (s->direction & 0xffff) : 0;
  i32 x = component(table, direction, 0), y = component(table, direction, 1), z = component(table, direction, 2);
  term.w = BOTH_REACH - miss(term, x, y, z);
  if (active && THREAD_X < q->spots && term.w > 0) {
    i32 xx = FINE * x * x / (UNIT + z), xy = FINE * x * y / (UNIT + z), yy = FINE * y * y / (UNIT + z);
    term.x = project(v, FINE * x, FINE * y, FINE * z, t.along);
    term.y = project(v, FINE * UNIT - xx, -xy, -FINE * x, t.across);
    term.z = project(v, -xy, FINE * UNIT - yy, -FINE * y, t.across);
    s->terms[atomic_add(&s->kept, 1u)] = term;  // in any order, since scores are sums of integers
  }
  BARRIER();

  atomic_max(&s->turn, best(table, MAX_DIRECTIONS, active ? q->turns : 0, s->terms, s->kept));
  BARRIER();
  if (active && THREAD_X == 0) found[2 * GROUP_X] = t.label | direction, found[2 * GROUP_X + 1] = s->turn ^ 0xffff;
}

KERNEL search_first(GLOBAL const Query *RESTRICT queries, GLOBAL const i16 *RESTRICT table, GLOBAL u32 *candidates) {
  SHARED Shared s;
  GLOBAL const Query *q = queries + GROUP_Y;
  search_patch(q, table, candidates + 2 * MAX_PATCHES * GROUP_Y, &s, GROUP_X < q->first * TRIAL_PATCHES);
}

KERNEL search_others(GLOBAL const Query *RESTRICT queries, GLOBAL const i16 *RESTRICT table, GLOBAL u32 *candidates) {
  SHARED Shared s;
  GLOBAL const Query *q = queries + GROUP_Y;
  GLOBAL u32 *found = candidates + 2 * MAX_PATCHES * GROUP_Y;
  int done = q->first * TRIAL_PATCHES;
  if (THREAD_X == 0) s.top = 0;
  if (THREAD_X < 2 && GROUP_X >= done) found[2 * GROUP_X + THREAD_X] = 0;
  BARRIER();
  u32 top = 0;
  for (int i = THREAD_X; i < done; i += MAX_SPOTS) top = max(top, found[2 * i + 1] >> 16);
  atomic_max(&s.top, top);
  BARRIER();
  search_patch(q, table, found, &s, GROUP_X >= done && GROUP_X < q->all * TRIAL_PATCHES && s.top < (u32)q->enough);
}
