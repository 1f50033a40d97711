#include "support/spill.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Bytes. A file for each smaller array would use up the process's mappings. */
#define SMALLEST_SPILL (64U << 10)

/* Items passed, and bytes copied, before pages are given back. Each is a few megabytes. */
#define PASS_ITEMS (1U << 16)
#define COPY_BYTES (4U << 20)

typedef struct {
    void *start;
    size_t size;
} mapping;

static ARRAY_OF(mapping) mappings;
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct {
    char *folder; /* NULL unless it is spilling */
    size_t allowance;
    uint32_t position;
} own;

void spill_begin(const char *folder, size_t allowance) {
    spill_end();
    own.folder = strdup(folder);
    own.allowance = allowance;
}

void spill_end(void) {
    free(own.folder);
    own.folder = NULL;
}

/* The mappings are shared, so what is in them stays in their files. */
static void give_pages_back(void) {
    pthread_mutex_lock(&mappings_lock);
    for (uint32_t i = 0; i < mappings.count; i++) {
        madvise(mappings.items[i].start, mappings.items[i].size, MADV_DONTNEED);
    }
    pthread_mutex_unlock(&mappings_lock);
}

void spill_pass(uint32_t position) {
    if (position - own.position < PASS_ITEMS) return;

    own.position = position;
    give_pages_back();
}

/* With the lock. */
static mapping *mapping_at(const void *start) {
    for (uint32_t i = 0; i < mappings.count; i++) {
        if (mappings.items[i].start == start) return &mappings.items[i];
    }
    return NULL;
}

static bool is_mapped(const void *items) {
    pthread_mutex_lock(&mappings_lock);
    bool found = mapping_at(items) != NULL;
    pthread_mutex_unlock(&mappings_lock);
    return found;
}

void spill_free(void *items) {
    pthread_mutex_lock(&mappings_lock);
    mapping *found = mapping_at(items);
    if (found) {
        munmap(found->start, found->size);
        *found = mappings.items[--mappings.count];
    }
    pthread_mutex_unlock(&mappings_lock);
    if (!found) free(items);
}

/* A full disk under a mapping, or a file past the process's limit, would end it with a signal. */
static bool reserve(int file, size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) || size > limit.rlim_cur) return false;

#if defined(_POSIX_ADVISORY_INFO) && _POSIX_ADVISORY_INFO > 0
    return !posix_fallocate(file, 0, (off_t)size);
#else
    struct statvfs disk;
    return !fstatvfs(file, &disk) && (uint64_t)disk.f_bavail * disk.f_frsize / 2 > size &&
           !ftruncate(file, (off_t)size);
#endif
}

static void *map_file(size_t size) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/gvl_coz-XXXXXX", own.folder);
    int file = length > 0 && length < PATH_MAX ? mkstemp(path) : -1;
    if (file < 0) return NULL;

    unlink(path);
    void *start = MAP_FAILED;
    if (reserve(file, size)) start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (start == MAP_FAILED) return NULL;

    pthread_mutex_lock(&mappings_lock);
    bool listed = APPEND(mappings, (mapping){start, size});
    pthread_mutex_unlock(&mappings_lock);
    if (!listed) munmap(start, size);
    return listed ? start : NULL;
}

static void copy(char *to, const char *from, size_t size) {
    for (size_t done = 0; done < size; done += COPY_BYTES) {
        memcpy(to + done, from + done, size - done < COPY_BYTES ? size - done : COPY_BYTES);
        give_pages_back();
    }
}

/* Whether an array of this size is to double in a file. If not, it uses up some allowance. */
static bool belongs_on_disk(size_t size) {
    if (!own.folder || size < SMALLEST_SPILL) return false;
    if (size > own.allowance) return true;

    own.allowance -= size;
    return false;
}

bool spill_grow(void *items_pointer, uint32_t *capacity, size_t item_size) {
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    if (*capacity >= MOST_ITEMS) return false;

    size_t size = *capacity * item_size;
    void *larger = belongs_on_disk(size) ? map_file(2 * size) : NULL;
    if (!larger && !is_mapped(items)) return grow_array(items_pointer, capacity, item_size);
    if (!larger && !(larger = allocate_array(2 * (size_t)*capacity, item_size))) return false;

    copy(larger, items, size);
    spill_free(items);
    memcpy(items_pointer, &larger, sizeof larger);
    *capacity *= 2;
    return true;
}
