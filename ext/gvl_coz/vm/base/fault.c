#include "vm/base/fault.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

const char *_Atomic fault_cause;

static atomic_bool warned;

static bool say(const char *text) { return write(STDERR_FILENO, text, strlen(text)) >= 0; }

void fault_warn(void) {
    if (!faulted() || atomic_exchange(&warned, true)) return;

    int saved_errno = errno;
    if (!say("gvl_coz: stopped measuring: ")) {
        warned = false;
    } else if (say(fault_cause)) {
        say("\n");
    }
    errno = saved_errno;
}

void fault(const char *cause) {
    const char *none = NULL;
    if (atomic_compare_exchange_strong(&fault_cause, &none, cause)) fault_warn();
}
