/* Keeps the variants' switches out of a normal run. A function that has a hub tests one switch, which is on
 * if any in the unit is, and leaves the choice to the hub. If only such functions of the unit call it, it
 * tests none and can be inlined as usual, because the variants call its hub instead. */
#include "instrument/passes.h"

typedef struct {
    Variant *variant;
    GPtrArray *calls; /* those in a normal run; NULL if it must test the switch */
} Hub;

/* `callers` has each function from the source, with its hub or NULL. */
static GPtrArray *normal_calls(Unit *unit, LLVMValueRef function, GHashTable *callers)
{
    GPtrArray *calls = arena_list(&unit->arena);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        void *hub;
        if (!LLVMIsAInstruction(user))
            return NULL;
        if (!g_hash_table_lookup_extended(callers, LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)),
                                          NULL, &hub))
            continue;
        if (!hub || !LLVMIsACallInst(user) ||
            use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1))
            return NULL;
        g_ptr_array_add(calls, user);
    }
    return LLVMGetLinkage(function) == LLVMInternalLinkage ? calls : NULL;
}

GPtrArray *dispatch_plan(Unit *unit, const GPtrArray *variants)
{
    g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
    GPtrArray *hubs = arena_list(&unit->arena);
    for (LLVMValueRef function = LLVMGetFirstFunction(unit->module); function;
         function = LLVMGetNextFunction(function))
        g_hash_table_insert(callers, function, NULL);
    FOR_EACH(const Variant, variant, unit->variants)
        if (variant->function != variant->original)
            g_hash_table_remove(callers, variant->function);
    FOR_EACH(Variant, variant, variants) {
        if (variant->function == variant->original)
            continue;
        g_hash_table_insert(callers, variant->original, variant);
        g_ptr_array_add(hubs, arena_copy(&unit->arena, &(Hub){variant, NULL}, sizeof(Hub)));
    }
    FOR_EACH(Hub, hub, hubs)
        hub->calls = normal_calls(unit, hub->variant->original, callers);
    return hubs;
}

static LLVMValueRef any_switch(Unit *unit)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    LLVMValueRef any = LLVMConstNull(unit->i8), storage = unit_global(unit, any, "dbassay.any");
    unit_at_start(unit);
    FOR_EACH(const Variant, variant, unit->variants)
        if (g_hash_table_add(seen, variant->on))
            any =
                LLVMBuildOr(unit->builder, LLVMBuildLoad2(unit->builder, unit->i8, variant->on, ""), any, "");
    LLVMBuildStore(unit->builder, any, storage);
    return storage;
}

void dispatch_apply(Unit *unit, const GPtrArray *hubs)
{
    LLVMValueRef any = hubs->len ? any_switch(unit) : NULL;
    g_autoptr(GHashTable) by_original = g_hash_table_new(NULL, NULL);
    FOR_EACH(const Hub, hub, hubs) {
        LLVMValueRef original = hub->variant->original;
        g_hash_table_insert(by_original, original, hub->variant);
        hub->variant->on = hub->calls ? NULL : any;
        if (!hub->calls)
            continue;
        LLVMReplaceAllUsesWith(original, hub->variant->function);
        FOR_EACH(struct LLVMOpaqueValue, call, hub->calls)
            LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, original);
    }
    FOR_EACH(Variant, variant, unit->variants) {
        const Variant *hub = g_hash_table_lookup(by_original, variant->original);
        if (hub && hub != variant)
            variant->original = hub->function;
    }
}
