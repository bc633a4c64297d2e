// A layer for the OpenCL loader that makes PoCL's devices pass for GPUs, at the PCI addresses of
// libcuda.c's cards. See standin.go for STANDIN_OPENCL.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Places in cl_icd_dispatch.
enum { GET_DEVICE_INFO = 3, BUILD_PROGRAM = 30 };

static void *own[256], **next, *devices[8];

static int give(const void *value, size_t bytes, void *into, size_t *given) {
  if (into) memcpy(into, value, bytes);
  if (given) *given = bytes;
  return 0;
}

static int get_device_info(void *device, unsigned property, size_t room, void *into, size_t *given) {
  const char *kind = getenv("STANDIN_OPENCL");
  uint32_t address[4] = {0, 1};
  while (devices[address[1]] && devices[address[1]] != device) address[1]++;
  devices[address[1]] = device;
  char extensions[200];
  sprintf(extensions, "cl_khr_pci_bus_info cl_nv_compiler_options%s", strcmp(kind, "no-doubles") ? " cl_khr_fp64" : "");
  switch (property) {
    case 0x1000: return give(&(uint64_t){1 << 2}, 8, into, given);
    case 0x1001: return give(&(uint32_t){strcmp(kind, "nvidia") ? 0x8086 : 0x10DE}, 4, into, given);
    case 0x1030: return give(extensions, strlen(extensions) + 1, into, given);
    case 0x410F: return give(address, sizeof address, into, given);
  }
  return ((typeof(get_device_info) *)next[GET_DEVICE_INFO])(device, property, room, into, given);
}

static int build_program(void *program, unsigned count, void *list, const char *options, void *notify, void *data) {
  FILE *log = fopen(getenv("STANDIN_LOG"), "a");
  fputs("build\n", log);
  fclose(log);
  return ((typeof(build_program) *)next[BUILD_PROGRAM])(program, count, list, options, notify, data);
}

int clGetLayerInfo(unsigned property, size_t room, void *into, size_t *given) {
  return property == 0x4240 ? give(&(uint32_t){100}, 4, into, given) : -30;  // the version of the layers' API
}

int clInitLayer(unsigned entries, void **target, unsigned *own_entries, void ***layer) {
  next = target;
  own[GET_DEVICE_INFO] = get_device_info;
  own[BUILD_PROGRAM] = build_program;
  *own_entries = entries;
  *layer = own;
  return 0;
}
