/*
 * Numbers the frames of stacks by what they are called, with copies of their text in fixed memory.
 * A program that defines the same method again and again therefore takes one place.
 *
 * One writer at a time, which may be a signal handler. A frame never moves once it is added.
 */
#ifndef GVL_COZ_FRAME_TABLE_H
#define GVL_COZ_FRAME_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAME_LIMIT (1U << 15)
#define NO_FRAME UINT32_MAX

/* 256 bytes for each frame. A gem's path and a method's name take about 150. */
#define FRAME_TABLE_TEXT_BYTES (8U << 20)

/* Longer text is cut. A template's method is named after its path, so this must fit a path. */
#define FRAME_TEXT_BYTES 1024

/* The room kept for a C method's name, which comes later. */
#define C_METHOD_NAME_BYTES 96

typedef struct {
    const char *bytes; /* NULL if there is none */
    uint32_t length;
    int encoding;
} frame_text;

typedef enum { FRAME_OF_RUBY, FRAME_OF_C_METHOD, FRAME_OF_C_FUNCTION } frame_kind;

typedef struct {
    frame_kind kind;
    int first_line;
    frame_text owner; /* such as "Post#" or "Post." */
    frame_text method, path;
    uintptr_t code;    /* a C function's address, or the ID by which a C method was called */
    uintptr_t unnamed; /* a C method's VALUE, until it is named. Not compared */
} frame_info;

typedef struct {
    uint32_t count, text_used;
    uint32_t unknown; /* how many frames it was asked for and did not have */
    uint16_t slots[2 * FRAME_LIMIT];
    uint64_t hashes[FRAME_LIMIT];
    frame_info frames[FRAME_LIMIT];
    char text[FRAME_TABLE_TEXT_BYTES];
} frame_table;

/* NO_FRAME if the frame is new and the table is full. */
uint32_t frame_table_number(frame_table *table, const frame_info *frame);

void frame_table_name_c_method(frame_table *table, uint32_t number, frame_text name);

#endif
