// A stand-in for NVIDIA's driver 535, with the refusals that cuda.h documents. Its cards' memory is
// the host's, its copies end at once, and its kernels do nothing. See standin.go for STANDIN_CUDA.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PITCH 4096
#define NOTE(...) do { FILE *f = fopen(getenv("STANDIN_LOG"), "a"); fprintf(f, __VA_ARGS__); fclose(f); } while (0)
#define SUCCEEDS(name) int name() { return 0; }
#define MAKES(name) int name(void **made) { *made = (void *)1; return 0; }

static char *cards[8];
static int count, reaches[8][8];
static __thread int stack[8], depth;
#define CURRENT stack[depth - 1]
#define IS(card, kind) (!strcmp(cards[card], kind))

int cuInit() {
  for (char *kind = strtok(strdup(getenv("STANDIN_CUDA")), ","); kind; kind = strtok(NULL, ",")) cards[count++] = kind;
  return count ? 0 : 100;
}
int cuGetErrorName() { return 1; }
int cuGetErrorString() { return 1; }
int cuDriverGetVersion(int *version) { *version = 12020; return 0; }

int cuDeviceGetCount(int *n) { *n = count; return 0; }
int cuDeviceGet(int *card, int ordinal) { *card = ordinal; return IS(ordinal, "mute") ? 101 : 0; }
int cuDeviceGetName(char *name) { strcpy(name, "Stand-in"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = 1 << 30; return 0; }
int cuDeviceGetAttribute(int *value, int which, int card) {
  int values[100] = {[1] = 1024, [11] = MAX_PITCH, [16] = 4, [33] = card + 1, [75] = IS(card, "pascal") ? 6 : 8, [81] = 65536, [97] = 49152};
  *value = values[which];
  return 0;
}

// A context is its card's ordinal plus one.
int cuDevicePrimaryCtxRetain(intptr_t *context, int card) {
  if (IS(card, "busy")) return 46;
  NOTE("retain %d\n", card);
  *context = card + 1;
  return 0;
}
int cuDevicePrimaryCtxRelease_v2(int card) { NOTE("release %d\n", card); return 0; }
int cuCtxPushCurrent_v2(intptr_t context) { stack[depth++] = context - 1; return 0; }
int cuCtxPopCurrent_v2() { depth--; return 0; }
int cuCtxGetCurrent() { return 201; }
int cuCtxGetDevice() { return 201; }
int cuCtxEnablePeerAccess(intptr_t peer, unsigned flags) {
  NOTE("enable %d from %d\n", (int)peer - 1, CURRENT);
  if (flags) return 1;
  if (peer - 1 == CURRENT) return 201;
  if (IS(CURRENT, "lone")) return 217;
  return reaches[CURRENT][peer - 1]++ ? 704 : 0;
}

// A buffer's card is in the byte before it.
int cuMemGetInfo_v2(size_t *free, size_t *total) { *free = *total = 1 << 30; return 0; }
int cuMemAlloc_v2(char **buffer, size_t bytes) {
  *buffer = (char *)calloc(bytes + 256, 1) + 256;
  (*buffer)[-1] = CURRENT;
  return 0;
}
int cuMemFree_v2(char *buffer) { free(buffer - 256); return 0; }
int cuPointerGetAttribute(intptr_t *context, int which, char *buffer) { *context = buffer[-1] + 1; return which != 1; }
int cuMemsetD8Async(void *to, int value, size_t bytes) { memset(to, value, bytes); return 0; }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t bytes) { NOTE("copy on %d\n", CURRENT); memcpy(to, from, bytes); return 0; }

typedef struct { size_t x, y; int type; char *host, *device, *array; size_t pitch; } Side;
typedef struct { Side from, to; size_t row_bytes, rows; } Rectangle;
#define ROW(side, row) ((side.type == 1 ? side.host : side.device) + row * side.pitch)
int cuMemcpy2DAsync_v2(Rectangle *r) {
  if (r->from.pitch > MAX_PITCH || r->to.pitch > MAX_PITCH) return 1;
  NOTE("rectangle\n");
  for (size_t row = 0; row < r->rows; row++) memcpy(ROW(r->to, row), ROW(r->from, row), r->row_bytes);
  return 0;
}

// PTX that holds "error N" fails to load with N. An entry point that is named by a number fails to launch with it.
int cuModuleLoadDataEx(void **module, const char *ptx) {
  int major = 0, minor = 0, error = 0;
  NOTE("load on %d\n", CURRENT);
  if (sscanf(ptx, "error %d", &error)) return error;
  sscanf(strstr(ptx, ".version"), ".version %d.%d", &major, &minor);
  *module = (void *)1;
  return 10 * major + minor > (IS(CURRENT, "old-driver") ? 74 : 82) ? 222 : 0;
}
int cuModuleGetFunction(intptr_t *function, void *module, const char *entry) { *function = 1 + atoi(entry); return 0; }

// Time passes only by launches, a millisecond each. An event holds the time at which it was recorded.
static _Atomic int now;
int cuLaunchKernel(intptr_t function) { now++; return function - 1; }
int cuEventCreate(int **event) { *event = calloc(1, sizeof(int)); return 0; }
int cuEventDestroy_v2(int *event) { free(event); return 0; }
int cuEventRecord(int *event) { NOTE("record\n"); *event = now; return 0; }
int cuEventElapsedTime(float *milliseconds, int *from, int *to) { *milliseconds = *to - *from; return 0; }

MAKES(cuStreamCreate)
SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamQuery) SUCCEEDS(cuEventQuery)
SUCCEEDS(cuMemHostRegister_v2) SUCCEEDS(cuMemHostUnregister)
SUCCEEDS(cuModuleUnload) SUCCEEDS(cuFuncGetAttribute) SUCCEEDS(cuFuncSetAttribute)
