/* What holds for the timeline of any bytes at all. */
#ifndef GVL_COZ_TEST_TIMELINE_CHECKS_H
#define GVL_COZ_TEST_TIMELINE_CHECKS_H

#include "check.h"
#include "offline/timeline_blame.h"

static inline void check_consistent(const timeline *line) {
    int64_t held_until = 0;
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        CHECK(line->start <= part->start && part->start <= part->end && part->end <= line->end);
        CHECK(part->next == NONE || line->spans.items[part->next].start >= part->end);
        CHECK(part->waker == NONE || part->waker < line->spans.count);
        CHECK(part->unit == NONE || part->unit < line->units.count);
        if (!span_holds(part)) continue;
        CHECK(part->start >= held_until);
        held_until = part->end;
    }
}

static inline int64_t total_blame(const timeline *line) {
    static const short_name label = {5, "label"};
    short_name *unnamed = calloc(line->threads.count + 1, sizeof *unnamed);
    recorded_blame *blame = calloc(1, sizeof *blame);
    size_t count = 0;
    CHECK(timeline_blame(line, &(account_names){&label, unnamed, 1}, blame));
    ledger_cell *cells = ledger_cells(&blame->book, &count);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total = (int64_t)((uint64_t)total + (uint64_t)cells[i].waited);
    free(cells);
    free(blame);
    free(unnamed);
    return total;
}

#endif
