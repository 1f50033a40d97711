/* The text that is read or written for every request, where Ruby would make a dozen objects. */
#include <math.h>

#include "bindings/bindings.h"

#define SECONDS_DIGITS 10
#define MOST_FRACTION_DIGITS 9
#define MOST_TENTHS 1e18
#define LONGEST_FIGURE 20
#define MOST_FIGURES 2
#define LONGEST_TEMPLATE 80

/* Returns the end of what it wrote, which is at most LONGEST_FIGURE bytes. */
static char *write_milliseconds(char *out, double time) {
    double tenths = (fabs(time) * 1e4) + 0.5;
    uint64_t rounded = (uint64_t)(tenths < MOST_TENTHS ? tenths : MOST_TENTHS);
    char digits[LONGEST_FIGURE];
    int count = 0;
    for (; rounded || count < 2; rounded /= 10) digits[count++] = (char)('0' + (rounded % 10));
    while (count > 1) *out++ = digits[--count];
    *out++ = '.';
    *out++ = digits[0];
    return out;
}

/* A short template, with each % replaced by the next of these seconds, as milliseconds to a tenth.
 */
static VALUE native_in_milliseconds(int count, VALUE *arguments, VALUE self) {
    rb_check_arity(count, 1, 1 + MOST_FIGURES);
    double times[MOST_FIGURES];
    for (int i = 1; i < count; i++) times[i - 1] = NUM2DBL(arguments[i]);
    VALUE template = arguments[0];
    Check_Type(template, T_STRING);
    if (RSTRING_LEN(template) > LONGEST_TEMPLATE) rb_raise(rb_eArgError, "template too long");

    char text[LONGEST_TEMPLATE + (MOST_FIGURES * LONGEST_FIGURE)];
    char *out = text;
    const char *rest = RSTRING_PTR(template);
    const char *end = RSTRING_END(template);
    for (int i = 0; rest < end; i++) {
        const char *mark = i < count - 1 ? memchr(rest, '%', (size_t)(end - rest)) : NULL;
        size_t length = (size_t)((mark ? mark : end) - rest);
        memcpy(out, rest, length);
        out += length;
        if (!mark) break;

        out = write_milliseconds(out, times[i]);
        rest = mark + 1;
    }
    return rb_utf8_str_new(text, out - text);
}

typedef struct {
    const char *at, *end;
    int64_t value, scale; /* of the digits read so far; the scale is 10 to their count */
} scanner;

static bool skip(scanner *text, const char *word) {
    long length = (long)strlen(word);
    bool found = text->end - text->at >= length && memcmp(text->at, word, (size_t)length) == 0;
    if (found) text->at += length;
    return found;
}

static int read_digits(scanner *text, int most) {
    int count = 0;
    for (; count < most && text->at < text->end && rb_isdigit(*text->at); count++) {
        text->value = (text->value * 10) + (*text->at++ - '0');
        text->scale *= 10;
    }
    return count;
}

/*
 * A proxy's stamp as seconds since 1970: an Integer if it has no fraction, and nil if it is no
 * stamp. In seconds, milliseconds, microseconds or nanoseconds, the first ten digits are the
 * seconds.
 */
static VALUE native_read_stamp(VALUE self, VALUE header) {
    Check_Type(header, T_STRING);
    scanner text = {RSTRING_PTR(header), RSTRING_END(header), 0, 1};
    while (text.at < text.end && rb_isspace(*text.at)) text.at++;
    skip(&text, "t=");
    if (read_digits(&text, SECONDS_DIGITS) < SECONDS_DIGITS) return Qnil;

    int64_t whole = text.value;
    text.value = 0;
    text.scale = 1;
    int places = read_digits(&text, MOST_FRACTION_DIGITS);
    if (skip(&text, ".")) places += read_digits(&text, MOST_FRACTION_DIGITS - places);
    return places ? DBL2NUM((double)whole + ((double)text.value / (double)text.scale))
                  : LL2NUM(whole);
}

void define_text_methods(VALUE native) {
    rb_define_singleton_method(native, "in_milliseconds", native_in_milliseconds, -1);
    rb_define_singleton_method(native, "read_stamp", native_read_stamp, 1);
}
