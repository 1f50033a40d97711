#include "core/tally.h"

#include <string.h>

#include "check.h"

static short_name name(const char *text) {
    short_name result;
    short_name_set(&result, text, strlen(text));
    return result;
}

static void test_time_in_regions_counts_each_thread_once(tally *counts) {
    open_regions first = {0};
    open_regions second = {0};
    short_name db = name("db");
    int region = tally_enter(counts, &first, &db, 10);
    tally_enter(counts, &first, &db, 12);
    tally_enter(counts, &second, &db, 15);
    tally_leave(counts, &first, region, 16);
    CHECK(open_regions_include(&first, region));
    tally_leave(counts, &first, region, 20);
    CHECK(!open_regions_include(&first, region));
    tally_leave_all(counts, &second, 22);
    CHECK_EQUAL(counts->regions[region].time.total, 17);
}

static void test_a_window_starts_from_zero(tally *counts) {
    short_name job = name("job");
    tally_unit(counts, &job, &job, 1024);
    tally_unit(counts, &job, NULL, STRADDLED);
    CHECK_EQUAL(counts->points[0].visits, 2);
    CHECK_EQUAL(counts->points[0].latency.buckets[640], 1);
    CHECK_EQUAL(counts->points[0].latency.straddled, 1);
    CHECK_EQUAL(counts->labels[0].count, 1);

    tally_start_window(counts, 30);
    tally_unit(counts, &job, NULL, INT64_MAX);
    CHECK_EQUAL(counts->points[0].latency.buckets[640], 0);
    CHECK_EQUAL(counts->points[0].visits, 1);
    CHECK_EQUAL(counts->points[0].all_visits, 3);
}

static void test_names_past_the_limits_are_dropped(tally *counts) {
    open_regions thread = {0};
    int entered = 0;
    for (int i = 0; i < 2 * NAME_TABLE_CAPACITY; i++) {
        short_name each;
        short_name_set(&each, (const char *)&i, sizeof i);
        tally_visits(counts, &each, 1, NO_LATENCY);
        entered += tally_enter(counts, &thread, &each, 40) != NO_NAME;
    }
    CHECK_EQUAL(entered, MAX_OPEN_REGIONS);
    CHECK_EQUAL(counts->point_names.count, NAME_TABLE_CAPACITY);
    CHECK(counts->point_names.overflowed && counts->region_names.overflowed);
}

static void test_a_long_name_is_cut_between_characters(void) {
    char euros[300];
    for (size_t i = 0; i < sizeof euros; i++) euros[i] = "\xE2\x82\xAC"[i % 3];
    short_name cut;
    short_name_set(&cut, euros, sizeof euros);
    CHECK_EQUAL(cut.length, 198);
}

int main(void) {
    tally *counts = calloc(1, sizeof *counts);
    test_time_in_regions_counts_each_thread_once(counts);
    test_a_window_starts_from_zero(counts);
    test_names_past_the_limits_are_dropped(counts);
    test_a_long_name_is_cut_between_characters();
    tally_free(counts);
    return 0;
}
