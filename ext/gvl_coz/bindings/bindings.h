/* The methods of GvlCoz::Native. They convert arguments and results; lib/ has the API. */
#ifndef GVL_COZ_BINDINGS_H
#define GVL_COZ_BINDINGS_H

#include <ruby.h>

#include "core/ledger.h"
#include "core/long_hold.h"
#include "core/private_file.h"
#include "core/stopwatch.h"
#include "include/gvl_coz.h"

void define_timer_methods(VALUE native);
void define_mark_methods(VALUE native);
void define_served_unit_class(VALUE native);
void define_query_methods(VALUE native);
void define_text_methods(VALUE native);
void define_experiment_methods(VALUE native);
void define_stack_methods(VALUE native);
void define_stack_sum_methods(VALUE native);
void define_machine_methods(VALUE native);
void define_recorder_methods(VALUE native);
void define_unit_sum_methods(VALUE native);
void define_private_file_class(VALUE native);
void define_written_key_methods(VALUE native);
void define_timeline_class(VALUE native);
void define_timeline_join(VALUE native);
void define_timeline_costs(VALUE native);
void define_replay_classes(VALUE native);

/* Raises if it is closed. */
private_file *to_private_file(VALUE object);

VALUE times_to_array(const thread_times *times);

/* A Ruby frame's name, path and first line, and false: it is not a C function. */
VALUE ruby_frame_to_array(VALUE frame);

/* What Blame::Table takes; see blame_values.c. `stack_of` is called for accounts with long holds.
 */
VALUE ledger_to_array(const ledger *book, const ledger_cell *cells, size_t count,
                      const long_holds *holds, VALUE (*stack_of)(const void *source, int account),
                      const void *source);

/* Nil while blame is off. Naming the frames of the long holds is most of its cost. */
VALUE read_blame(int64_t now, bool with_stacks);

/* The accounts' names, the wait that each caused, and the ledger's epoch; or nil. The waits of
 * threads whose names begin with the prefix are left out. */
VALUE read_wait_caused(int64_t now, VALUE ignored_prefix);

static inline int64_t to_nanoseconds(VALUE time) {
    double nanoseconds = NUM2DBL(time) * (double)SECOND;
    if (!(nanoseconds > -0x1p62 && nanoseconds < 0x1p62)) rb_raise(rb_eArgError, "bad time");
    return (int64_t)nanoseconds;
}

static inline VALUE problem_to_string(const char *problem) {
    return problem ? rb_str_new_cstr(problem) : Qnil;
}

static inline double to_seconds(int64_t time) { return (double)time / (double)SECOND; }
static inline VALUE seconds(int64_t time) { return DBL2NUM(to_seconds(time)); }

static inline VALUE name_to_string(const short_name *name) {
    return rb_utf8_str_new(name->bytes, (long)name->length);
}

static inline VALUE names_to_array(const name_table *table, int first) {
    VALUE names = rb_ary_new();
    for (int i = first < 0 ? 0 : first; i < table->count; i++) {
        rb_ary_push(names, name_to_string(&table->names[i]));
    }
    return names;
}

/* nil for success, otherwise the cause in words. */
static inline VALUE status_to_problem(gvl_coz_status status) {
    if (status == GVL_COZ_OK) return Qnil;
    return rb_str_new_cstr(status == GVL_COZ_ERROR_FULL
                               ? "other extensions have taken every place on the hook list"
                               : "gvl_coz has stopped measuring after a fault");
}

#endif
