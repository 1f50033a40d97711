/* Each check runs twice: as the system allows, and as on one without tables of descriptors. */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/nanoseconds.h"
#include "core/private_file.h"
#include "core/quiet_thread.h"

#define MOST_DESCRIPTORS 256

static bool without_tables;

#ifdef SYS_close_range
/* Takes the place of libc's, which the file's thread calls to get its table. */
long syscall(long number, ...) { /* NOLINT(readability-inconsistent-declaration-parameter-name) */
    extern int close_range(unsigned first, unsigned last, int flags) __attribute__((weak));
    if (number == SYS_close_range && close_range && !without_tables) return close_range(0, ~0U, 2);

    errno = ENOSYS;
    return -1;
}
#endif

static void open_job(private_file *file, void *error) {
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    *(int *)error = private_file_open(file, "ours", flags, 0600) == 0 ? 0 : errno;
}

static void write_job(private_file *file, void *error) {
    *(int *)error = private_file_append(file, &(struct iovec){"ours", 4}, 1) == 4 ? 0 : errno;
}

static void close_job(private_file *file, void *error) { *(int *)error = private_file_close(file); }
static void pause_job(private_file *file, void *unused) { private_file_pause(file, 600 * SECOND); }

static int outcome_of(private_file *file, file_job job) {
    int error = -1;
    CHECK(private_file_submit(file, job, &error));
    CHECK(private_file_await(file, 60 * SECOND));
    return error;
}

static private_file *opened(void) {
    private_file *file = private_file_new(free, malloc(1));
    CHECK_EQUAL(outcome_of(file, open_job), 0);
    return file;
}

static off_t size_of(const char *path) {
    struct stat status;
    CHECK_EQUAL(stat(path, &status), 0);
    return status.st_size;
}

static bool is_in_our_table(void) {
    struct stat wanted;
    struct stat found;
    CHECK_EQUAL(stat("ours", &wanted), 0);
    for (int number = 3; number < MOST_DESCRIPTORS; number++) {
        if (fstat(number, &found) == 0 && found.st_ino == wanted.st_ino) return true;
    }
    return false;
}

static void a_reused_number_is_neither_written_nor_closed(const char *theirs) {
    private_file *file = opened();
    bool shared = is_in_our_table();
    CHECK(shared || !without_tables);
    int taken = open(theirs, O_RDWR | O_CREAT, 0600);
    for (int number = taken + 1; number < MOST_DESCRIPTORS; number++) dup2(taken, number);

    CHECK_EQUAL(outcome_of(file, write_job), shared ? EBADF : 0);
    CHECK_EQUAL(outcome_of(file, close_job), 0);
    CHECK_EQUAL(size_of("ours"), shared ? 0 : 4);
    CHECK_EQUAL(size_of("theirs"), 0);
    for (int number = taken; number < MOST_DESCRIPTORS; number++) CHECK_EQUAL(close(number), 0);
    private_file_release(file);
}

static void a_write_past_the_size_limit_fails_whole(void) {
    private_file *file = opened();
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){6, before.rlim_max});
    int outcomes[] = {outcome_of(file, write_job), outcome_of(file, write_job)};
    setrlimit(RLIMIT_FSIZE, &before);

    CHECK_EQUAL(outcomes[0], 0);
    CHECK_EQUAL(outcomes[1], EFBIG);
    CHECK_EQUAL(size_of("ours"), 4);
    CHECK_EQUAL(outcome_of(file, close_job), 0);
    private_file_release(file);
}

static void a_child_lets_go_of_its_copy_and_leaves_the_parents(void) {
    private_file *file = opened();
    pid_t child = fork();
    if (child == 0) {
        bool submitted = private_file_submit(file, write_job, NULL);
        private_file_release(file);
        _exit(submitted || is_in_our_table());
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK_EQUAL(status, 0);
    CHECK_EQUAL(outcome_of(file, write_job), 0);
    CHECK_EQUAL(outcome_of(file, close_job), 0);
    private_file_release(file);
}

static void there_is_one_job_at_a_time(void) {
    private_file *file = opened();
    CHECK_EQUAL(outcome_of(file, close_job), 0);
    CHECK(private_file_submit(file, pause_job, NULL));
    CHECK(!private_file_submit(file, pause_job, NULL));
    CHECK(!private_file_await(file, MILLISECOND));
    private_file_interrupt(file);
    private_file_release(file);
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        without_tables = round;
        a_reused_number_is_neither_written_nor_closed("theirs");
        a_reused_number_is_neither_written_nor_closed("ours");
        a_write_past_the_size_limit_fails_whole();
        a_child_lets_go_of_its_copy_and_leaves_the_parents();
        there_is_one_job_at_a_time();
    }
    return 0;
}
