/* A ledger as Ruby values, whether it was kept live or made from a recording. */
#include <string.h>

#include "bindings/bindings.h"
#include "bindings/frame_values.h"
#include "vm/base/activities.h"
#include "vm/blame/blame.h"

/* From each account's number to its name and its region's number. */
static VALUE accounts_to_hash(const ledger *book) {
    static const char *const fixed[] = {"(gc)", "(hand-over)", "(other)"};
    VALUE names = rb_hash_new();
    for (int account = ACCOUNT_GC; account < ledger_width(book); account++) {
        int number = account - FIRST_NAMED_ACCOUNT;
        int region = number < 0 ? NO_NAME : book->names.scopes[number];
        VALUE name = number < 0 ? rb_utf8_str_new_cstr(fixed[account - ACCOUNT_GC])
                                : name_to_string(&book->names.names[number]);
        rb_hash_aset(names, INT2FIX(account),
                     rb_assoc_new(name, region == NO_NAME ? Qnil : INT2FIX(region)));
    }
    return names;
}

VALUE ledger_to_array(const ledger *book, const ledger_cell *cells, size_t count,
                      const long_holds *holds, VALUE (*stack_of)(const void *source, int account),
                      const void *source) {
    VALUE waits = rb_hash_new();
    for (size_t i = 0; i < count; i++) {
        rb_hash_aset(waits, INT2FIX(cells[i].holder << 16 | cells[i].victim),
                     LL2NUM(cells[i].waited));
    }
    VALUE kept = rb_hash_new();
    for (int account = ACCOUNT_GC; account < ledger_width(book); account++) {
        const long_holds *each = &holds[account];
        if (!each->count) continue;
        rb_hash_aset(kept, INT2FIX(account),
                     rb_ary_new_from_args(6, LL2NUM(each->count), LL2NUM(each->total),
                                          DBL2NUM(each->squares), LL2NUM(each->longest),
                                          each->inside ? Qtrue : Qfalse,
                                          stack_of(source, account)));
    }
    return rb_ary_new_from_args(3, accounts_to_hash(book), waits, kept);
}

/* Innermost first: each frame's name, path and line. */
static VALUE kept_stack_to_array(const void *source, int account) {
    const accounts *all = source;
    const kept_stack *stack = &all->stacks[account];
    VALUE frames = rb_ary_new_capa(stack->depth);
    for (int i = 0; i < stack->depth; i++) {
        const frame_info *frame = &all->frames->table.frames[stack->frames[i]];
        VALUE line = frame->kind == FRAME_OF_RUBY ? INT2NUM(stack->lines[i]) : Qnil;
        rb_ary_push(frames, rb_ary_new_from_args(3, frame_name(frame), frame_path(frame), line));
    }
    return frames;
}

static VALUE no_stack(const void *source, int account) { return rb_ary_new(); }

typedef struct {
    blame_reading reading; /* first, for free_cells */
    bool with_stacks;
} blame_request;

static VALUE reading_to_array(VALUE data) {
    const blame_request *request = (const blame_request *)data;
    const blame_reading *reading = &request->reading;
    const accounts *all = reading->all;
    VALUE table = ledger_to_array(&all->book, reading->cells, reading->count, all->holds,
                                  request->with_stacks ? kept_stack_to_array : no_stack, all);
    rb_ary_push(table, names_to_array(activities_names(NAMES_OF_REGIONS), 0));
    return rb_ary_push(table, ULL2NUM(blame_epoch()));
}

static VALUE free_cells(VALUE data) {
    free(((blame_reading *)data)->cells);
    return Qnil;
}

VALUE read_blame(int64_t now, bool with_stacks) {
    blame_request request = {.with_stacks = with_stacks};
    if (!blame_read(now, &request.reading)) return Qnil;
    return rb_ensure(reading_to_array, (VALUE)&request, free_cells, (VALUE)&request);
}

static bool is_named(const ledger *book, int account, VALUE prefix) {
    if (account < FIRST_NAMED_ACCOUNT) return false;

    const short_name *name = &book->names.names[account - FIRST_NAMED_ACCOUNT];
    size_t length = (size_t)RSTRING_LEN(prefix);
    return name->length >= length && memcmp(name->bytes, RSTRING_PTR(prefix), length) == 0;
}

VALUE read_wait_caused(int64_t now, VALUE ignored_prefix) {
    Check_Type(ignored_prefix, T_STRING);
    blame_reading reading;
    if (!blame_read(now, &reading)) return Qnil;

    const ledger *book = &reading.all->book;
    int64_t sums[LEDGER_ACCOUNTS] = {0};
    for (size_t i = 0; i < reading.count; i++) {
        const ledger_cell *cell = &reading.cells[i];
        if (!is_named(book, cell->victim, ignored_prefix)) sums[cell->holder] += cell->waited;
    }
    free(reading.cells);

    VALUE parties = accounts_to_hash(book);
    VALUE caused = rb_hash_new();
    for (int account = ACCOUNT_GC; account < LEDGER_ACCOUNTS; account++) {
        if (sums[account]) rb_hash_aset(caused, INT2FIX(account), LL2NUM(sums[account]));
    }
    return rb_ary_new_from_args(3, parties, caused, ULL2NUM(blame_epoch()));
}
