#include <string.h>

#include "check.h"
#include "core/frame_table.h"

static frame_text text(const char *bytes) {
    return (frame_text){bytes, (uint32_t)strlen(bytes), 1};
}

static bool reads(frame_text found, const char *wanted) {
    return found.length == strlen(wanted) && memcmp(found.bytes, wanted, found.length) == 0;
}

static uint32_t add(frame_table *table, const char *owner, const char *method, const char *path,
                    int line) {
    frame_info frame = {FRAME_OF_RUBY, line, text(owner), text(method), text(path), 0, 0};
    return frame_table_number(table, &frame);
}

static void test_only_frames_that_are_called_the_same_are_one(frame_table *table) {
    char path[] = "app/models/post.rb";
    CHECK_EQUAL(add(table, "Post#", "title", path, 3), 0);
    memset(path, 'x', sizeof path - 1);
    CHECK(reads(table->frames[0].path, "app/models/post.rb"));

    CHECK_EQUAL(add(table, "Post#", "title", "app/models/post.rb", 3), 0);
    CHECK_EQUAL(add(table, "Post.", "title", "app/models/post.rb", 3), 1);
    CHECK_EQUAL(add(table, "Post#", "title=", "app/models/post.rb", 3), 2);
    CHECK_EQUAL(add(table, "Post#", "title", "app/models/post.ru", 3), 3);
    CHECK_EQUAL(add(table, "Post#", "title", "app/models/post.rb", 4), 4);
}

static void test_a_c_method_is_the_same_before_and_after_it_is_named(frame_table *table) {
    frame_info method = {.kind = FRAME_OF_C_METHOD, .owner = text("IO#"), .code = 7, .unnamed = 80};
    CHECK_EQUAL(frame_table_number(table, &method), 0);
    CHECK_EQUAL(add(table, "Post#", "title", "post.rb", 3), 1);

    char name[2 * C_METHOD_NAME_BYTES] = {0};
    memset(name, 'r', sizeof name - 1);
    frame_table_name_c_method(table, 0, text(name));
    CHECK(reads(table->frames[0].method, name + sizeof name - 1 - C_METHOD_NAME_BYTES));
    CHECK(reads(table->frames[1].owner, "Post#") && !table->frames[0].unnamed);

    method.unnamed = 120;
    CHECK_EQUAL(frame_table_number(table, &method), 0);
    CHECK_EQUAL(frame_table_number(table, &table->frames[0]), 0);
    method.code = 8;
    CHECK_EQUAL(frame_table_number(table, &method), 2);
}

static void test_a_table_with_no_more_places_knows_those_that_it_has(frame_table *table) {
    for (uint32_t i = 0; i < FRAME_LIMIT; i++) CHECK_EQUAL(add(table, "", "m", "f", (int)i), i);
    CHECK_EQUAL(add(table, "", "m", "f", -1), NO_FRAME);
    CHECK_EQUAL(add(table, "", "m", "f", FRAME_LIMIT - 1), FRAME_LIMIT - 1);
    CHECK_EQUAL(table->unknown, FRAME_LIMIT + 1);
}

static void test_long_text_is_cut_and_cannot_overrun_the_table(frame_table *table) {
    static char path[3 * FRAME_TEXT_BYTES];
    memset(path, 'p', sizeof path - 1);
    int line = 0;
    while (add(table, "", "", path, line) != NO_FRAME) line++;
    CHECK_EQUAL(line, FRAME_TABLE_TEXT_BYTES / FRAME_TEXT_BYTES);
}

static void with_a_new_table(void (*test)(frame_table *)) {
    frame_table *table = calloc(1, sizeof *table);
    test(table);
    free(table);
}

int main(void) {
    with_a_new_table(test_only_frames_that_are_called_the_same_are_one);
    with_a_new_table(test_a_c_method_is_the_same_before_and_after_it_is_named);
    with_a_new_table(test_a_table_with_no_more_places_knows_those_that_it_has);
    with_a_new_table(test_long_text_is_cut_and_cannot_overrun_the_table);
    return 0;
}
