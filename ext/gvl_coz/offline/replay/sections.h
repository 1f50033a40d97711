/*
 * Works out when each resource was held, and by how many at once.
 *
 * Taking or leaving one is invisible unless somebody waits. But only the waits made while holding
 * it matter much, since the GVL lets just one thread run anyway. A stack shows whether a wait is
 * inside a `synchronize` block. For other resources, the waits that were seen next to a contended
 * taking or leaving vouch for all waits with the same stack.
 */
#ifndef GVL_COZ_SECTIONS_H
#define GVL_COZ_SECTIONS_H

#include "offline/replay/builder.h"

void find_sections(builder *build);

/* The resources that a thread holds during a span off the GVL, given those that it held before. */
uint32_t held_during(const builder *build, uint32_t number, uint32_t held);

#endif
