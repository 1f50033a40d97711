#include "core/hook_list.h"

#include "check.h"

static hook_list list = HOOK_LIST_INITIALIZER;
static const gvl_coz_event release = {.size = sizeof release, .type = GVL_COZ_RELEASE};

static void count(const gvl_coz_event *event, void *calls) { ++*(atomic_int *)calls; }

static void test_masks_choose_the_events(void) {
    atomic_int releases = 0;
    atomic_int starts = 0;
    gvl_coz_subscription first;
    gvl_coz_subscription second;
    CHECK_EQUAL(hook_list_add(&list, GVL_COZ_RELEASE, count, &releases, &first), GVL_COZ_OK);
    CHECK_EQUAL(hook_list_add(&list, GVL_COZ_THREAD_START, count, &starts, &second), GVL_COZ_OK);
    CHECK_EQUAL(hook_list_dispatch(&list, release.type, &release), GVL_COZ_OK);
    CHECK_EQUAL(releases, 1);
    CHECK_EQUAL(starts, 0);

    CHECK_EQUAL(hook_list_remove(&list, first), GVL_COZ_OK);
    CHECK(!hook_list_wants(&list, GVL_COZ_RELEASE) && hook_list_wants(&list, GVL_COZ_THREAD_START));
    CHECK_EQUAL(hook_list_remove(&list, first), GVL_COZ_ERROR_ARGUMENT);
    CHECK_EQUAL(hook_list_remove(&list, second), GVL_COZ_OK);
}

static void test_bad_arguments_and_the_limit(void) {
    gvl_coz_subscription ids[GVL_COZ_MAX_SUBSCRIBERS + 1];
    CHECK_EQUAL(hook_list_add(&list, 0, count, NULL, ids), GVL_COZ_ERROR_ARGUMENT);
    CHECK_EQUAL(hook_list_add(&list, GVL_COZ_RELEASE, NULL, NULL, ids), GVL_COZ_ERROR_ARGUMENT);
    for (int i = 0; i <= GVL_COZ_MAX_SUBSCRIBERS; i++) {
        CHECK_EQUAL(hook_list_add(&list, GVL_COZ_RELEASE, count, NULL, &ids[i]),
                    i < GVL_COZ_MAX_SUBSCRIBERS ? GVL_COZ_OK : GVL_COZ_ERROR_FULL);
    }
    for (int i = 0; i < GVL_COZ_MAX_SUBSCRIBERS; i++) hook_list_remove(&list, ids[i]);
    CHECK_EQUAL(list.count, 0);
}

static void meddle(const gvl_coz_event *event, void *own_id) {
    gvl_coz_subscription id = *(gvl_coz_subscription *)own_id;
    CHECK_EQUAL(hook_list_remove(&list, id), GVL_COZ_ERROR_IN_CALLBACK);
    CHECK_EQUAL(hook_list_add(&list, GVL_COZ_RELEASE, count, NULL, &id), GVL_COZ_ERROR_IN_CALLBACK);
}

static void test_changes_from_a_callback_are_refused(void) {
    gvl_coz_subscription id;
    hook_list_add(&list, GVL_COZ_RELEASE, meddle, &id, &id);
    hook_list_dispatch(&list, release.type, &release);
    CHECK_EQUAL(hook_list_remove(&list, id), GVL_COZ_OK);
}

#ifdef __GLIBC__
/* glibc reports EDEADLK to a thread that already holds the write lock. */
static void test_lock_errors_are_reported(void) {
    gvl_coz_subscription id;
    CHECK_EQUAL(pthread_rwlock_wrlock(&list.lock), 0);
    CHECK_EQUAL(hook_list_dispatch(&list, release.type, &release), GVL_COZ_ERROR_FAULT);
    CHECK_EQUAL(hook_list_add(&list, GVL_COZ_RELEASE, count, NULL, &id), GVL_COZ_ERROR_FAULT);
    CHECK_EQUAL(pthread_rwlock_unlock(&list.lock), 0);
}
#endif

static atomic_bool finished;

static void *dispatch_until_finished(void *unused) {
    while (!finished) {
        CHECK_EQUAL(hook_list_dispatch(&list, release.type, &release), GVL_COZ_OK);
        sched_yield();
    }
    return NULL;
}

/* The sanitizers catch a callback that runs after its data was freed. */
static void test_a_removed_subscriber_never_runs(void) {
    pthread_t dispatchers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&dispatchers[i], NULL, dispatch_until_finished, NULL);
    for (int i = 0; i < 300; i++) {
        atomic_int *calls = calloc(1, sizeof *calls);
        gvl_coz_subscription id;
        CHECK_EQUAL(hook_list_add(&list, GVL_COZ_RELEASE, count, calls, &id), GVL_COZ_OK);
        while (!*calls) sched_yield();
        CHECK_EQUAL(hook_list_remove(&list, id), GVL_COZ_OK);
        int seen = *calls;
        sched_yield();
        CHECK_EQUAL(*calls, seen);
        free(calls);
    }
    finished = true;
    for (int i = 0; i < 2; i++) pthread_join(dispatchers[i], NULL);
}

int main(void) {
    test_masks_choose_the_events();
    test_bad_arguments_and_the_limit();
    test_changes_from_a_callback_are_refused();
#ifdef __GLIBC__
    test_lock_errors_are_reported();
#endif
    test_a_removed_subscriber_never_runs();
    return 0;
}
