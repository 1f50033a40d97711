#include "vm/base/identity.h"

#include <ruby/encoding.h>

#include "vm/base/hook.h"

static ID tag_id, bind_call_id, list_id;

/* Thread's own methods, since a subclass may give these names other meanings. */
static VALUE name_method, status_method, priority_method;

void identity_copy_name(short_name *name, VALUE text) {
    if (RB_SYMBOL_P(text)) text = rb_sym2str(text);
    int encoding = RB_ENCODING_GET(text);
    if (encoding != rb_utf8_encindex() && encoding != rb_usascii_encindex()) {
        text = rb_str_conv_enc(text, NULL, rb_utf8_encoding());
    }
    short_name_set(name, RSTRING_PTR(text), (size_t)RSTRING_LEN(text));
    RB_GC_GUARD(text);
}

typedef struct {
    bool named;
    int priority;
    short_name text;
} thread_name;

static thread_name name_of(VALUE thread) {
    VALUE text = rb_funcall(name_method, bind_call_id, 1, thread);
    thread_name name = {.named = RB_TYPE_P(text, T_STRING),
                        .priority = NUM2INT(rb_funcall(priority_method, bind_call_id, 1, thread))};
    if (name.named) identity_copy_name(&name.text, text);
    return name;
}

/* With the registry's lock. */
static thread_record *find_untagged(VALUE thread) {
    if (!registry.untagged) return NULL;

    for (thread_record *each = registry.finished.last; each; each = each->previous) {
        if (each->thread && (thread == Qnil || each->thread == thread)) return each;
    }
    return NULL;
}

/* Stores the name; with `ending`, also lets go of the Thread. Returns 0 if it has no record. */
static uint64_t update_record(VALUE thread, const thread_name *name, bool ending) {
    bool is_main = thread == rb_thread_main();
    if (!take(&registry.lock)) return 0;

    /* A thread adopted just as it ended has both, and tagging must always make progress. */
    thread_record *record = find_untagged(thread);
    if (!record) record = registry_find(thread);
    uint64_t id = record ? record->id : 0;
    if (record) {
        record->renamed |= record->named != name->named || record->priority != name->priority ||
                           record->name.length != name->text.length ||
                           memcmp(record->name.bytes, name->text.bytes, name->text.length) != 0;
        record->is_main = is_main;
        record->named = name->named;
        record->name = name->text;
        record->priority = name->priority;
        record->tagged |= ending;
        if (record->finished && ending) {
            record->thread = 0;
            registry.untagged--;
        }
    }
    give(&registry.lock);
    return id;
}

static void tag(VALUE thread) {
    thread_name name = name_of(thread);
    uint64_t id = update_record(thread, &name, true);
    if (id && !RB_OBJ_FROZEN(thread)) rb_ivar_set(thread, tag_id, ULL2NUM(id));
}

static void tag_finished_threads(void) {
    while (take(&registry.lock)) {
        const thread_record *record = find_untagged(Qnil);
        VALUE thread = record ? record->thread : Qnil;
        give(&registry.lock);
        if (NIL_P(thread)) return;
        tag(thread);
    }
}

uint64_t identity_of(VALUE thread) {
    thread_name name = name_of(thread);
    VALUE status = rb_funcall(status_method, bind_call_id, 1, thread);

    /* It may have ended during that call. Nothing below switches threads. */
    uint64_t id = update_record(thread, &name, false);
    VALUE known = rb_attr_get(thread, tag_id);
    if (!NIL_P(known)) return NUM2ULL(known);
    if (!RTEST(status)) return id;

    bool queued = thread != rb_thread_current() && RSTRING_PTR(status)[0] == 'r';
    hook_adopt(thread, queued);
    return id ? id : update_record(thread, &name, false);
}

void identity_refresh_all(void) {
    VALUE threads = rb_funcall(rb_cThread, list_id, 0);
    Check_Type(threads, T_ARRAY);
    for (long i = 0; i < RARRAY_LEN(threads); i++) identity_of(RARRAY_AREF(threads, i));
    RB_GC_GUARD(threads);
    tag_finished_threads();
}

static size_t list_active(int64_t since, VALUE *threads, size_t room) {
    if (!take(&registry.lock)) return 0;

    size_t count = 0;
    for (thread_record *each = registry.live.first; each && count < room; each = each->next) {
        bool active = thread_state_phase(&each->state) == PHASE_WAITING ||
                      thread_state_since(&each->state) >= since;
        if (active && each->ractor == RACTOR_MAIN) threads[count++] = each->thread;
    }
    give(&registry.lock);
    return count;
}

void identity_refresh_active(int64_t since) {
    VALUE scratch;
    size_t room = registry.live.count;
    VALUE *threads = RB_ALLOCV_N(VALUE, scratch, room);
    size_t count = list_active(since, threads, room);
    for (size_t i = 0; i < count; i++) identity_of(threads[i]);
    RB_ALLOCV_END(scratch);
    tag_finished_threads();
}

void identity_thread_ending(void) {
    tag(rb_thread_current());
    tag_finished_threads();
}

static VALUE thread_method(const char *name) {
    VALUE method = rb_funcall(rb_cThread, rb_intern("instance_method"), 1, ID2SYM(rb_intern(name)));
    rb_gc_register_mark_object(method);
    return method;
}

void identity_init(void) {
    tag_id = rb_intern("__gvl_coz_id__"); /* no @, so Ruby code never sees it */
    bind_call_id = rb_intern("bind_call");
    list_id = rb_intern("list");
    name_method = thread_method("name");
    status_method = thread_method("status");
    priority_method = thread_method("priority");
}
