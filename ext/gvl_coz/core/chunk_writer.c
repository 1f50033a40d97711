#include "core/chunk_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/name_table.h"

#define POLL (20 * MILLISECOND)

/* A killed process loses no more than this many polls' worth of events. */
#define POLLS_PER_FLUSH 10

typedef struct queued_chunk {
    struct queued_chunk *_Atomic next;
    int kind;
    size_t size;
    uint8_t bytes[];
} queued_chunk;

struct chunk_writer {
    event_buffer *buffer;
    uint64_t stream;
    private_file *file;
    atomic_int owners, error, queued;
    atomic_bool done, abandoned;
    _Atomic uint64_t written, end_sequence;
    queued_chunk *head, *tail; /* the head has been written already */
    queued_chunk *_Atomic last;
};

uint32_t chunk_checksum(const uint8_t *bytes, size_t size) { return fnv1a(0, bytes, size); }

static bool goes_on(const chunk_writer *writer) { return !writer->error && !writer->abandoned; }

static void write_all(chunk_writer *writer, struct iovec parts[2]) {
    while (goes_on(writer) && parts[0].iov_len + parts[1].iov_len) {
        ssize_t count = private_file_append(writer->file, parts, 2);
        if (count <= 0) writer->error = count ? errno : ENOSPC;
        for (int i = 0; i < 2 && count > 0; i++) {
            size_t done = (size_t)count < parts[i].iov_len ? (size_t)count : parts[i].iov_len;
            parts[i] = (struct iovec){(uint8_t *)parts[i].iov_base + done, parts[i].iov_len - done};
            writer->written += done;
            count -= (ssize_t)done;
        }
    }
}

static void write_chunk(chunk_writer *writer, int kind, const uint8_t *bytes, size_t size) {
    uint8_t header[CHUNK_HEADER_BYTES] = RECORDING_FORMAT;
    header[18] = RECORDING_VERSION;
    header[19] = (uint8_t)kind;
    put_little_endian(header + 20, writer->stream, 8);
    put_little_endian(header + 28, size, 4);
    put_little_endian(header + 32, chunk_checksum(bytes, size), 4);
    write_all(writer, (struct iovec[]){{header, sizeof header}, {(void *)bytes, size}});
}

static void write_queued(chunk_writer *writer) {
    for (queued_chunk *next; (next = writer->head->next); writer->queued--) {
        free(writer->head);
        writer->head = next;
        write_chunk(writer, next->kind, next->bytes, next->size);
    }
}

static void write_events(chunk_writer *writer) {
    const event_block *block;
    while (goes_on(writer) && (block = event_buffer_unwritten(writer->buffer)) &&
           block->sequence < writer->end_sequence) {
        write_chunk(writer, CHUNK_EVENTS, block->bytes, block->used);
        event_buffer_written(writer->buffer);
        write_queued(writer);
    }
}

static void release(chunk_writer *writer) {
    if (--writer->owners) return;

    for (queued_chunk *next; writer->head; writer->head = next) {
        next = writer->head->next;
        free(writer->head);
    }
    if (writer->file) private_file_release(writer->file);
    free(writer->last);
    free(writer);
}

static void end(chunk_writer *writer) {
    event_buffer_detach(writer->buffer);
    event_buffer_release(writer->buffer);
    writer->done = true;
    release(writer);
}

static void run(private_file *file, void *data) {
    chunk_writer *writer = data;
    for (unsigned polls = 1; goes_on(writer); polls++) {
        const queued_chunk *last = writer->last;
        if (polls % POLLS_PER_FLUSH == 0) event_buffer_seal(writer->buffer);
        write_queued(writer);
        write_events(writer);
        if (last) {
            write_chunk(writer, last->kind, last->bytes, last->size);
            break;
        }
        private_file_pause(file, POLL);
    }
    if (private_file_close(file) != 0 && !writer->error) writer->error = errno;
    end(writer);
}

static queued_chunk *copy(chunk_writer *writer, const chunk *original) {
    queued_chunk *queued = malloc(sizeof *queued + original->size);
    if (!queued) {
        writer->error = ENOMEM;
        return NULL;
    }
    *queued = (queued_chunk){NULL, original->kind, original->size};
    memcpy(queued->bytes, original->bytes, original->size);
    return queued;
}

void chunk_writer_add(chunk_writer *writer, const chunk *more) {
    queued_chunk *queued = goes_on(writer) ? copy(writer, more) : NULL;
    if (!queued) return;

    writer->queued++;
    writer->tail->next = queued;
    writer->tail = queued;
}

static int launch(chunk_writer *writer, private_file *file, const chunk *first) {
    writer->head = writer->tail = copy(writer, &(chunk){0, "", 0});
    chunk_writer_add(writer, first);
    if (writer->error) return writer->error;
    if (private_file_inherited(file)) return EBADF;

    private_file_retain(writer->file = file);
    return private_file_submit(file, run, writer) ? 0 : EBUSY;
}

chunk_writer *chunk_writer_start(event_buffer *buffer, int64_t from, private_file *file,
                                 uint64_t stream, const chunk *first) {
    chunk_writer *writer = malloc(sizeof *writer);
    if (!writer) return NULL;
    if (!event_buffer_attach(buffer, from)) {
        free(writer);
        errno = EBUSY;
        return NULL;
    }
    *writer =
        (chunk_writer){.buffer = buffer, .stream = stream, .owners = 2, .end_sequence = UINT64_MAX};
    event_buffer_retain(buffer);
    int error = launch(writer, file, first);
    if (!error) return writer;

    writer->owners = 1;
    end(writer);
    errno = error;
    return NULL;
}

void chunk_writer_finish(chunk_writer *writer, const chunk *last) {
    if (writer->last || writer->done) return;

    writer->end_sequence = event_buffer_seal(writer->buffer);
    writer->last = copy(writer, last);
    private_file_interrupt(writer->file);
}

writer_status chunk_writer_status(chunk_writer *writer) {
    bool done = writer->done;
    return (writer_status){done, writer->queued > 0, writer->error, writer->written};
}

void chunk_writer_abandon(chunk_writer *writer) {
    writer->abandoned = true;
    release(writer);
}

void chunk_writer_after_fork(chunk_writer *writer) { private_file_close(writer->file); }
