#include "core/events.h"

void put_little_endian(uint8_t *bytes, uint64_t value, int size) {
    for (int i = 0; i < size; i++) bytes[i] = (uint8_t)(value >> (8 * i));
}

static uint64_t get_word(const uint8_t *bytes) {
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

void events_put_header(uint8_t *bytes, const block_header *header) {
    put_little_endian(bytes, header->sequence, 8);
    put_little_endian(bytes + 8, header->dropped, 8);
    put_little_endian(bytes + 16, (uint64_t)header->time, 8);
}

static inline uint8_t *put_varint(uint8_t *bytes, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *bytes++ = (uint8_t)(value | 0x80);
    *bytes++ = (uint8_t)value;
    return bytes;
}

uint8_t *events_put(uint8_t *bytes, const recorded_event *event, int64_t previous_time) {
    int count = EVENT_FIELDS;
    while (count && !event->fields[count - 1]) count--;

    /* The sign goes in the lowest bit: threads can log slightly out of order. */
    int64_t step = event->time - previous_time;
    uint8_t *end = put_varint(bytes + 2, step < 0 ? ~((uint64_t)step << 1) : (uint64_t)step << 1);
    end = put_varint(end, event->thread);
    for (int i = 0; i < count; i++) end = put_varint(end, event->fields[i]);
    bytes[0] = (uint8_t)event->type;
    bytes[1] = (uint8_t)(end - bytes - 2);
    return end;
}

bool events_open(event_reader *reader, const uint8_t *block, size_t size, block_header *header) {
    if (size < BLOCK_HEADER_BYTES) return false;

    *header = (block_header){get_word(block), get_word(block + 8), (int64_t)get_word(block + 16)};
    *reader = (event_reader){block + BLOCK_HEADER_BYTES, block + size, header->time};
    return true;
}

static inline uint64_t get_varint(const uint8_t **at, const uint8_t *end) {
    uint64_t value = 0;
    for (int shift = 0; *at < end && shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) break;
    }
    return value;
}

bool events_next(event_reader *reader, recorded_event *event) {
    if (reader->end - reader->at < 2 || reader->end - reader->at - 2 < reader->at[1]) return false;

    const uint8_t *at = reader->at + 2;
    const uint8_t *end = at + reader->at[1];
    uint64_t step = get_varint(&at, end);
    reader->time = (int64_t)((uint64_t)reader->time + (step & 1 ? ~(step >> 1) : step >> 1));
    event->type = reader->at[0];
    event->time = reader->time;
    event->thread = get_varint(&at, end);
    for (int i = 0; i < EVENT_FIELDS; i++) event->fields[i] = get_varint(&at, end);
    reader->at = end;
    return true;
}
