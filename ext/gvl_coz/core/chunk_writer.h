/*
 * Writes a recording, as one long job on the file's thread, so a slow or full disk holds up nothing
 * else. Each chunk is one write, so that processes can share a file. See docs/formats.md.
 *
 * One other thread at a time calls these, and never from a hook.
 */
#ifndef GVL_COZ_CHUNK_WRITER_H
#define GVL_COZ_CHUNK_WRITER_H

#include "core/event_buffer.h"
#include "core/private_file.h"

#define RECORDING_FORMAT "gvl_coz.recording"
#define RECORDING_VERSION 2
#define CHUNK_HEADER_BYTES 36

enum { CHUNK_EVENTS = 'E', CHUNK_NOTE = 'N', CHUNK_CALLS = 'C' };

typedef struct {
    int kind;
    const void *bytes;
    size_t size;
} chunk;

typedef struct chunk_writer chunk_writer;

typedef struct {
    bool done, behind; /* behind: chunks that were added are still to be written */
    int error;
    uint64_t written;
} writer_status;

uint32_t chunk_checksum(const uint8_t *bytes, size_t size);

/* Writes `first`, then the events from that time on, and closes the file. NULL, with errno. */
chunk_writer *chunk_writer_start(event_buffer *buffer, int64_t from, private_file *file,
                                 uint64_t stream, const chunk *first);

void chunk_writer_add(chunk_writer *writer, const chunk *more);

/* Has it write the events up to now, then `last`, and end. */
void chunk_writer_finish(chunk_writer *writer, const chunk *last);

writer_status chunk_writer_status(chunk_writer *writer);

/* Lets go of it without waiting. If it has not ended yet, it does after the write in progress. */
void chunk_writer_abandon(chunk_writer *writer);

void chunk_writer_after_fork(chunk_writer *writer);

#endif
