#include "core/sleepiness.h"

#include "check.h"

/* Of 1,000 looks, one in every `period` finds the holder asleep. */
static int times_asked(sleepiness *level, int period) {
    int asked = 0;
    for (int look = 1; look <= 1000; look++) asked += sleepiness_add(level, look % period == 0);
    return asked;
}

int main(void) {
    sleepiness level = 0;
    CHECK(times_asked(&level, 10) == 0);
    CHECK(times_asked(&level, 4) >= 240);
    CHECK(times_asked(&level, 1) == 1000);

    /* However long it slept, that is soon forgotten. */
    CHECK(times_asked(&level, 200) == 0);
    return 0;
}
