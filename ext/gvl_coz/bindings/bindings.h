/* The methods of GvlCoz::Native. They convert arguments and results; lib/ has the API. */
#ifndef GVL_COZ_BINDINGS_H
#define GVL_COZ_BINDINGS_H

#include <ruby.h>

#include "core/name_table.h"
#include "core/nanoseconds.h"
#include "include/gvl_coz.h"

void define_timer_methods(VALUE native);
void define_mark_methods(VALUE native);
void define_experiment_methods(VALUE native);
void define_stack_methods(VALUE native);

static inline VALUE seconds(int64_t time) { return DBL2NUM((double)time / (double)SECOND); }

static inline VALUE name_to_string(const short_name *name) {
    return rb_utf8_str_new(name->bytes, (long)name->length);
}

/* nil for success, otherwise the cause in words. */
static inline VALUE status_to_problem(gvl_coz_status status) {
    if (status == GVL_COZ_OK) return Qnil;
    return rb_str_new_cstr(status == GVL_COZ_ERROR_FULL
                               ? "other extensions have taken every place on the hook list"
                               : "gvl_coz has stopped measuring after a fault");
}

#endif
