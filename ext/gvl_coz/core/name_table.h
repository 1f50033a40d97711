/* Numbers the names that a program gives its points, labels and regions, in bounded memory. */
#ifndef GVL_COZ_NAME_TABLE_H
#define GVL_COZ_NAME_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NAME_MAX_BYTES 200
#define NAME_TABLE_CAPACITY 512
#define NAME_TABLE_SLOTS (2 * NAME_TABLE_CAPACITY)
#define NO_NAME (-1)

typedef struct {
    size_t length;
    char bytes[NAME_MAX_BYTES];
} short_name;

typedef struct {
    int count;
    bool overflowed;
    uint16_t slots[NAME_TABLE_SLOTS]; /* a number plus one, or zero where empty */
    int scopes[NAME_TABLE_CAPACITY];
    short_name names[NAME_TABLE_CAPACITY];
} name_table;

/* Copies UTF-8 text, cutting what does not fit between two characters. */
void short_name_set(short_name *name, const char *bytes, size_t length);

/* Async-signal-safe, unlike snprintf. */
void short_name_set_numbered(short_name *name, const char *prefix, uint64_t number);

uint32_t fnv1a(uint32_t seed, const void *bytes, size_t size);

void name_table_clear(name_table *table);

/* NO_NAME if it has no number yet. */
int name_table_find(const name_table *table, int scope, const short_name *name);

/* Equal names in different scopes get different numbers. NO_NAME once the table is full. */
int name_table_number(name_table *table, int scope, const short_name *name);

#endif
