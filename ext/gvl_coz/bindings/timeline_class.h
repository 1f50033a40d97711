#ifndef GVL_COZ_TIMELINE_CLASS_H
#define GVL_COZ_TIMELINE_CLASS_H

#include <ruby.h>

#include "offline/timeline.h"

/* Raises unless it is a Native::Timeline. */
const timeline *to_timeline(VALUE object);

/* An empty one, to be filled. */
VALUE timeline_allocate(VALUE klass, VALUE start, timeline **line);

static inline VALUE number_or_nil(uint32_t number) {
    return number == NONE ? Qnil : UINT2NUM(number);
}

#endif
