#include "core/frame_table.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    return hash ^ (hash >> 29);
}

static frame_text cut(frame_text text, uint32_t most) {
    if (text.length > most) text.length = most;
    return text;
}

/* A word at a time, since every frame in use is looked up again after each GC. */
static uint64_t mix_text(uint64_t hash, frame_text text) {
    uint64_t word = 0;
    uint32_t done = 0;
    for (; text.length - done >= sizeof word; done += sizeof word) {
        memcpy(&word, text.bytes + done, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; done < text.length; done++) word = word << 8 | (uint8_t)text.bytes[done];
    return mix(mix(hash, word), text.length);
}

/* Equal hashes are taken for equal frames. One full table in 30 billion has a clash. */
static uint64_t hash_of(const frame_info *frame) {
    uint64_t hash = mix(mix(mix(1, frame->kind), (uint32_t)frame->first_line), frame->code);
    hash = mix_text(mix_text(hash, frame->owner), frame->path);
    return frame->kind == FRAME_OF_RUBY ? mix_text(hash, frame->method) : hash;
}

static frame_text copy(frame_table *table, frame_text text, uint32_t room) {
    char *place = table->text + table->text_used;
    table->text_used += room;
    if (text.bytes) text.bytes = memcpy(place, text.bytes, text.length);
    return text;
}

static bool add(frame_table *table, frame_info frame) {
    uint32_t for_method = frame.method.length;
    if (frame.kind == FRAME_OF_C_METHOD) {
        for_method = C_METHOD_NAME_BYTES;
        frame.method = frame.method.bytes ? cut(frame.method, for_method) : (frame_text){"", 0, 0};
    }
    uint32_t needed = frame.owner.length + for_method + frame.path.length;
    if (table->count == FRAME_LIMIT || needed > FRAME_TABLE_TEXT_BYTES - table->text_used) {
        return false;
    }
    frame.owner = copy(table, frame.owner, frame.owner.length);
    frame.method = copy(table, frame.method, for_method);
    frame.path = copy(table, frame.path, frame.path.length);
    table->frames[table->count++] = frame;
    return true;
}

uint32_t frame_table_number(frame_table *table, const frame_info *frame) {
    frame_info wanted = *frame;
    wanted.owner = cut(wanted.owner, FRAME_TEXT_BYTES);
    wanted.method = cut(wanted.method, FRAME_TEXT_BYTES);
    wanted.path = cut(wanted.path, FRAME_TEXT_BYTES);

    uint64_t hash = hash_of(&wanted);
    uint32_t slot = (uint32_t)(hash >> 32) % (2 * FRAME_LIMIT);
    for (; table->slots[slot]; slot = (slot + 1) % (2 * FRAME_LIMIT)) {
        uint32_t number = table->slots[slot] - 1U;
        if (table->hashes[number] == hash) return number;
    }
    table->unknown++;
    if (!add(table, wanted)) return NO_FRAME;

    table->hashes[table->count - 1] = hash;
    table->slots[slot] = (uint16_t)table->count;
    return table->count - 1;
}

void frame_table_name_c_method(frame_table *table, uint32_t number, frame_text name) {
    frame_info *frame = &table->frames[number];
    char *room = table->text + (frame->method.bytes - table->text);
    frame->method = cut(name, C_METHOD_NAME_BYTES);
    frame->method.bytes = name.bytes ? memcpy(room, name.bytes, frame->method.length) : NULL;
    frame->unnamed = 0;
}
