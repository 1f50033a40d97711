/* Native::PrivateFile: each method is one job on the file's thread. */
#include "bindings/bindings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ruby/thread.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "vm/base/hurry.h"

/* Most jobs end sooner. Giving up the GVL for one could cost a timeslice for each busy thread. */
#define PATIENCE_WITH_GVL (500 * MICROSECOND)
#define PATIENCE_WITHOUT_GVL (3600 * SECOND)

/* Two threads seldom want a file at once. */
#define TURN_POLL MILLISECOND

/* It belongs to the file's thread, since a Ruby thread can be killed while its job goes on. */
typedef struct {
    private_file *file;
    char *bytes;
    size_t size;
    off_t offset; /* negative for the file's own position */
    int flags;
    mode_t mode;
    int error;
    bool urgent, hurrying;
    VALUE user; /* the Ruby thread that waits for the result; only compared */
} request;

static void dispose(void *data) {
    request *own = data;
    free(own->bytes);
    free(own);
}

static void release(void *data) {
    request *own = data;
    if (own) private_file_release(own->file);
}

static const rb_data_type_t file_type = {.wrap_struct_name = "GvlCoz::Native::PrivateFile",
                                         .function = {.dfree = release},
                                         .flags = RUBY_TYPED_FREE_IMMEDIATELY};

static void note_outcome(request *own, ssize_t result) { own->error = result < 0 ? errno : 0; }

static void open_job(private_file *file, void *data) {
    request *own = data;
    note_outcome(own, private_file_open(file, own->bytes, own->flags, own->mode));
}

static void close_job(private_file *file, void *data) {
    request *own = data;
    note_outcome(own, private_file_close(file));
    own->size = 0;
}

static void lock_job(private_file *file, void *data) {
    request *own = data;
    note_outcome(own, flock(private_file_descriptor(file), own->flags));
}

static off_t seek(private_file *file, const request *own) {
    return own->offset < 0 ? 0 : lseek(private_file_descriptor(file), own->offset, SEEK_SET);
}

static void write_job(private_file *file, void *data) {
    request *own = data;
    ssize_t count = seek(file, own) < 0 ? -1 : 0;
    for (size_t done = 0; count >= 0 && (done += (size_t)count) < own->size;) {
        count = private_file_append(file, &(struct iovec){own->bytes + done, own->size - done}, 1);
    }
    note_outcome(own, count);
    own->size = 0;
}

static void read_job(private_file *file, void *data) {
    request *own = data;
    ssize_t count =
        seek(file, own) < 0 ? -1 : read(private_file_descriptor(file), own->bytes, own->size);
    note_outcome(own, count);
    own->size = count < 0 ? 0 : (size_t)count;
}

/* As many of the names as fit, each with its final zero. */
static void list_job(private_file *file, void *data) {
    request *own = data;
    int copy = fcntl(private_file_descriptor(file), F_DUPFD_CLOEXEC, 0);
    DIR *folder = copy < 0 ? NULL : fdopendir(copy);
    note_outcome(own, folder ? 0 : -1);
    size_t used = 0;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream. */
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        size_t size = strlen(entry->d_name) + 1;
        if (used + size > own->size) break;

        memcpy(own->bytes + used, entry->d_name, size);
        used += size;
    }
    own->size = used;
    if (folder) closedir(folder);
    if (!folder && copy >= 0) close(copy);
}

static request *request_of(VALUE self) {
    request *own = rb_check_typeddata(self, &file_type);
    if (!own || private_file_inherited(own->file)) rb_syserr_fail(EBADF, NULL);
    return own;
}

private_file *to_private_file(VALUE object) { return request_of(object)->file; }

/* With room for so many bytes, and a zero after them. */
static request *prepare(VALUE self, size_t size, VALUE offset) {
    off_t place = NIL_P(offset) ? -1 : NUM2OFFT(offset);
    request *own = request_of(self);
    while (own->user || !private_file_await(own->file, 0)) {
        if (own->user == rb_thread_current()) rb_syserr_fail(EBUSY, NULL); /* In a trap. */
        rb_thread_wait_for((struct timeval){.tv_usec = TURN_POLL / MICROSECOND});
        own = request_of(self);
    }

    free(own->bytes);
    *own =
        (request){.file = own->file, .bytes = calloc(size + 1, 1), .size = size, .offset = place};
    if (!own->bytes) rb_syserr_fail(ENOMEM, NULL);
    return own;
}

static void *await_job(void *data) {
    request *own = data;
    if (private_file_inherited(own->file)) return NULL;
    if (!private_file_await(own->file, PATIENCE_WITHOUT_GVL)) return NULL;

    own->hurrying = own->urgent;
    if (own->hurrying) hurry_begin();
    return own;
}

static void interrupt_wait(void *file) { private_file_interrupt(file); }

/* Another thread may close the file during the wait, so the result is copied before letting go. */
static VALUE await_result(VALUE data) {
    request *own = (request *)data; /* NOLINT(performance-no-int-to-ptr) */
    bool ended = private_file_await(own->file, PATIENCE_WITH_GVL);
    while (!ended) {
        ended = rb_thread_call_without_gvl(await_job, own, interrupt_wait, own->file);
        if (private_file_inherited(own->file)) rb_syserr_fail(EBADF, NULL); /* A trap has forked. */
    }
    if (own->error) rb_syserr_fail(own->error, NULL);
    return rb_str_new(own->bytes, (long)own->size);
}

static VALUE let_go(VALUE data) {
    request *own = (request *)data; /* NOLINT(performance-no-int-to-ptr) */
    if (own->hurrying) hurry_end();
    own->hurrying = false;
    own->user = 0;
    release(own);
    return Qnil;
}

/* Returns the request's bytes as the job left them. */
static VALUE perform(request *own, file_job job) {
    if (!private_file_submit(own->file, job, own)) rb_syserr_fail(EBUSY, NULL);
    private_file_retain(own->file);
    own->user = rb_thread_current();
    return rb_ensure(await_result, (VALUE)own, let_go, (VALUE)own);
}

static request *prepare_with(VALUE self, VALUE bytes, VALUE offset) {
    Check_Type(bytes, T_STRING);
    request *own = prepare(self, (size_t)RSTRING_LEN(bytes), offset);
    memcpy(own->bytes, RSTRING_PTR(bytes), own->size);
    return own;
}

static VALUE file_allocate(VALUE klass) { return TypedData_Wrap_Struct(klass, &file_type, NULL); }

static VALUE file_open(VALUE self, VALUE path, VALUE flags, VALUE mode) {
    FilePathValue(path);
    if (rb_check_typeddata(self, &file_type)) rb_syserr_fail(EBUSY, NULL);

    request *own = calloc(1, sizeof *own);
    if (!own || !(own->file = private_file_new(dispose, own))) {
        free(own);
        rb_syserr_fail(EAGAIN, NULL);
    }
    RTYPEDDATA_DATA(self) = own;
    prepare_with(self, path, Qnil);
    own->flags = NUM2INT(flags);
    own->mode = (mode_t)NUM2UINT(mode);
    perform(own, open_job);
    return Qnil;
}

static VALUE file_write(VALUE self, VALUE bytes, VALUE offset) {
    perform(prepare_with(self, bytes, offset), write_job);
    return Qnil;
}

/* Empty at the end of the file. */
static VALUE file_read(VALUE self, VALUE size, VALUE offset) {
    return perform(prepare(self, NUM2UINT(size), offset), read_job);
}

/* Once there are bytes, the thread hurries to get the GVL back. */
static VALUE file_read_urgently(VALUE self, VALUE size, VALUE own_threads) {
    request *own = prepare(self, NUM2UINT(size), Qnil);
    hurry_prepare(own_threads);
    own->urgent = true;
    return perform(own, read_job);
}

static VALUE file_list(VALUE self, VALUE size) {
    return perform(prepare(self, NUM2UINT(size), Qnil), list_job);
}

static VALUE file_lock(VALUE self, VALUE operation) {
    request *own = prepare(self, 0, Qnil);
    own->flags = NUM2INT(operation);
    perform(own, lock_job);
    return Qnil;
}

/* Waits for the descriptor to be closed, and so for its lock to be free, unless a job has it. */
static VALUE file_close(VALUE self) {
    request *own = rb_check_typeddata(self, &file_type);
    if (!own) return Qnil;

    RTYPEDDATA_DATA(self) = NULL;
    if (!own->user && private_file_submit(own->file, close_job, own)) {
        rb_ensure(await_result, (VALUE)own, let_go, (VALUE)own);
    } else {
        release(own);
    }
    return Qnil;
}

void define_private_file_class(VALUE native) {
    VALUE klass = rb_define_class_under(native, "PrivateFile", rb_cObject);
    rb_define_alloc_func(klass, file_allocate);
    rb_define_method(klass, "open", file_open, 3);
    rb_define_method(klass, "write", file_write, 2);
    rb_define_method(klass, "read", file_read, 2);
    rb_define_method(klass, "read_urgently", file_read_urgently, 2);
    rb_define_method(klass, "list", file_list, 1);
    rb_define_method(klass, "lock", file_lock, 1);
    rb_define_method(klass, "close", file_close, 0);
}
