/* The text of a frame as Ruby values. Each is nil where the frame has none. */
#ifndef GVL_COZ_FRAME_VALUES_H
#define GVL_COZ_FRAME_VALUES_H

#include <ruby.h>
#include <ruby/encoding.h>

#include "core/frame_table.h"

/* Such as "Post#render". */
static inline VALUE frame_name(const frame_info *frame) {
    if (!frame->method.length) return Qnil;

    VALUE name = rb_str_new(frame->owner.bytes, frame->owner.length);
    rb_str_cat(name, frame->method.bytes, frame->method.length);

    /* Ruby gives this encoding to every name that fits it. */
    bool is_plain = frame->method.encoding == rb_usascii_encindex() && frame->owner.length;
    return rb_enc_associate_index(name, is_plain ? frame->owner.encoding : frame->method.encoding);
}

/* Shared, since a file has many frames. */
static inline VALUE frame_path(const frame_info *frame) {
    const frame_text *path = &frame->path;
    if (!path->bytes) return Qnil;

    return rb_enc_interned_str(path->bytes, path->length, rb_enc_from_index(path->encoding));
}

#endif
