#include <stdlib.h>
#include <sys/resource.h>

#include "check.h"
#include "support/spill.h"

#define ITEMS 300000U

/* Returns how many items did not come back. */
static uint32_t lost_when_spilling_into(const char *folder, uint32_t until) {
    ARRAY_OF(uint64_t) numbers = {0};
    spill_begin(folder, 0);
    for (uint32_t i = 0; i < ITEMS; i++) {
        if (i == until) spill_end();
        if (!SPILL_APPEND(numbers, 3ULL * i)) abort();
        spill_pass(i);
    }
    spill_end();
    uint32_t lost = 0;
    for (uint32_t i = 0; i < ITEMS; i++) {
        lost += numbers.items[i] != 3ULL * i;
        spill_pass(i);
    }
    spill_free(numbers.items);
    return lost;
}

static void test_items_survive_with_or_without_a_disk(void) {
    CHECK_EQUAL(lost_when_spilling_into(".", NONE), 0);
    CHECK_EQUAL(lost_when_spilling_into(".", ITEMS / 4), 0);
    CHECK_EQUAL(lost_when_spilling_into("no such folder", NONE), 0);

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max});
    CHECK_EQUAL(lost_when_spilling_into(".", NONE), 0);
    setrlimit(RLIMIT_FSIZE, &before);
}

static void test_a_map_stays_small_while_its_keys_come_and_go(void) {
    const uint32_t live = 50;
    number_map map = {0};
    for (uint32_t key = 0; key < 20000; key++) {
        if (!number_map_put(&map, (uint64_t)key * key, key)) abort();
        if (key < live) continue;

        uint64_t gone = (uint64_t)(key - live) * (key - live);
        number_map_remove(&map, gone);
        number_map_remove(&map, gone);
        CHECK_EQUAL(number_map_get(&map, gone), NONE);
        for (uint32_t kept = key - live + 1; kept <= key; kept++) {
            CHECK_EQUAL(number_map_get(&map, (uint64_t)kept * kept), kept);
        }
    }
    CHECK_EQUAL(map.count, live);
    CHECK_EQUAL(map.capacity, 128);
    number_map_free(&map);
}

int main(void) {
    test_items_survive_with_or_without_a_disk();
    test_a_map_stays_small_while_its_keys_come_and_go();
    return 0;
}
