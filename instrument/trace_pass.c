#include "instrument/passes.h"

GPtrArray *trace_pass_copy(Unit *unit)
{
    GPtrArray *variants = arena_list(&unit->arena);
    LLVMValueRef on = LLVMAddGlobal(unit->module, unit->i8, "dbassay_tracing");
    for (guint i = 0; i < unit->functions->len; i++) {
        Variant *variant = variant_new(unit, unit->functions->pdata[i], "traced", on);
        if (variant)
            g_ptr_array_add(variants, variant);
    }
    return variants;
}

void trace_pass_instrument(Unit *unit, const GPtrArray *variants)
{
    if (!variants->len)
        return;
    unit_at_start(unit);
    unit_call(unit, unit->nothing, "dbassay_trace_unit", NULL, 0);
}
