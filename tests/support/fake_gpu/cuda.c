/* Stands in for the CUDA driver, the CUDA runtime (the fake_ functions) and cuBLAS.
   Memory is the host's, counted for each card, and kernels do nothing.
   Errors follow NVIDIA's rule: the thread's last error stays until cudaGetLastError reads it.
   __init__.py lists the settings. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, INVALID_DEVICE = 101, NO_CONTEXT = 201, LOST = 719 };
enum { TO_DEVICE = 1, TO_HOST = 2, ON_DEVICE = 3, MOST_CARDS = 8, HEADER = 64, LARGEST_RESULT = 100000 };
typedef struct { int device; } Stream;
typedef struct { void *memory; size_t size; int device, from_host; } Block;

static __thread int device, last_error, contexts[8], depth;
static __thread Block *newest;
static size_t used[MOST_CARDS];

static long setting(const char *name, long usual) {
  const char *value = getenv(name);
  return value ? atol(value) : usual;
}

/* The faults in force, which a test changes in the file FAKE_GPU_FAULTS while this runs. */
typedef struct { long largest, lost, crash, int8_rows; } Faults;
static const volatile Faults *faults = &(Faults){0};

__attribute__((constructor)) static void map_faults(void) {
  const char *path = getenv("FAKE_GPU_FAULTS");
  if (!path) return;
  int file = open(path, O_RDONLY);
  faults = mmap(NULL, sizeof(Faults), PROT_READ, MAP_SHARED, file, 0);
  close(file);
}

/* FAKE_GPU_CARDS is a list of compute capabilities, such as "90,86". */
static const char *cards(void) { return getenv("FAKE_GPU_CARDS") ?: "90"; }

static int card_count(void) {
  int count = 1;
  for (const char *c = cards(); *c; c++) count += *c == ',';
  return count;
}

static int capability(int card) {
  const char *entry = cards();
  while (card--) entry = strchr(entry, ',') + 1;
  return atoi(entry);
}

static size_t capacity(void) { return (size_t)setting("FAKE_GPU_MIB", 80 << 10) << 20; }

static int allocate(void **memory, size_t size, int card) {
  size_t largest = faults->largest;
  size_t now = __atomic_add_fetch(&used[card], size, __ATOMIC_SEQ_CST);
  if (now > capacity() || (largest && size > largest)) {
    __atomic_sub_fetch(&used[card], size, __ATOMIC_SEQ_CST);
    fprintf(stderr, "[fake-gpu] out of memory for %zu bytes\n", size);
    return OUT_OF_MEMORY;
  }
  Block *block = newest = calloc(1, HEADER + size + 64);
  *memory = (char *)block + HEADER;
  *block = (Block){*memory, size, card, 0};
  return 0;
}

/* The block that starts at this address of a card, or NULL for an address inside one. */
static Block *block_at(void *memory) {
  Block *block = (Block *)((char *)memory - HEADER);
  return memory && block->memory == memory ? block : NULL;
}

static int release(void *memory) {
  Block *block = block_at(memory);
  if (!block) return 0;
  __atomic_sub_fetch(&used[block->device], block->size, __ATOMIC_SEQ_CST);
  free(block);
  return 0;
}

/* --- The driver --- */

int cuInit(int flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = setting("FAKE_GPU_DRIVER", 13000); return 0; }
int cuDeviceGetCount(int *count) { *count = card_count(); return 0; }
int cuDeviceGet(int *card, int index) { *card = index; return 0; }
int cuDeviceGetName(char *name, int size, int card) { snprintf(name, size, "Fake %d", card); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int card) { *bytes = capacity(); return 0; }
int cuDevicePrimaryCtxRetain(size_t *context, int card) { *context = card + 1; return 0; }
int cuCtxPushCurrent_v2(size_t context) { contexts[depth++] = context - 1; return 0; }
int cuCtxPopCurrent_v2(size_t *context) { *context = contexts[--depth] + 1; return 0; }
int cuMemFree_v2(void *memory) { return depth ? release(memory) : NO_CONTEXT; }

int cuMemAlloc_v2(void **memory, size_t size) {
  return depth ? allocate(memory, size, contexts[depth - 1]) : NO_CONTEXT;
}

int cuMemGetInfo_v2(size_t *available, size_t *total) {
  if (!depth) return NO_CONTEXT;
  size_t taken = used[contexts[depth - 1]];
  *total = capacity();
  *available = taken < *total ? *total - taken : 0;
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int card) {
  if (attribute == 115) *value = setting("FAKE_GPU_POOLS", 1);
  else *value = attribute == 75 ? capability(card) / 10 : capability(card) % 10;
  return 0;
}

/* --- cuBLAS --- */

#define NOTHING(name) int name(void) { return 0; }
NOTHING(cublasCreate_v2) NOTHING(cublasDestroy_v2) NOTHING(cublasSetStream_v2)
NOTHING(cublasGetMathMode) NOTHING(cublasGetProperty) NOTHING(cublasSgemm_v2)
NOTHING(cublasGemmStridedBatchedEx) NOTHING(cublasSgemmStridedBatched)

/* CTranslate2 swaps the two matrices, so n is the number of a batch's rows. */
int cublasGemmEx(void *handle, int transa, int transb, int m, int n, int k, void *alpha, void *a, int type) {
  enum { INT8 = 3, NOT_SUPPORTED = 15 };
  return type == INT8 && faults->int8_rows && n >= faults->int8_rows ? NOT_SUPPORTED : 0;
}

/* --- The runtime --- */

static int failing(int error) { return error ? last_error = error : 0; }

int fake_succeed(void) { return 0; }
int fake_cudaGetDeviceCount(int *count) { *count = card_count(); return 0; }
int fake_cudaGetDevice(int *index) { *index = device; return 0; }
int fake_cudaSetDevice(int index) { device = index; return 0; }
int fake_cudaMalloc(void **memory, size_t size) { return failing(allocate(memory, size, device)); }
int fake_cudaFree(void *memory) { return release(memory); }
int fake_cudaPeekAtLastError(void) { return last_error; }
int fake_cudaGetLastError(void) { int error = last_error; last_error = 0; return error; }
int fake_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *n) { *n = 2; return 0; }

/* Without pools, CTranslate2 keeps freed blocks for reuse. It makes an event for each new block,
   and records it when the block is put by. A reused block must look as blank as a new one. */
int fake_cudaEventCreateWithFlags(Block **event, int flags) { *event = newest; return 0; }

int fake_cudaEventRecord(Block *block, Stream *stream) {
  block->from_host = 0;
  memset(block->memory, 0, block->size < LARGEST_RESULT ? block->size : LARGEST_RESULT);
  return 0;
}

int fake_cudaGetDeviceProperties(char *properties, int card) {
  if (setting("FAKE_GPU_BROKEN", -1) == card) return failing(NOT_INITIALIZED);
  memset(properties, 0, 700);
  *(int *)(properties + 308) = 32;   /* warp size */
  *(int *)(properties + 320) = 1024; /* threads in a block */
  *(int *)(properties + 360) = capability(card) / 10;
  *(int *)(properties + 364) = capability(card) % 10;
  return 0;
}

int fake_cudaGetDeviceProperties_v2(char *properties, int card) {
  return fake_cudaGetDeviceProperties(properties, card);
}

int fake_cudaDeviceGetAttribute(int *value, int attribute, int card) {
  if (card < 0 || card >= card_count()) return failing(INVALID_DEVICE);
  switch (attribute) {
    case 5: *value = 2147483647; break; /* grid width */
    case 8: *value = 49152; break;      /* shared memory */
    case 16: *value = 80; break;        /* multiprocessors */
    case 75: *value = capability(card) / 10; break;
    case 76: *value = capability(card) % 10; break;
    case 115: *value = setting("FAKE_GPU_POOLS", 1); break;
    default: *value = 1024;
  }
  return 0;
}

int fake_cudaStreamCreate(Stream **stream) {
  *stream = malloc(sizeof(Stream));
  (*stream)->device = device;
  return 0;
}

static void check_card(Stream *stream) {
  static long wrong;
  if ((size_t)stream > 2 && stream->device != device && wrong++ % 100 == 0)
    fprintf(stderr, "[fake-gpu] wrong card: memory of %d on a stream of %d\n", device, stream->device);
}

int fake_cudaMallocAsync(void **memory, size_t size, Stream *stream) {
  check_card(stream);
  return failing(allocate(memory, size, device));
}

int fake_cudaFreeAsync(void *memory, Stream *stream) {
  check_card(stream);
  return release(memory);
}

int fake_cudaMemcpyAsync(void *to, void *from, size_t size, int kind, Stream *stream) {
  if (kind == TO_HOST && faults->crash) abort();
  static int was_lost;
  if (kind == TO_HOST && faults->lost && !was_lost++) return failing(LOST);
  memmove(to, from, size);
  if (kind == TO_DEVICE && block_at(to)) block_at(to)->from_host = 1;
  if (kind == ON_DEVICE && block_at(to) && block_at(from))
    block_at(to)->from_host = block_at(from)->from_host;
  /* What a kernel should have written must pass for token ids. Lengths come back as they went. */
  if (kind == TO_HOST && size < LARGEST_RESULT && !(block_at(from) && block_at(from)->from_host))
    for (unsigned *id = to; id < (unsigned *)to + size / 4; id++)
      if (*id < 4 || *id > 40) *id = 5;
  return 0;
}

/* An encoder fills its token types with 0 on the card. CTranslate2 reads them back to check them. */
void fake_fill_integers(int *to, int value, long count) {
  for (long i = 0; i < count; i++) to[i] = value;
  if (block_at(to)) block_at(to)->from_host = 1;
}

int fake_cudaFuncGetAttributes(char *attributes, void *kernel) {
  memset(attributes, 0, 56);
  *(int *)(attributes + 24) = 1024;
  *(int *)(attributes + 32) = *(int *)(attributes + 36) = 86;
  return 0;
}

const char *fake_cudaGetErrorString(int error) {
  switch (error) {
    case OUT_OF_MEMORY: return "out of memory";
    case NOT_INITIALIZED: return "initialization error";
    case INVALID_DEVICE: return "invalid device ordinal";
    default: return "unspecified launch failure";
  }
}

const char *fake_cudaGetErrorName(int error) {
  switch (error) {
    case OUT_OF_MEMORY: return "cudaErrorMemoryAllocation";
    case NOT_INITIALIZED: return "cudaErrorInitializationError";
    case INVALID_DEVICE: return "cudaErrorInvalidDevice";
    default: return "cudaErrorLaunchFailure";
  }
}
