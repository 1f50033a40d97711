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

static uint32_t hash(int scope, const short_name *name) {
    uint32_t value = FNV_OFFSET + (uint32_t)scope;
    for (size_t i = 0; i < name->length; i++) {
        value = (value ^ (unsigned char)name->bytes[i]) * FNV_PRIME;
    }
    return value;
}

int name_table_number(name_table *table, int scope, const short_name *name) {
    uint32_t slot = hash(scope, name) % NAME_TABLE_SLOTS;
    for (; table->slots[slot]; slot = (slot + 1) % NAME_TABLE_SLOTS) {
        int number = table->slots[slot] - 1;
        const short_name *known = &table->names[number];
        if (table->scopes[number] == scope && known->length == name->length &&
            memcmp(known->bytes, name->bytes, name->length) == 0) {
            return number;
        }
    }
    if (table->count == NAME_TABLE_CAPACITY) {
        table->overflowed = true;
        return NO_NAME;
    }
    table->scopes[table->count] = scope;
    table->names[table->count] = *name;
    table->slots[slot] = (uint16_t)++table->count;
    return table->count - 1;
}
