/* The methods of Native::Timeline that say what each unit cost, and at which stacks. */
#include "bindings/bindings.h"

#include "bindings/timeline_class.h"
#include "offline/unit_costs.h"

static VALUE cost_to_array(const timeline_unit *unit, const unit_cost *cost) {
    return rb_ary_new_from_args(
        10, INT2FIX(unit->point), unit->label == NO_NAME ? Qnil : INT2FIX(unit->label),
        LL2NUM(unit->start), seconds(cost->held), seconds(cost->coreless), seconds(cost->blocked),
        seconds(cost->longest_hold), UINT2NUM(cost->queries), UINT2NUM(cost->releases),
        unit->allocated < 0 ? Qnil : LL2NUM(unit->allocated));
}

/* By number, or nil for a unit that is not whole: its point, label and start; its seconds held,
 * without a core, blocked and in its longest hold; and its queries, releases and objects. */
static VALUE timeline_read_unit_costs(VALUE self) {
    const timeline *line = to_timeline(self);
    VALUE scratch;
    unit_cost *costs = RB_ALLOCV_N(unit_cost, scratch, line->units.count + 1);
    memset(costs, 0, line->units.count * sizeof *costs);
    timeline_unit_costs(line, costs);

    VALUE rows = rb_ary_new_capa(line->units.count);
    for (uint32_t i = 0; i < line->units.count; i++) {
        const timeline_unit *unit = &line->units.items[i];
        rb_ary_push(rows, unit_is_whole(unit) ? cost_to_array(unit, &costs[i]) : Qnil);
    }
    RB_ALLOCV_END(scratch);
    return rows;
}

/* Yields a unit's number and a stack, for each sample outside GC. */
static VALUE timeline_each_unit_sample(VALUE self) {
    const timeline *line = to_timeline(self);
    uint32_t numbers[MAX_OPEN_UNITS];
    for (uint32_t i = 0; i < line->samples.count; i++) {
        const timeline_sample *sample = &line->samples.items[i];
        const span *part = &line->spans.items[sample->span];
        int count = part->kind == SPAN_HELD ? timeline_units_around(line, part, numbers) : 0;
        while (count--) rb_yield_values(2, UINT2NUM(numbers[count]), UINT2NUM(sample->stack));
    }
    return self;
}

/* Yields a unit's number, a stack, what that adds to its queries and to its releases, and the
 * seconds for which it was blocked there. */
static VALUE timeline_each_unit_block(VALUE self) {
    const timeline *line = to_timeline(self);
    uint32_t numbers[MAX_OPEN_UNITS];
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        int count = part->kind == SPAN_BLOCKED ? timeline_units_around(line, part, numbers) : 0;
        while (count--) {
            rb_yield_values(5, UINT2NUM(numbers[count]), UINT2NUM(part->stack),
                            INT2FIX(part->query == QUERY_FIRST), INT2FIX(span_is_release(part)),
                            seconds(span_length(part)));
        }
    }
    return self;
}

void define_timeline_costs(VALUE native) {
    VALUE klass = rb_const_get(native, rb_intern("Timeline"));
    rb_define_method(klass, "unit_costs", timeline_read_unit_costs, 0);
    rb_define_method(klass, "each_unit_sample", timeline_each_unit_sample, 0);
    rb_define_method(klass, "each_unit_block", timeline_each_unit_block, 0);
}
