#include "vm/blame/accounts.h"

#include <ruby/debug.h>

#include "vm/base/activities.h"

/* Blame can run for months, beside a program that keeps making methods with new names. */
#define NEW_FRAMES_BEFORE_CLEARING 4096

static int by_label(accounts *all, int label, int region) {
    if (label == FOLDED_NAME) return ACCOUNT_OTHER;
    if (region == NO_NAME && all->of_label[label]) return all->of_label[label];

    int account = ledger_account(&all->book, activities_name(NAMES_OF_LABELS, label), region);
    if (region == NO_NAME) all->of_label[label] = account;
    return account;
}

static int by_name(accounts *all, const thread_record *thread, uint64_t id, int region) {
    static const short_name main_name = {sizeof "main" - 1, "main"};
    if (thread->id == id && thread->named) return ledger_account(&all->book, &thread->name, region);
    if (thread->id == id && thread->is_main) return ledger_account(&all->book, &main_name, region);
    return ledger_unnamed_account(&all->book, id, region);
}

static bool stands_for(const provisional_account *account, const thread_record *thread, int region,
                       bool in_unit) {
    return account->owner && account->owner_id == thread->id && account->region == region &&
           account->in_unit == in_unit;
}

static int provisionally(accounts *all, thread_record *thread, int region, bool in_unit) {
    int *last = &thread->blame.provisional;
    if (stands_for(&all->provisional[*last], thread, region, in_unit)) return *last;

    int vacant = -1;
    for (int i = 0; i < all->provisional_used; i++) {
        if (stands_for(&all->provisional[i], thread, region, in_unit)) return *last = i;
        if (vacant < 0 && !all->provisional[i].owner) vacant = i;
    }
    if (vacant < 0 && all->provisional_used < PROVISIONAL_ACCOUNTS) {
        vacant = all->provisional_used++;
    }
    if (vacant < 0) return by_name(all, thread, thread->id, region);

    all->provisional[vacant] = (provisional_account){thread, thread->id, region, in_unit};
    thread->blame.has_unit_account |= in_unit;
    return *last = vacant;
}

int accounts_for(accounts *all, thread_record *thread, int region) {
    int label = activity_label(&thread->doing);
    if (label != NO_NAME) return by_label(all, label, region);
    return provisionally(all, thread, region, thread->doing.unit_count > 0);
}

static void add_frame(kept_stack *stack, uint32_t frame, int line) {
    if (frame == NO_FRAME) return;

    stack->frames[stack->depth] = frame;
    stack->lines[stack->depth++] = line;
}

/* Moves to a new table, with only the frames that are still in some account's stack. */
static void clear_unused_frames(accounts *all) {
    known_frames *fresh = frames_new();
    if (!fresh) return;

    for (int account = 0; all->frames && account < ledger_width(&all->book); account++) {
        kept_stack *stack = &all->stacks[account];
        for (int i = 0; i < stack->depth; i++) {
            const frame_info *frame = &all->frames->table.frames[stack->frames[i]];
            stack->frames[i] = frame_table_number(&fresh->table, frame);
        }
    }
    fresh->table.unknown = 0;
    frames_free(all->frames);
    all->frames = fresh;
}

void accounts_keep_stack(accounts *all, int account) {
    kept_stack *stack = &all->stacks[account];
    stack->depth = 0;
    if (!all->frames || all->frames->table.unknown >= NEW_FRAMES_BEFORE_CLEARING) {
        clear_unused_frames(all);
    }
    if (!all->frames) return;

    VALUE frames[LONG_HOLD_DEPTH];
    int lines[LONG_HOLD_DEPTH];
    int depth = rb_profile_frames(0, LONG_HOLD_DEPTH, frames, lines);
    for (int i = 0; i < depth; i++)
        add_frame(stack, frames_number(all->frames, frames[i]), lines[i]);
}

static void merge(accounts *all, int from, int into) {
    ledger_merge(&all->book, from, into);
    if (!all->book.waiters[from]) all->provisional[from].owner = NULL;
    if (!all->holds[from].count) return;

    if (long_holds_merge(&all->holds[into], &all->holds[from])) {
        all->stacks[into] = all->stacks[from];
    }
    all->holds[from] = (long_holds){0};
    all->stacks[from].depth = 0;
}

void accounts_settle_unit(accounts *all, thread_record *thread) {
    int label = activity_label(&thread->doing);
    if (label == NO_NAME && thread->doing.unit_count) return;

    thread->blame.has_unit_account = false;
    for (int i = 0; i < all->provisional_used; i++) {
        const provisional_account *each = &all->provisional[i];
        if (!each->owner || each->owner_id != thread->id || !each->in_unit) continue;

        merge(all, i,
              label == NO_NAME ? provisionally(all, thread, each->region, false)
                               : by_label(all, label, each->region));
        thread->blame.has_unit_account |= each->owner != NULL;
    }
}

void accounts_settle(accounts *all, bool finished_only) {
    for (int i = 0; i < all->provisional_used; i++) {
        const provisional_account *each = &all->provisional[i];
        const thread_record *owner = each->owner;
        if (!owner || (finished_only && owner->id == each->owner_id && !owner->finished)) continue;

        bool is_own = owner->id == each->owner_id;
        int label = is_own && each->in_unit ? activity_label(&owner->doing) : NO_NAME;
        merge(all, i,
              label == NO_NAME ? by_name(all, owner, each->owner_id, each->region)
                               : by_label(all, label, each->region));
    }
}
