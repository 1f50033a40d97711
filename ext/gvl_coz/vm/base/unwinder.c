/*
 * libunwind also exports the _Unwind_* functions. Linked in, it could take over C++ exceptions and
 * pthread_exit for the whole process, so it is opened with RTLD_LOCAL instead.
 */
#include <ruby.h>

#include "vm/base/unwinder.h"

#if defined(HAVE_LIBUNWIND_H) && defined(HAVE_DL_ITERATE_PHDR) && defined(__x86_64__)

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>

#include "core/quiet_thread.h"

#define MAX_SEGMENTS 1024
#define MAX_STEPS 96
#define VM_FRAMES_BEFORE_GIVING_UP 14
#define SMALLEST_PAGE 4096
#define KERNEL_SIGSET_BYTES 8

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

/* Without one, libunwind would open the library's file in the signal handler. */
static bool has_unwind_index(const struct dl_phdr_info *library) {
    for (int i = 0; i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME) return true;
    }
    return false;
}

static int add_segments(struct dl_phdr_info *library, size_t size, void *unused) {
    if (!has_unwind_index(library)) return 0;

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

/* Forgotten at each capture, since memory can be unmapped between two. */
static _Atomic uintptr_t readable_page;

/* The kernel reads the new signal mask before it finds that the request makes no sense. */
static bool is_readable(uintptr_t address) {
    uintptr_t page = address / SMALLEST_PAGE * SMALLEST_PAGE;
    if (!page) return false;
    if (page == readable_page) return true;

    int saved_errno = errno;
    bool readable =
        syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_BYTES) != 0 && errno == EINVAL;
    errno = saved_errno;
    if (readable) readable_page = page;
    return readable;
}

/*
 * Replaces libunwind's own, which tests an address by writing it to a pipe. That goes on reading,
 * writing and closing the pipe's numbers after the program has closed and reused them.
 */
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writing,
                         void *unused) {
    if (!is_readable(address) || !is_readable(address + sizeof *value - 1)) return -UNW_EUNSPEC;

    void *place = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
    memcpy(writing ? place : value, writing ? value : place, sizeof *value);
    return 0;
}

int unwinder_capture(void *signal_context, uintptr_t *functions, int limit) {
    unw_context_t own;
    unw_cursor_t cursor;
    readable_page = 0;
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

typedef struct {
    c_function *functions;
    size_t count;
} naming;

static bool name_from_file(c_function *function) {
    unw_word_t offset;
    int status = unwind.get_accessors(*unwind.space)
                     ->get_proc_name(*unwind.space, function->address, function->name,
                                     sizeof function->name, &offset, NULL);
    /* In a stripped library the nearest symbol belongs to another function. */
    return status == 0 && offset == 0;
}

/* libunwind opens files for the names, which is safe only with descriptors of our own. */
static void *name_from_files(void *data) {
    const naming *request = data;
    if (!quiet_thread_own_descriptors()) return NULL;

    for (size_t i = 0; i < request->count; i++) {
        request->functions[i].named = name_from_file(&request->functions[i]);
    }
    return NULL;
}

static bool name_if_exported(c_function *function) {
    void *address = (void *)function->address; /* NOLINT(performance-no-int-to-ptr) */
    Dl_info symbol;
    if (!dladdr(address, &symbol) || !symbol.dli_sname || symbol.dli_saddr != address) return false;

    return snprintf(function->name, sizeof function->name, "%s", symbol.dli_sname) > 0;
}

void unwinder_name(c_function *functions, size_t count) {
    naming request = {functions, count};
    pthread_t thread;
    if (count && quiet_thread_start(&thread, name_from_files, &request)) pthread_join(thread, NULL);
    for (size_t i = 0; i < count; i++) {
        if (!functions[i].named) functions[i].named = name_if_exported(&functions[i]);
    }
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
    unwind.get_accessors(*unwind.space)->access_mem = access_memory;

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
void unwinder_name(c_function *functions, size_t count) {}

#endif
