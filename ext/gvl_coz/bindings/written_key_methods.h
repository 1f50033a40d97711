#ifndef GVL_COZ_WRITTEN_KEY_METHODS_H
#define GVL_COZ_WRITTEN_KEY_METHODS_H

#include <ruby.h>

void define_written_key_methods(VALUE native);

#endif
