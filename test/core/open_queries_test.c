#include "core/open_queries.h"

#include "check.h"

static bool says(open_queries *open, bool outside, int name, query_part part) {
    open_query found = open_queries_release(open, outside);
    return found.name == name && found.part == part;
}

static void test_each_query_has_one_first_release(void) {
    open_queries open = {0};
    open_queries_leave(&open);
    open_queries_enter(&open, (open_query){7, QUERY_FIRST});
    CHECK(says(&open, false, 7, QUERY_NONE));

    open_queries_enter(&open, (open_query){8, QUERY_FIRST});
    CHECK(says(&open, true, 8, QUERY_FIRST) && says(&open, true, 8, QUERY_LATER));
    open_queries_leave(&open);
    CHECK(says(&open, true, 7, QUERY_FIRST) && says(&open, true, 7, QUERY_LATER));
    open_queries_leave(&open);
    CHECK(says(&open, true, 0, QUERY_NONE));
}

static void test_queries_that_are_too_deep_say_nothing(void) {
    open_queries open = {0};
    for (uint16_t name = 1; name <= 100; name++) {
        open_queries_enter(&open, (open_query){name, QUERY_FIRST});
    }
    CHECK(says(&open, true, 0, QUERY_NONE));
    for (int i = 0; i < 98; i++) open_queries_leave(&open);
    CHECK(says(&open, true, 2, QUERY_FIRST));
}

int main(void) {
    test_each_query_has_one_first_release();
    test_queries_that_are_too_deep_say_nothing();
    return 0;
}
