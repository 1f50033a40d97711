#include "core/hook_list.h"

static _Thread_local bool in_callback;

bool hook_list_in_callback(void) { return in_callback; }

static gvl_coz_status begin_change(hook_list *list) {
    if (in_callback) return GVL_COZ_ERROR_IN_CALLBACK;
    return pthread_rwlock_wrlock(&list->lock) == 0 ? GVL_COZ_OK : GVL_COZ_ERROR_FAULT;
}

static gvl_coz_status end_change(hook_list *list, gvl_coz_status outcome) {
    uint32_t wanted = 0;
    for (size_t i = 0; i < list->count; i++) wanted |= list->subscribers[i].events;
    atomic_store(&list->wanted_events, wanted);
    return pthread_rwlock_unlock(&list->lock) == 0 ? outcome : GVL_COZ_ERROR_FAULT;
}

gvl_coz_status hook_list_add(hook_list *list, uint32_t events, gvl_coz_callback callback,
                             void *data, gvl_coz_subscription *id) {
    if (!callback || !id || !events) return GVL_COZ_ERROR_ARGUMENT;

    gvl_coz_status status = begin_change(list);
    if (status != GVL_COZ_OK) return status;
    if (list->count == GVL_COZ_MAX_SUBSCRIBERS) return end_change(list, GVL_COZ_ERROR_FULL);

    *id = ++list->last_id;
    list->subscribers[list->count++] = (subscriber){*id, events, callback, data};
    return end_change(list, GVL_COZ_OK);
}

gvl_coz_status hook_list_remove(hook_list *list, gvl_coz_subscription id) {
    gvl_coz_status status = begin_change(list);
    if (status != GVL_COZ_OK) return status;

    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->subscribers[i].id != id) list->subscribers[kept++] = list->subscribers[i];
    }
    status = kept < list->count ? GVL_COZ_OK : GVL_COZ_ERROR_ARGUMENT;
    list->count = kept;
    return end_change(list, status);
}

void hook_list_call_guarded(const subscriber *untrusted, const gvl_coz_event *event) {
    in_callback = true;
    untrusted->callback(event, untrusted->data);
    in_callback = false;
}

gvl_coz_status hook_list_reset_lock(hook_list *list) {
    return pthread_rwlock_init(&list->lock, NULL) == 0 ? GVL_COZ_OK : GVL_COZ_ERROR_FAULT;
}
