#include "vm/base/frames.h"

#include <ruby/debug.h>
#include <ruby/encoding.h>
#include <sys/mman.h>

/*
 * Ruby's functions for a frame's class allocate, and the one for a C method's name can take a lock.
 * So these three things are read from the frame itself, where every Ruby from 3.3 to 4.0 has them.
 * frames_check_layout compares them with what those functions say, before any is relied on.
 */
#define TYPE_BITS (RUBY_FL_USER0 | RUBY_FL_USER1 | RUBY_FL_USER2 | RUBY_FL_USER3)
#define CALLED_ID_WORD 3

static VALUE type_of(VALUE frame) { return RBASIC(frame)->flags & TYPE_BITS; }
static VALUE class_of(VALUE method) { return RBASIC(method)->klass; }

static ID called_id_of(VALUE method) {
    ID id;
    memcpy(&id, (const char *)RBASIC(method) + CALLED_ID_WORD * sizeof(VALUE), sizeof id);
    return id;
}

/* While the gem loads, these include a C method, a Ruby method and the body of a module. */
#define FRAMES_CHECKED 8

static bool understood;
static VALUE method_type, code_type;

void frames_check_layout(VALUE owner) {
    VALUE frames[FRAMES_CHECKED];
    int depth = rb_profile_frames(0, FRAMES_CHECKED, frames, NULL);
    if (understood || depth == 0) return;

    method_type = code_type = type_of(frames[0]);
    for (int i = 0; i < depth; i++) {
        bool has_class = !NIL_P(rb_profile_frame_classpath(frames[i]));
        if (has_class != (type_of(frames[i]) == method_type)) return;
        if (!has_class) code_type = type_of(frames[i]);
    }
    understood = code_type != method_type && class_of(frames[0]) == owner &&
                 called_id_of(frames[0]) == rb_frame_this_func();
}

bool frames_understood(void) { return understood; }

bool frames_is_frame(VALUE frame) {
    return RB_TYPE_P(frame, RUBY_T_IMEMO) &&
           (type_of(frame) == method_type || type_of(frame) == code_type);
}

/* Not calloc, which can hand back used memory and would then touch all of it. */
known_frames *frames_new(void) {
    void *known =
        mmap(NULL, sizeof(known_frames), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return known == MAP_FAILED ? NULL : known;
}

void frames_free(known_frames *known) {
    if (known) munmap(known, sizeof *known);
}

static frame_text text_of(VALUE string) {
    if (!RB_TYPE_P(string, T_STRING)) return (frame_text){0};

    long length = RSTRING_LEN(string) < FRAME_TEXT_BYTES ? RSTRING_LEN(string) : FRAME_TEXT_BYTES;
    return (frame_text){RSTRING_PTR(string), (uint32_t)length, RB_ENCODING_GET_INLINED(string)};
}

static void append(class_name *name, const char *bytes, size_t length) {
    size_t room = sizeof name->bytes - name->length;
    if (length > room) length = room;
    memcpy(name->bytes + name->length, bytes, length);
    name->length += (uint32_t)length;
}

static bool is_module(VALUE object) {
    return RB_TYPE_P(object, T_CLASS) || RB_TYPE_P(object, T_MODULE);
}

/* A class inside one without a name is called "#<Module:0x00007f>::Row". This drops the address. */
static void append_class_path(class_name *name, frame_text path) {
    const char *end =
        path.length && path.bytes[0] == '#' ? memchr(path.bytes, '>', path.length) : 0;
    uint32_t rest = end ? (uint32_t)(end - path.bytes) : 0;
    uint32_t kept = rest;
    while (kept && path.bytes[kept] != ':') kept--;
    append(name, path.bytes, kept ? kept : rest);
    append(name, path.bytes + rest, path.length - rest);
    name->encoding = path.encoding;
}

/* Whatever has no name is called after its class, as in "#<Array>", so that all such are one. */
static void append_name_of(class_name *name, VALUE object) {
    int unnamed = 0;
    for (; object; object = rb_obj_class(object), unnamed++) {
        frame_text path = text_of(is_module(object) ? rb_class_path_cached(object) : Qnil);
        if (path.bytes) {
            append_class_path(name, path);
            break;
        }
        append(name, "#<", 2);
    }
    while (unnamed--) append(name, ">", 1);
}

static frame_text owner_of(VALUE method, class_name *name) {
    VALUE owner = class_of(method);
    while (RB_TYPE_P(owner, T_ICLASS)) owner = RBASIC(owner)->klass;
    if (!is_module(owner)) return (frame_text){0};

    bool singleton = RB_TYPE_P(owner, T_CLASS) && RB_FL_TEST_RAW(owner, RUBY_FL_SINGLETON);
    name->length = 0;
    append_name_of(name, singleton ? rb_class_attached_object(owner) : owner);
    append(name, singleton ? "." : "#", 1);
    return (frame_text){name->bytes, name->length, name->encoding};
}

static frame_info describe(VALUE frame, class_name *scratch) {
    bool is_method = understood && type_of(frame) == method_type;
    frame_info info = {.owner = is_method ? owner_of(frame, scratch) : (frame_text){0}};
    VALUE first_line = rb_profile_frame_first_lineno(frame);
    if (!RB_FIXNUM_P(first_line)) {
        info.kind = FRAME_OF_C_METHOD;
        info.code = is_method ? called_id_of(frame) : 0;
        info.unnamed = is_method ? frame : 0;
        return info;
    }
    VALUE path = rb_profile_frame_absolute_path(frame);
    info.path = text_of(NIL_P(path) ? rb_profile_frame_path(frame) : path);
    info.method = text_of(rb_profile_frame_method_name(frame));
    info.first_line = (int)RB_FIX2LONG(first_line);
    return info;
}

static void forget_all(known_frames *known) {
    if (known->remembered_count) memset(known->remembered, 0, sizeof known->remembered);
    known->remembered_count = 0;
}

uint32_t frames_look_up(known_frames *known, VALUE frame) {
    frame_info info = describe(frame, &known->scratch);
    uint32_t number = frame_table_number(&known->table, &info);
    if (known->remembered_count == REMEMBERED_FRAME_PLACES / 2) forget_all(known);
    *frames_place_of(known, frame) = (remembered_frame){frame, number};
    known->remembered_count++;
    return number;
}

void frames_name_c_methods(known_frames *known) {
    for (; known->named < known->table.count; known->named++) {
        VALUE method = known->table.frames[known->named].unnamed;
        if (!method) continue;

        frame_text name = text_of(rb_profile_frame_method_name(method));
        frame_table_name_c_method(&known->table, known->named, name);
    }
}

void frames_forget_addresses(known_frames *known) {
    frames_name_c_methods(known);
    forget_all(known);
}
