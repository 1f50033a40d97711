#include "bindings/bindings.h"

#include <errno.h>
#include <ruby/ractor.h>
#include <sys/mman.h>

#include "vm/base/activities.h"
#include "vm/base/clock.h"
#include "vm/base/identity.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/base/unwinder.h"
#include "vm/recorder/pool_log.h"
#include "vm/recorder/recorder.h"
#include "vm/recorder/replies.h"

static VALUE native_begin_recording(VALUE self, VALUE bytes, VALUE keep, VALUE long_wait,
                                    VALUE period, VALUE native, VALUE all_stacks) {
    recorder_plan plan = {NUM2SIZET(bytes),
                          NIL_P(keep) ? 0 : to_nanoseconds(keep),
                          NIL_P(long_wait) ? NEVER : to_nanoseconds(long_wait),
                          RTEST(period) && stacks_readable ? to_nanoseconds(period) : 0,
                          RTEST(native) && !unwinder_load(),
                          RTEST(all_stacks)};
    /* One that is busy has no event to give it away. */
    bool beside_ractors = NUM2INT(rb_funcall(rb_cRactor, rb_intern("count"), 0)) > 1;
    if (recorder.buffer) return rb_str_new_cstr("a recording is already running: stop it first");

    gvl_coz_status status = recorder_begin(&plan);
    if (beside_ractors) sampler_avoid_ractors();
    return status == GVL_COZ_ERROR_ARGUMENT ? rb_str_new_cstr("there is no memory for the buffer")
                                            : status_to_problem(status);
}

static VALUE native_set_recorder_thread(VALUE self, VALUE thread) {
    recorder_set_own_thread(thread);
    return Qnil;
}

static VALUE native_log_states(VALUE self) {
    identity_refresh_all();
    recorder_log_states();
    return Qnil;
}

static VALUE native_stop_recording(VALUE self) {
    recorder_stop();
    return Qnil;
}

static VALUE native_end_recording(VALUE self) {
    recorder_end();
    return Qnil;
}

/* Events dropped; the end of what was overwritten too soon; the last long wait; any trouble
 * with the sampler; whether a thread had a fiber scheduler. */
static VALUE native_recorder_status(VALUE self) {
    if (!recorder.buffer) return Qnil;
    return rb_ary_new_from_args(5, ULL2NUM(recorder.buffer->dropped),
                                LL2NUM(recorder.buffer->lost_until), LL2NUM(recorder.long_wait_at),
                                problem_to_string(recorder_sampler_problem()),
                                recorder.saw_fiber_scheduler ? Qtrue : Qfalse);
}

static chunk to_chunk(int kind, VALUE bytes) {
    Check_Type(bytes, T_STRING);
    return (chunk){kind, RSTRING_PTR(bytes), (size_t)RSTRING_LEN(bytes)};
}

static VALUE native_open_output(VALUE self, VALUE file, VALUE stream, VALUE from, VALUE header) {
    private_file *destination = to_private_file(file);
    uint64_t id = NUM2ULL(stream);
    int64_t since = NUM2LL(from);
    chunk first = to_chunk(CHUNK_NOTE, header);
    if (!recorder.buffer) rb_syserr_fail(EBADF, NULL);

    recorder_drop_writer();
    recorder.writer = chunk_writer_start(recorder.buffer, since, destination, id, &first);
    if (!recorder.writer) rb_syserr_fail(errno, NULL);
    return Qnil;
}

static VALUE add_chunk(int kind, VALUE bytes) {
    chunk more = to_chunk(kind, bytes);
    if (recorder.writer) chunk_writer_add(recorder.writer, &more);
    return Qnil;
}

static VALUE native_write_note(VALUE self, VALUE note) { return add_chunk(CHUNK_NOTE, note); }
static VALUE native_write_calls(VALUE self, VALUE calls) { return add_chunk(CHUNK_CALLS, calls); }

static VALUE native_close_output(VALUE self, VALUE note) {
    chunk last = to_chunk(CHUNK_NOTE, note);
    if (recorder.writer) chunk_writer_finish(recorder.writer, &last);
    return Qnil;
}

/* Whether the writer is done, and whether behind; its errno; the bytes written. */
static VALUE native_output_status(VALUE self) {
    writer_status status =
        recorder.writer ? chunk_writer_status(recorder.writer) : (writer_status){.done = true};
    return rb_ary_new_from_args(4, status.done ? Qtrue : Qfalse, status.behind ? Qtrue : Qfalse,
                                INT2FIX(status.error), ULL2NUM(status.written));
}

/* For a name_kind: the names from the given one on, and any overflow. */
static VALUE native_recorded_names(VALUE self, VALUE kind, VALUE first) {
    const name_table *table = activities_names((name_kind)(NUM2UINT(kind) % NAME_KINDS));
    return rb_assoc_new(names_to_array(table, NUM2INT(first)), table->overflowed ? Qtrue : Qfalse);
}

typedef struct {
    uint64_t id;
    long kernel_id;
    int priority;
    bool named, is_main;
    short_name name;
} thread_description;

static bool is_due(const thread_record *thread, bool all) {
    return thread->ractor == RACTOR_MAIN && (all || thread->renamed || !thread->recorded.described);
}

static thread_description describe(thread_record *thread) {
    thread->recorded.described = true;
    thread->renamed = false;
    return (thread_description){thread->id,       thread->recorded.kernel_id,
                                thread->priority, thread->named,
                                thread->is_main,  thread->name};
}

/* Without `rows`, it only counts them. */
static size_t describe_due(bool all, thread_description *rows, size_t room) {
    if (!take(&registry.lock)) return 0;

    size_t count = 0;
    thread_record *lists[] = {registry.live.first, registry.finished.first};
    for (size_t list = 0; list < sizeof lists / sizeof lists[0]; list++) {
        for (thread_record *each = lists[list]; each && count < room; each = each->next) {
            if (!is_due(each, all)) continue;
            if (rows) rows[count] = describe(each);
            count++;
        }
    }
    give(&registry.lock);
    return count;
}

/* Asking thousands of idle threads for their names is costly, so they wait for the end. */
static void refresh_names(bool all) {
    static int64_t refreshed_at;
    int64_t since = refreshed_at;
    refreshed_at = clock_now();
    if (all || !recorder_running()) {
        identity_refresh_all();
    } else {
        identity_refresh_active(since);
    }
}

/* The threads that are new or changed since the last call or, with `all`, each that is known. */
static VALUE native_recorded_threads(VALUE self, VALUE all) {
    refresh_names(RTEST(all));
    VALUE threads = rb_ary_new();
    VALUE scratch;
    size_t room = describe_due(RTEST(all), NULL, SIZE_MAX);
    thread_description *rows = RB_ALLOCV_N(thread_description, scratch, room + 1);
    size_t count = describe_due(RTEST(all), rows, room);
    for (const thread_description *row = rows; row < rows + count; row++) {
        VALUE name = row->named ? name_to_string(&row->name) : Qnil;
        rb_ary_push(threads,
                    rb_ary_new_from_args(5, ULL2NUM(row->id), name, row->is_main ? Qtrue : Qfalse,
                                         INT2FIX(row->priority), LONG2NUM(row->kernel_id)));
    }
    RB_ALLOCV_END(scratch);
    return threads;
}

/* samply learns of a marker file from its mapping, which stays for the life of the process. */
static VALUE native_map_file(VALUE self, VALUE file) {
    int descriptor = NUM2INT(file);
    if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0) == MAP_FAILED &&
        mmap(NULL, 1, PROT_READ, MAP_PRIVATE, descriptor, 0) == MAP_FAILED) {
        rb_sys_fail(NULL);
    }
    return Qnil;
}

static VALUE native_checksum(VALUE self, VALUE bytes) {
    chunk whole = to_chunk(0, bytes);
    return UINT2NUM(chunk_checksum(whole.bytes, whole.size));
}

static VALUE native_most_sockets(VALUE self) {
    return replies_most_sockets() < 0 ? Qnil : INT2FIX(replies_most_sockets());
}

/* The stacks that were guessed, the guesses that were checked, and the wrong ones among those. */
static VALUE native_stack_guesses(VALUE self) {
    const stack_guesses *all = recorder.guesses;
    return rb_ary_new_from_args(3, ULL2NUM(all ? all->guessed : 0), ULL2NUM(all ? all->checked : 0),
                                ULL2NUM(all ? all->wrong : 0));
}

static VALUE native_log_pool(VALUE self, VALUE action, VALUE pool, VALUE size, VALUE flags) {
    pool_log_use((pool_action)NUM2INT(action), NUM2ULL(pool), NUM2ULL(size), NUM2ULL(flags));
    return Qnil;
}

/* Its address is name enough, and keeps nothing alive. */
static VALUE native_log_offer(VALUE self, VALUE object, VALUE length) {
    pool_log_offer((uint32_t)(object / sizeof(VALUE)), FIXNUM_P(length) ? FIX2ULONG(length) : 0);
    return Qnil;
}

void define_recorder_methods(VALUE native) {
    rb_ext_ractor_safe(true);
    rb_define_singleton_method(native, "log_offer", native_log_offer, 2);
    rb_ext_ractor_safe(false);
    rb_define_singleton_method(native, "most_sockets", native_most_sockets, 0);
    rb_define_singleton_method(native, "stack_guesses", native_stack_guesses, 0);
    rb_define_singleton_method(native, "log_pool", native_log_pool, 4);
    rb_define_singleton_method(native, "begin_recording", native_begin_recording, 6);
    rb_define_singleton_method(native, "set_recorder_thread", native_set_recorder_thread, 1);
    rb_define_singleton_method(native, "log_states", native_log_states, 0);
    rb_define_singleton_method(native, "stop_recording", native_stop_recording, 0);
    rb_define_singleton_method(native, "end_recording", native_end_recording, 0);
    rb_define_singleton_method(native, "recorder_status", native_recorder_status, 0);
    rb_define_singleton_method(native, "open_output", native_open_output, 4);
    rb_define_singleton_method(native, "write_note", native_write_note, 1);
    rb_define_singleton_method(native, "write_calls", native_write_calls, 1);
    rb_define_singleton_method(native, "close_output", native_close_output, 1);
    rb_define_singleton_method(native, "output_status", native_output_status, 0);
    rb_define_singleton_method(native, "recorded_names", native_recorded_names, 2);
    rb_define_singleton_method(native, "recorded_threads", native_recorded_threads, 1);
    rb_define_singleton_method(native, "map_file", native_map_file, 1);
    rb_define_singleton_method(native, "checksum", native_checksum, 1);
}
