/*
 * libunwind also exports the _Unwind_* functions. Linked in, it could take over C++ exceptions and
 * pthread_exit for the whole process, so it is opened with RTLD_LOCAL instead.
 */
#include <ruby.h>

#include "vm/base/unwinder.h"

#if defined(HAVE_LIBUNWIND_H) && defined(HAVE_DL_ITERATE_PHDR) && defined(__x86_64__)

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

#define MAX_SEGMENTS 1024
#define MAX_STEPS 96
#define VM_FRAMES_BEFORE_GIVING_UP 14

#define SPELT(name) #name
#define SYMBOL(library, name) dlsym(library, SPELT(name))

static struct {
    int (*get_context)(unw_context_t *);
    int (*init)(unw_cursor_t *, unw_context_t *, int);
    int (*step)(unw_cursor_t *);
    int (*get_register)(unw_cursor_t *, unw_regnum_t, unw_word_t *);
    int (*get_function)(unw_cursor_t *, unw_proc_info_t *);
    unw_accessors_t *(*get_accessors)(unw_addr_space_t);
    unw_addr_space_t *space;
} unwind;

typedef struct {
    uintptr_t start, end;
    bool hidden, has_locks;
} segment;

static segment segments[MAX_SEGMENTS];
static size_t segment_count;

static bool contains(const segment *code, uintptr_t address) {
    return address >= code->start && address < code->end;
}

/* The loader, the C library, an allocator that replaces its own, and the unwinder itself. */
static bool has_locks(const struct dl_phdr_info *library, const segment *code) {
    return (library->dlpi_addr && library->dlpi_addr == getauxval(AT_BASE)) ||
           contains(code, (uintptr_t)pthread_mutex_lock) || contains(code, (uintptr_t)malloc) ||
           contains(code, (uintptr_t)unwind.step);
}

static int add_segments(struct dl_phdr_info *library, size_t size, void *unused) {
    for (int i = 0; i < library->dlpi_phnum && segment_count < MAX_SEGMENTS; i++) {
        const ElfW(Phdr) *header = &library->dlpi_phdr[i];
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X)) continue;

        uintptr_t start = library->dlpi_addr + header->p_vaddr;
        segment code = {start, start + header->p_memsz, false, false};
        code.has_locks = has_locks(library, &code);
        code.hidden = contains(&code, (uintptr_t)rb_yield) || contains(&code, (uintptr_t)contains);
        segments[segment_count++] = code;
    }
    return 0;
}

void unwinder_find_libraries(void) {
    segment_count = 0;
    if (unwind.space) dl_iterate_phdr(add_segments, NULL);
}

static const segment *segment_of(uintptr_t address) {
    for (size_t i = 0; i < segment_count; i++) {
        if (contains(&segments[i], address)) return &segments[i];
    }
    return NULL;
}

int unwinder_capture(void *signal_context, uintptr_t *functions, int limit) {
    unw_context_t own;
    unw_cursor_t cursor;
    if (!signal_context && unwind.get_context(&own) != 0) return 0;
    if (unwind.init(&cursor, signal_context ? signal_context : &own,
                    signal_context ? UNW_INIT_SIGNAL_FRAME : 0) != 0) {
        return 0;
    }
    int count = 0;
    for (int steps = 0, hidden = 0; steps < MAX_STEPS && count < limit; steps++) {
        unw_word_t address;
        unw_proc_info_t function;
        /* Code outside every library is YJIT's, which cannot be unwound. */
        const segment *code =
            unwind.get_register(&cursor, UNW_REG_IP, &address) == 0 ? segment_of(address) : NULL;
        if (!code) break;

        /* Unwinding takes locks and reads lists that the interrupted code may be changing. */
        if (signal_context && steps == 0 && code->has_locks) break;

        hidden = code->hidden ? hidden + 1 : 0;
        if (hidden == VM_FRAMES_BEFORE_GIVING_UP) break;
        if (!hidden && unwind.get_function(&cursor, &function) == 0) {
            functions[count++] = function.start_ip;
        }
        if (unwind.step(&cursor) <= 0) break;
    }
    return count;
}

bool unwinder_name(uintptr_t function, char *name, size_t size) {
    unw_word_t offset;
    /* In a stripped library the nearest symbol belongs to another function. */
    return unwind.get_accessors(*unwind.space)
                   ->get_proc_name(*unwind.space, function, name, size, &offset, NULL) == 0 &&
           offset == 0;
}

#define FIND(field, name) ((*(void **)&unwind.field = SYMBOL(library, name)) != NULL)

const char *unwinder_load(void) {
    if (unwind.space) return NULL;

    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (!library || !FIND(get_context, unw_tdep_getcontext) || !FIND(init, unw_init_local2) ||
        !FIND(step, unw_step) || !FIND(get_register, unw_get_reg) ||
        !FIND(get_function, unw_get_proc_info) || !FIND(get_accessors, unw_get_accessors) ||
        !FIND(space, unw_local_addr_space)) {
        return "libunwind did not load: install it (on Debian, libunwind8)";
    }
    /* Its first use allocates, so that must not be left to a signal handler. */
    uintptr_t function;
    unwinder_find_libraries();
    unwinder_capture(NULL, &function, 1);
    return NULL;
}

#else

const char *unwinder_load(void) {
#if defined(__linux__) && defined(__x86_64__)
    return "gvl_coz was built without libunwind: install it (on Debian, libunwind-dev), and then "
           "reinstall the gem";
#else
    return "C stacks need libunwind, on Linux and x86-64";
#endif
}

void unwinder_find_libraries(void) {}
int unwinder_capture(void *signal_context, uintptr_t *functions, int limit) { return 0; }
bool unwinder_name(uintptr_t function, char *name, size_t size) { return false; }

#endif
