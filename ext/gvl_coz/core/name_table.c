#include "core/name_table.h"

#include <string.h>

#define FNV_OFFSET 2166136261U
#define FNV_PRIME 16777619U

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

void short_name_set(short_name *name, const char *bytes, size_t length) {
    if (length > NAME_MAX_BYTES) {
        length = NAME_MAX_BYTES;
        while (length > NAME_MAX_BYTES - 3 && continues_character(bytes[length])) length--;
    }
    name->length = length;
    memcpy(name->bytes, bytes, length);
}

void short_name_set_numbered(short_name *name, const char *prefix, uint64_t number) {
    char digits[20];
    int count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
    } while (number /= 10);
    short_name_set(name, prefix, strlen(prefix));
    while (count && name->length < NAME_MAX_BYTES) name->bytes[name->length++] = digits[--count];
}

uint32_t fnv1a(uint32_t seed, const void *bytes, size_t size) {
    uint32_t value = FNV_OFFSET + seed;
    for (size_t i = 0; i < size; i++) value = (value ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME;
    return value;
}

/* The name's own slot, or the empty one that it would take. */
static uint32_t slot_for(const name_table *table, int scope, const short_name *name) {
    uint32_t slot = fnv1a((uint32_t)scope, name->bytes, name->length) % NAME_TABLE_SLOTS;
    for (; table->slots[slot]; slot = (slot + 1) % NAME_TABLE_SLOTS) {
        int number = table->slots[slot] - 1;
        const short_name *known = &table->names[number];
        if (table->scopes[number] == scope && known->length == name->length &&
            memcmp(known->bytes, name->bytes, name->length) == 0) {
            break;
        }
    }
    return slot;
}

void name_table_clear(name_table *table) {
    table->count = 0;
    table->overflowed = false;
    memset(table->slots, 0, sizeof table->slots);
}

int name_table_find(const name_table *table, int scope, const short_name *name) {
    return table->slots[slot_for(table, scope, name)] - 1;
}

int name_table_number(name_table *table, int scope, const short_name *name) {
    uint32_t slot = slot_for(table, scope, name);
    if (table->slots[slot]) return table->slots[slot] - 1;
    if (table->count == NAME_TABLE_CAPACITY) {
        table->overflowed = true;
        return NO_NAME;
    }
    table->scopes[table->count] = scope;
    table->names[table->count] = *name;
    table->slots[slot] = (uint16_t)++table->count;
    return table->count - 1;
}
