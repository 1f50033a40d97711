/*
 * Turns the frames that rb_profile_frames gives into numbers, and keeps none of them alive.
 *
 * A frame holds its code and its class, and a singleton class holds its object. So a frame's names
 * are copied when it is first seen, and its address is remembered only until the next GC. Nothing
 * here allocates from Ruby or runs Ruby code. All calls are on the GVL's holder, or in the GC.
 */
#ifndef GVL_COZ_FRAMES_H
#define GVL_COZ_FRAMES_H

#include <ruby.h>

#include "core/frame_table.h"

/* Half of the places are used, which is several times the methods that Rails is found in. */
#define REMEMBERED_FRAME_BITS 14
#define REMEMBERED_FRAME_PLACES (1U << REMEMBERED_FRAME_BITS)

typedef struct {
    VALUE frame;
    uint32_t number;
} remembered_frame;

typedef struct {
    char bytes[FRAME_TEXT_BYTES];
    uint32_t length;
    int encoding;
} class_name;

typedef struct {
    class_name scratch; /* here, since a signal's stack is small */
    uint32_t remembered_count;
    uint32_t named; /* no frame before this one lacks its name */
    remembered_frame remembered[REMEMBERED_FRAME_PLACES];
    frame_table table;
} known_frames;

/* Once, from a C method of `owner`. */
void frames_check_layout(VALUE owner);

/* False on a Ruby whose frames we cannot read in full. They then lack classes and C methods. */
bool frames_understood(void);

/* Whether this, from a stack that may have been inconsistent, can be a frame. It may fault. */
bool frames_is_frame(VALUE frame);

/* NULL if out of memory. Only the pages that come to be used take memory. */
known_frames *frames_new(void);
void frames_free(known_frames *known);

/* The frame's own place, or the empty one that it would take. */
static inline remembered_frame *frames_place_of(known_frames *known, VALUE frame) {
    uint64_t place = (frame * 0x9E3779B97F4A7C15ULL) >> (64 - REMEMBERED_FRAME_BITS);
    while (known->remembered[place].frame != frame && known->remembered[place].frame) {
        place = (place + 1) % REMEMBERED_FRAME_PLACES;
    }
    return &known->remembered[place];
}

uint32_t frames_look_up(known_frames *known, VALUE frame);

/* Any context, for a frame that is on the stack. NO_FRAME if it is new and the table is full. */
static inline uint32_t frames_number(known_frames *known, VALUE frame) {
    const remembered_frame *place = frames_place_of(known, frame);
    return place->frame == frame ? place->number : frames_look_up(known, frame);
}

/* Before the table is read. Not in the hook or a signal handler: it can take the VM's lock. */
void frames_name_c_methods(known_frames *known);

/*
 * From the mark function of an object without write barriers. The GC calls that at the end of every
 * marking, so after the last frame was seen and before any is freed or moved.
 */
void frames_forget_addresses(known_frames *known);

#endif
