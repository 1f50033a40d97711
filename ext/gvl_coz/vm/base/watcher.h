/* What can keep a shared part switched on. A part holds a set of these, and is off when empty. */
#ifndef GVL_COZ_WATCHER_H
#define GVL_COZ_WATCHER_H

typedef enum {
    WATCHER_START = 1 << 0, /* GvlCoz.start */
    WATCHER_PROFILE = 1 << 1,
    WATCHER_RECORDING = 1 << 2,
    WATCHER_MODE = 1 << 3 /* GvlCoz.mode= */
} watcher;

#endif
