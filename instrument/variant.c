#include "instrument/variant.h"

#include <string.h>

enum { UNLIKELY_ODDS = 2000 };

GPtrArray *variant_own_blocks(Unit *unit, LLVMValueRef function)
{
    /* Variants within the function come after its own blocks. */
    LLVMBasicBlockRef end = NULL;
    for (guint i = 0;
         LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) && i < unit->variants->len && !end; i++) {
        const Variant *variant = unit->variants->pdata[i];
        if (variant->function == function)
            end = variant->blocks->pdata[0];
    }
    GPtrArray *blocks = arena_list(&unit->arena);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != end;
         block = LLVMGetNextBasicBlock(block))
        g_ptr_array_add(blocks, block);
    return blocks;
}

static bool can_copy(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsABlockAddress(LLVMGetUser(use)))
            return false;
    return true;
}

/* To a function, or to a call, which needs them for the sake of byval, sret and zeroext. */
static void copy_attributes(Unit *unit, LLVMValueRef function, LLVMValueRef to)
{
    bool is_call = LLVMIsACallInst(to);
    for (int index = is_call ? 0 : -1; index <= (int)LLVMCountParams(function); index++) {
        unsigned count = LLVMGetAttributeCountAtIndex(function, (unsigned)index);
        LLVMAttributeRef *attributes = arena_new(&unit->arena, LLVMAttributeRef, count);
        LLVMGetAttributesAtIndex(function, (unsigned)index, attributes);
        for (unsigned i = 0; i < count; i++)
            (is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, (unsigned)index,
                                                                           attributes[i]);
    }
}

static LLVMValueRef declare_like(Unit *unit, LLVMValueRef original, const char *suffix)
{
    size_t length;
    const char *name = arena_printf(&unit->arena, "%s.%s", LLVMGetValueName2(original, &length), suffix);
    LLVMValueRef function = LLVMAddFunction(unit->module, name, LLVMGlobalGetValueType(original));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    copy_attributes(unit, original, function);
    if (LLVMHasPersonalityFn(original))
        LLVMSetPersonalityFn(function, LLVMGetPersonalityFn(original));
    static const char *const untrue[] = {"alwaysinline", "inlinehint", "readnone", "readonly", "memory"};
    for (size_t i = 0; i < G_N_ELEMENTS(untrue); i++)
        unit_remove_attribute(function, untrue[i]);
    unit_add_attribute(unit, function, "noinline");
    return function;
}

static LLVMValueRef copy_of(const Variant *variant, LLVMValueRef value)
{
    LLVMValueRef copy = g_hash_table_lookup(variant->copies, value);
    return copy ? copy : value;
}

static void copy_instructions(Unit *unit, Variant *variant, LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef into =
        LLVMAppendBasicBlockInContext(unit->context, variant->function, LLVMGetBasicBlockName(block));
    g_ptr_array_add(variant->blocks, into);
    g_hash_table_insert(variant->copies, LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(into));
    LLVMPositionBuilderAtEnd(unit->builder, into);
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    FOR_INSTRUCTIONS(instruction, block) {
        if (LLVMIsADbgInfoIntrinsic(instruction))
            continue;
        /* A phi's blocks cannot be changed, only added. */
        bool is_phi = LLVMIsAPHINode(instruction);
        LLVMValueRef copy = is_phi ? LLVMBuildPhi(unit->builder, LLVMTypeOf(instruction), "")
                                   : LLVMInstructionClone(instruction);
        if (!is_phi)
            LLVMInsertIntoBuilder(unit->builder, copy);
        g_hash_table_insert(variant->copies, instruction, copy);
    }
}

static void redirect_operands(const Variant *variant, LLVMValueRef instruction)
{
    LLVMValueRef copy = g_hash_table_lookup(variant->copies, instruction);
    for (unsigned i = 0; copy && i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = copy_of(variant, LLVMGetOperand(instruction, i));
        if (LLVMIsAPHINode(instruction)) {
            LLVMBasicBlockRef from = LLVMValueAsBasicBlock(
                copy_of(variant, LLVMBasicBlockAsValue(LLVMGetIncomingBlock(instruction, i))));
            LLVMAddIncoming(copy, &operand, &from, 1);
        } else {
            LLVMSetOperand(copy, i, operand);
        }
    }
}

/* Only the entry block's allocas are given fixed places in the frame, and promoted. */
static void move_allocas(Unit *unit, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    LLVMPositionBuilder(unit->builder, to, LLVMGetFirstInstruction(to));
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(from), next; instruction; instruction = next) {
        next = LLVMGetNextInstruction(instruction);
        if (LLVMIsAAllocaInst(instruction) && LLVMIsAConstantInt(LLVMGetOperand(instruction, 0))) {
            LLVMInstructionRemoveFromParent(instruction);
            LLVMInsertIntoBuilder(unit->builder, instruction);
        }
    }
}

Variant *variant_new(Unit *unit, LLVMValueRef function, const char *suffix, LLVMValueRef on)
{
    if (!can_copy(function))
        return NULL;
    const GPtrArray *blocks = variant_own_blocks(unit, function);
    bool within = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    Variant *variant = arena_new(&unit->arena, Variant, 1);
    *variant = (Variant){
        function, within ? function : declare_like(unit, function, suffix), arena_list(&unit->arena),
        arena_own(&unit->arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref), on};
    if (!within)
        unit_remove_attribute(variant->function, "optnone");
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        g_hash_table_insert(variant->copies, LLVMGetParam(function, i), LLVMGetParam(variant->function, i));
    for (guint i = 0; i < blocks->len; i++)
        copy_instructions(unit, variant, blocks->pdata[i]);
    for (guint i = 0; i < blocks->len; i++)
        FOR_INSTRUCTIONS(instruction, blocks->pdata[i])
            redirect_operands(variant, instruction);
    g_ptr_array_add(unit->variants, variant);
    return variant;
}

/* A new function has no debug information of its own, so its instructions may not point to the original's. */
static void forget_places(Unit *unit, LLVMValueRef function)
{
    FOR_BLOCKS(block, function)
        FOR_INSTRUCTIONS(instruction, block) {
            LLVMInstructionSetDebugLoc(instruction, NULL);
            unit_set_metadata(unit, instruction, "llvm.loop", NULL);
        }
}

static LLVMBasicBlockRef forward(Unit *unit, const Variant *variant)
{
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(unit->context, variant->original, "");
    LLVMPositionBuilderAtEnd(unit->builder, block);
    unsigned count = LLVMCountParams(variant->original);
    LLVMValueRef *arguments = arena_new(&unit->arena, LLVMValueRef, count);
    LLVMGetParams(variant->original, arguments);
    LLVMValueRef call = LLVMBuildCall2(unit->builder, LLVMGlobalGetValueType(variant->function),
                                       variant->function, arguments, count, "");
    copy_attributes(unit, variant->original, call);
    if (LLVMTypeOf(call) == unit->nothing)
        LLVMBuildRetVoid(unit->builder);
    else
        LLVMBuildRet(unit->builder, call);
    return block;
}

static void connect(Unit *unit, const Variant *variant)
{
    LLVMBuilderRef builder = unit->builder;
    LLVMBasicBlockRef normal = LLVMGetEntryBasicBlock(variant->original), other = variant->blocks->pdata[0];
    LLVMBasicBlockRef entry = LLVMInsertBasicBlockInContext(unit->context, normal, "");
    move_allocas(unit, normal, entry);
    if (variant->function == variant->original) {
        move_allocas(unit, other, entry);
    } else {
        forget_places(unit, variant->function);
        other = forward(unit, variant);
    }
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMValueRef on = LLVMBuildLoad2(builder, unit->i8, variant->on, "");
    unit_set_metadata(unit, on, "invariant.load", LLVMMDNodeInContext(unit->context, NULL, 0));
    LLVMValueRef odds[] = {
        LLVMMDStringInContext(unit->context, "branch_weights", sizeof "branch_weights" - 1),
        unit_number(unit, 1), unit_number(unit, UNLIKELY_ODDS)};
    unit_set_metadata(unit, LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, on, ""), other, normal),
                      "prof", LLVMMDNodeInContext(unit->context, odds, G_N_ELEMENTS(odds)));
}

void variants_connect(Unit *unit)
{
    FOR_EACH(const Variant, variant, unit->variants) {
        if (variant->on)
            connect(unit, variant);
        else
            forget_places(unit, variant->function);
    }
}
