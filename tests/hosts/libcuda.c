/* A stand-in for NVIDIA's driver library. It answers the probe's questions, and computes nothing.
   Built with -DVERSION=11020 -DINIT=0 -DCARDS=1. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuInit(unsigned flags) { if (INIT < 0) abort(); return INIT; }
int cuDeviceGetCount(int *count) { *count = CARDS; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)16 << 30; return 0; }

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Stand-in %d", device);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? 7 : attribute == 76 ? 5 : 0; /* compute capability 7.5 */
  return 0;
}
