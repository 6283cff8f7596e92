/* Gives each value of a traced function a shadow, its Node, and tells runtime/c/trace_hooks.h what happens.
 */
#include "instrument/passes.h"
#include "instrument/trace_sites.h"
#include "runtime/c/trace_hooks.h"

#include <llvm-c/Target.h>
#include <string.h>

#define HOOK(tracer, result, name, ...)                                                                      \
    unit_call((tracer)->unit, (tracer)->unit->result, "dbassay_trace_" name, (LLVMValueRef[]){__VA_ARGS__},  \
              sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef))

enum { JOIN_AT_EXIT = 1, LARGEST_TABLE = 16 };

/* What must be read from a function while its variables are still in memory. */
typedef struct {
    Variant *variant;
    GHashTable *accumulations; /* the additions in x += y and x++ */
    GPtrArray *strings;        /* the parameters that point to characters */
} Traced;

typedef struct {
    Unit *unit;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout;
    Sites sites;
    LLVMValueRef none, first_site;

    const Traced *traced;
    const char *name;
    Shape shape;
    GHashTable *shadows, *join_numbers;
    LLVMValueRef frame, base;
} Tracer;

static LLVMValueRef accumulation_in(LLVMValueRef store)
{
    LLVMValueRef sum = LLVMIsAStoreInst(store) ? LLVMGetOperand(store, 0) : NULL;
    LLVMOpcode op = sum && LLVMIsAInstruction(sum) ? LLVMGetInstructionOpcode(sum) : LLVMRet;
    if (op != LLVMAdd && op != LLVMFAdd && op != LLVMSub && op != LLVMFSub)
        return NULL;
    LLVMValueRef before = LLVMGetOperand(sum, 0);
    return LLVMIsALoadInst(before) && unit_reads_same(LLVMGetOperand(before, 0), LLVMGetOperand(store, 1))
               ? sum
               : NULL;
}

/* Only debug information knows what a pointer points to. Operand 3 is the type of a variable, and what a
 * derived type derives from; of those, only pointers have a size. */
static bool declares_string(LLVMValueRef declaration)
{
    int pointers = 0;
    for (LLVMValueRef type = LLVMGetOperand(LLVMGetOperand(declaration, 1), 3); type;
         type = LLVMGetOperand(type, 3)) {
        LLVMMetadataRef node = LLVMValueAsMetadata(type);
        size_t length;
        if (LLVMGetMetadataKind(node) == LLVMDIBasicTypeMetadataKind)
            return pointers == 1 && g_strcmp0(LLVMDITypeGetName(node, &length), "char") == 0;
        if (LLVMGetMetadataKind(node) != LLVMDIDerivedTypeMetadataKind)
            break;
        pointers += LLVMDITypeGetSizeInBits(node) != 0;
    }
    return false;
}

static void note_string_parameter(Unit *unit, Traced *traced, LLVMValueRef instruction)
{
    LLVMValueRef storage, store = LLVMGetPreviousInstruction(instruction);
    if (unit_declared_variable(unit, instruction, &storage) && store && LLVMIsAStoreInst(store) &&
        LLVMGetOperand(store, 1) == storage && LLVMIsAArgument(LLVMGetOperand(store, 0)) &&
        declares_string(instruction))
        g_ptr_array_add(traced->strings,
                        g_hash_table_lookup(traced->variant->copies, LLVMGetOperand(store, 0)));
}

/* Nothing may follow a call that must be the last. */
static bool is_traceable(LLVMValueRef function)
{
    FOR_BLOCKS(block, function)
        FOR_INSTRUCTIONS(instruction, block)
            if (LLVMIsACallInst(instruction) && !LLVMIsADbgInfoIntrinsic(instruction) &&
                LLVMIsTailCall(instruction))
                return false;
    return true;
}

GPtrArray *trace_pass_copy(Unit *unit)
{
    GPtrArray *all = arena_list(&unit->arena);
    /* SQLite's own source is the engine, and no part of the application. */
    LLVMValueRef engine = LLVMGetNamedFunction(unit->module, "sqlite3_step");
    if (engine && !LLVMIsDeclaration(engine))
        return all;
    LLVMValueRef on = LLVMAddGlobal(unit->module, unit->i8, "dbassay_tracing");
    FOR_EACH(struct LLVMOpaqueValue, function, unit->functions) {
        Traced traced = {
            is_traceable(function) ? variant_new(unit, function, "traced", on) : NULL,
            arena_own(&unit->arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref),
            arena_list(&unit->arena)};
        const GPtrArray *blocks = variant_own_blocks(unit, function);
        for (guint b = 0; traced.variant && b < blocks->len; b++) {
            FOR_INSTRUCTIONS(instruction, blocks->pdata[b]) {
                if (accumulation_in(instruction))
                    g_hash_table_add(traced.accumulations, g_hash_table_lookup(traced.variant->copies,
                                                                               accumulation_in(instruction)));
                note_string_parameter(unit, &traced, instruction);
            }
        }
        if (traced.variant)
            g_ptr_array_add(all, arena_copy(&unit->arena, &traced, sizeof traced));
    }
    return all;
}

static LLVMValueRef shadow(const Tracer *tracer, LLVMValueRef value)
{
    LLVMValueRef node = g_hash_table_lookup(tracer->shadows, value);
    return node ? node : tracer->none;
}

static bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind &&
           !LLVMGetPointerAddressSpace(LLVMTypeOf(value));
}

static unsigned width_of(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    unsigned bits = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : is_pointer(value) ? 64 : 0;
    return kind == LLVMDoubleTypeKind || kind == LLVMFloatTypeKind            ? TRACE_REAL
           : bits == 1 || bits == 8 || bits == 16 || bits == 32 || bits == 64 ? bits
                                                                              : TRACE_NO_VALUE;
}

static LLVMValueRef bits_of(const Tracer *tracer, LLVMValueRef value)
{
    LLVMBuilderRef builder = tracer->builder;
    LLVMTypeRef i64 = tracer->unit->i64;
    unsigned width = width_of(value);
    if (width == TRACE_REAL)
        return LLVMBuildBitCast(
            builder, LLVMBuildFPCast(builder, value, LLVMDoubleTypeInContext(tracer->unit->context), ""), i64,
            "");
    return !width              ? LLVMConstNull(i64)
           : is_pointer(value) ? LLVMBuildPtrToInt(builder, value, i64, "")
                               : LLVMBuildIntCast2(builder, value, i64, width > 1, "");
}

static LLVMValueRef from_bits(const Tracer *tracer, LLVMValueRef bits, LLVMValueRef like)
{
    LLVMBuilderRef builder = tracer->builder;
    LLVMTypeRef type = LLVMTypeOf(like);
    if (width_of(like) == TRACE_REAL)
        return LLVMBuildFPCast(
            builder, LLVMBuildBitCast(builder, bits, LLVMDoubleTypeInContext(tracer->unit->context), ""),
            type, "");
    return is_pointer(like) ? LLVMBuildIntToPtr(builder, bits, type, "")
                            : LLVMBuildIntCast2(builder, bits, type, true, "");
}

static LLVMValueRef address(const Tracer *tracer, LLVMValueRef pointer)
{
    return LLVMBuildPointerCast(tracer->builder, pointer, tracer->unit->pointer, "");
}

static LLVMValueRef size_of(const Tracer *tracer, LLVMValueRef value)
{
    return unit_number(tracer->unit, LLVMStoreSizeOfType(tracer->layout, LLVMTypeOf(value)));
}

static LLVMValueRef site(Tracer *tracer, LLVMValueRef instruction)
{
    return LLVMBuildAdd(
        tracer->builder, tracer->base,
        unit_number(tracer->unit, sites_add(tracer->unit, &tracer->sites, tracer->name, instruction)), "");
}

static TraceOp operation_of(LLVMValueRef instruction)
{
    static const TraceOp by_opcode[LLVMXor + 1] = {[LLVMAdd] = TRACE_ADD,
                                                   [LLVMFAdd] = TRACE_ADD,
                                                   [LLVMSub] = TRACE_SUBTRACT,
                                                   [LLVMFSub] = TRACE_SUBTRACT,
                                                   [LLVMMul] = TRACE_MULTIPLY,
                                                   [LLVMFMul] = TRACE_MULTIPLY,
                                                   [LLVMSDiv] = TRACE_DIVIDE,
                                                   [LLVMFDiv] = TRACE_DIVIDE,
                                                   [LLVMUDiv] = TRACE_UNSIGNED_DIVIDE,
                                                   [LLVMSRem] = TRACE_REMAINDER,
                                                   [LLVMURem] = TRACE_UNSIGNED_REMAINDER,
                                                   [LLVMAnd] = TRACE_AND,
                                                   [LLVMOr] = TRACE_OR,
                                                   [LLVMXor] = TRACE_XOR,
                                                   [LLVMShl] = TRACE_SHIFT_LEFT,
                                                   [LLVMAShr] = TRACE_SHIFT_RIGHT,
                                                   [LLVMLShr] = TRACE_UNSIGNED_SHIFT_RIGHT};
    static const TraceOp of_integers[] = {
        [LLVMIntEQ] = TRACE_EQ,         [LLVMIntNE] = TRACE_NE,     [LLVMIntUGT] = TRACE_ABOVE,
        [LLVMIntUGE] = TRACE_NOT_BELOW, [LLVMIntULT] = TRACE_BELOW, [LLVMIntULE] = TRACE_NOT_ABOVE,
        [LLVMIntSGT] = TRACE_GT,        [LLVMIntSGE] = TRACE_GE,    [LLVMIntSLT] = TRACE_LT,
        [LLVMIntSLE] = TRACE_LE};
    /* Ordered and unordered predicates differ in a higher bit. */
    static const TraceOp of_reals[8] = {
        [LLVMRealOEQ] = TRACE_EQ, [LLVMRealOGT] = TRACE_GT, [LLVMRealOGE] = TRACE_GE,
        [LLVMRealOLT] = TRACE_LT, [LLVMRealOLE] = TRACE_LE, [LLVMRealONE] = TRACE_NE};
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMICmp   ? of_integers[LLVMGetICmpPredicate(instruction)]
           : opcode == LLVMFCmp ? of_reals[LLVMGetFCmpPredicate(instruction) % 8]
           : opcode == LLVMFNeg ? TRACE_SUBTRACT
           : opcode <= LLVMXor  ? by_opcode[opcode]
                                : TRACE_UNWRITTEN;
}

static LLVMValueRef trace_operation(Tracer *tracer, LLVMValueRef instruction, TraceOp op)
{
    bool negates = LLVMGetNumOperands(instruction) == 1;
    LLVMValueRef b = LLVMGetOperand(instruction, !negates),
                 a = negates ? LLVMConstNull(LLVMTypeOf(b)) : LLVMGetOperand(instruction, 0);
    bool accumulates = g_hash_table_contains(tracer->traced->accumulations, instruction);
    if (!width_of(a) ||
        (!accumulates && shadow(tracer, a) == tracer->none && shadow(tracer, b) == tracer->none))
        return NULL;
    LLVMValueRef arguments[] = {accumulates ? site(tracer, instruction) : NULL,
                                unit_number(tracer->unit, op),
                                unit_number(tracer->unit, width_of(a)),
                                bits_of(tracer, a),
                                shadow(tracer, a),
                                bits_of(tracer, b),
                                shadow(tracer, b),
                                bits_of(tracer, instruction)};
    return unit_call(tracer->unit, tracer->unit->i32,
                     accumulates ? "dbassay_trace_accumulate" : "dbassay_trace_binary",
                     arguments + !accumulates, G_N_ELEMENTS(arguments) - !accumulates);
}

/* Before it, since it may crash. */
static void trace_divisor(Tracer *tracer, LLVMValueRef instruction)
{
    LLVMValueRef divisor = LLVMGetOperand(instruction, 1);
    if (width_of(divisor) != TRACE_REAL && shadow(tracer, divisor) != tracer->none)
        HOOK(tracer, nothing, "nonzero", site(tracer, instruction), shadow(tracer, divisor));
}

static LLVMValueRef trace_cast(const Tracer *tracer, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef node = shadow(tracer, LLVMGetOperand(instruction, 0));
    if (node == tracer->none || opcode == LLVMBitCast)
        return node;
    return width_of(instruction)
               ? HOOK(tracer, i32, "cast",
                      unit_number(tracer->unit, opcode == LLVMZExt || opcode == LLVMUIToFP
                                                    ? TRACE_UNSIGNED_CAST
                                                    : TRACE_CAST),
                      unit_number(tracer->unit, width_of(instruction)), node, bits_of(tracer, instruction))
               : NULL;
}

static LLVMValueRef trace_select(Tracer *tracer, LLVMValueRef instruction)
{
    LLVMValueRef condition = LLVMGetOperand(instruction, 0), a = LLVMGetOperand(instruction, 1),
                 b = LLVMGetOperand(instruction, 2);
    if (width_of(condition) != 1)
        return NULL;
    HOOK(tracer, nothing, "branch", tracer->frame, site(tracer, instruction), tracer->none,
         bits_of(tracer, condition), shadow(tracer, condition));
    return HOOK(tracer, i32, "select",
                unit_number(tracer->unit, is_pointer(a) ? TRACE_NO_VALUE : width_of(a)),
                bits_of(tracer, condition), shadow(tracer, condition), bits_of(tracer, a), shadow(tracer, a),
                bits_of(tracer, b), shadow(tracer, b));
}

static LLVMValueRef trace_part(const Tracer *tracer, LLVMValueRef instruction)
{
    LLVMValueRef whole = LLVMGetOperand(instruction, 0);
    if (LLVMGetNumIndices(instruction) != 1 || LLVMGetTypeKind(LLVMTypeOf(whole)) != LLVMStructTypeKind)
        return NULL;
    return HOOK(tracer, i32, "part", shadow(tracer, whole),
                unit_number(tracer->unit, LLVMOffsetOfElement(tracer->layout, LLVMTypeOf(whole),
                                                              *LLVMGetIndices(instruction))),
                size_of(tracer, instruction));
}

/* A small table of messages or handlers is a switch in all but name. */
static void trace_lookup(Tracer *tracer, LLVMValueRef element)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element);
    if (LLVMGetNumOperands(element) != 3 || !LLVMIsAGlobalVariable(LLVMGetOperand(element, 0)) ||
        LLVMGetTypeKind(type) != LLVMArrayTypeKind)
        return;
    LLVMValueRef node = shadow(tracer, LLVMGetOperand(element, 2));
    if (node != tracer->none && LLVMGetArrayLength(type) <= LARGEST_TABLE &&
        LLVMGetTypeKind(LLVMGetElementType(type)) != LLVMIntegerTypeKind)
        HOOK(tracer, nothing, "lookup", tracer->frame, site(tracer, element), node,
             unit_number(tracer->unit, LLVMGetArrayLength(type)));
}

static LLVMValueRef trace_call(Tracer *tracer, LLVMValueRef call)
{
    Unit *unit = tracer->unit;
    const char *name = sites_library_callee(call);
    bool is_intrinsic = name && g_str_has_prefix(name, "llvm.");
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)) ||
        (is_intrinsic && !LLVMGetFirstUse(call) && !strstr(name, ".mem") && !strstr(name, ".va_start")))
        return NULL;
    LLVMPositionBuilderBefore(tracer->builder, call);
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        HOOK(tracer, nothing, "argument", tracer->frame, unit_number(tracer->unit, i),
             bits_of(tracer, argument), shadow(tracer, argument),
             unit_number(tracer->unit, is_pointer(argument) ? TRACE_POINTER : width_of(argument)));
    }
    HOOK(tracer, nothing, "call", tracer->frame, site(tracer, call),
         is_intrinsic ? LLVMConstNull(unit->pointer) : address(tracer, LLVMGetCalledValue(call)),
         name ? unit_string(unit, name) : LLVMConstNull(unit->pointer), unit_number(tracer->unit, count));
    LLVMPositionBuilderBefore(tracer->builder, LLVMGetNextInstruction(call));
    unsigned width = LLVMGetFirstUse(call) ? width_of(call) : TRACE_NO_VALUE;
    return HOOK(tracer, i32, "result", tracer->frame, bits_of(tracer, call),
                unit_number(tracer->unit, width));
}

/* In `while (a && b)` the ways from `a` meet only to part again. */
static bool ends_short_circuit(LLVMBasicBlockRef block)
{
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    LLVMValueRef phi =
        LLVMIsABranchInst(last) && LLVMIsConditional(last) ? LLVMIsAPHINode(LLVMGetCondition(last)) : NULL;
    return phi && LLVMGetInstructionParent(phi) == block;
}

static LLVMValueRef join_number(const Tracer *tracer, LLVMValueRef branch)
{
    void *join = g_hash_table_lookup(tracer->shape.joins, LLVMGetInstructionParent(branch));
    while (join && ends_short_circuit(join))
        join = g_hash_table_lookup(tracer->shape.joins, join);
    if (join && !g_hash_table_contains(tracer->join_numbers, join))
        g_hash_table_insert(tracer->join_numbers, join,
                            GUINT_TO_POINTER(JOIN_AT_EXIT + 1 + g_hash_table_size(tracer->join_numbers)));
    return unit_number(tracer->unit, join ? GPOINTER_TO_UINT(g_hash_table_lookup(tracer->join_numbers, join))
                                          : JOIN_AT_EXIT);
}

static void trace_terminator(Tracer *tracer, LLVMValueRef last)
{
    Unit *unit = tracer->unit;
    LLVMValueRef value = LLVMGetNumOperands(last) ? LLVMGetOperand(last, 0) : tracer->none;
    if (LLVMIsAReturnInst(last)) {
        HOOK(tracer, nothing, "leave", tracer->frame, shadow(tracer, value));
    } else if (LLVMIsABranchInst(last) && LLVMIsConditional(last) && !LLVMIsAConstantInt(value) &&
               !block_fetches_argument(LLVMGetSuccessor(last, 0))) {
        HOOK(tracer, nothing, "branch", tracer->frame, site(tracer, last), join_number(tracer, last),
             bits_of(tracer, value), shadow(tracer, value));
    } else if (LLVMIsASwitchInst(last) && width_of(value) && LLVMGetNumSuccessors(last) > 1) {
        unsigned count = LLVMGetNumSuccessors(last) - 1;
        LLVMValueRef *cases = arena_new(&unit->arena, LLVMValueRef, count);
        for (unsigned i = 0; i < count; i++)
            cases[i] = bits_of(tracer, LLVMGetOperand(last, 2 * i + 2));
        HOOK(tracer, nothing, "switch", tracer->frame, site(tracer, last), join_number(tracer, last),
             bits_of(tracer, value), shadow(tracer, value),
             unit_global(unit, LLVMConstArray(unit->i64, cases, count), "dbassay.cases"),
             unit_number(tracer->unit, count));
    }
}

/* Gives the instruction's shadow, or NULL. */
static LLVMValueRef trace_instruction(Tracer *tracer, LLVMValueRef instruction)
{
    TraceOp op = operation_of(instruction);
    LLVMPositionBuilderBefore(tracer->builder, instruction);
    if (LLVMIsATerminatorInst(instruction)) {
        trace_terminator(tracer, instruction);
        return NULL;
    }
    if (op >= TRACE_DIVIDE && op <= TRACE_UNSIGNED_REMAINDER)
        trace_divisor(tracer, instruction);
    LLVMPositionBuilderBefore(tracer->builder, LLVMGetNextInstruction(instruction));
    LLVMValueRef first = LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return is_pointer(first) && !LLVMGetVolatile(instruction)
                   ? HOOK(tracer, i32, "load", address(tracer, first), size_of(tracer, instruction))
                   : NULL;
    case LLVMStore:
        if (is_pointer(LLVMGetOperand(instruction, 1)))
            HOOK(tracer, nothing, "store", address(tracer, LLVMGetOperand(instruction, 1)),
                 size_of(tracer, first), shadow(tracer, first));
        return NULL;
    case LLVMCall:
        return trace_call(tracer, instruction);
    case LLVMSelect:
        return trace_select(tracer, instruction);
    case LLVMGetElementPtr:
        trace_lookup(tracer, instruction);
        return NULL;
    case LLVMExtractValue:
        return trace_part(tracer, instruction);
    default:
        return op                             ? trace_operation(tracer, instruction, op)
               : LLVMIsACastInst(instruction) ? trace_cast(tracer, instruction)
                                              : NULL;
    }
}

static unsigned parameter_width(const Tracer *tracer, unsigned index, LLVMValueRef parameter)
{
    LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(tracer->traced->variant->function, index + 1,
                                                            unit_attribute_kind("byval"));
    return by_value ? TRACE_BY_VALUE +
                          (unsigned)LLVMStoreSizeOfType(tracer->layout, LLVMGetTypeAttributeValue(by_value))
           : g_ptr_array_find(tracer->traced->strings, parameter, NULL) ? TRACE_STRING
           : is_pointer(parameter)                                      ? TRACE_POINTER
                                                                        : width_of(parameter);
}

/* The runtime may give a parameter another value. */
static void trace_entry(Tracer *tracer, const GPtrArray *instructions)
{
    Unit *unit = tracer->unit;
    const Variant *variant = tracer->traced->variant;
    unsigned most = 0;
    for (guint i = 0; i < instructions->len; i++)
        if (LLVMIsACallInst(instructions->pdata[i]))
            most = MAX(most, LLVMGetNumArgOperands(instructions->pdata[i]));
    LLVMPositionBuilderBefore(tracer->builder, instructions->pdata[0]);
    unsigned words = (sizeof(TraceFrame) + most * sizeof(TraceValue)) / sizeof(int64_t);
    tracer->frame = address(tracer, LLVMBuildAlloca(tracer->builder, LLVMArrayType(unit->i64, words), ""));
    tracer->base = LLVMBuildLoad2(tracer->builder, unit->i32, tracer->first_site, "");
    HOOK(tracer, nothing, "enter", tracer->frame, address(tracer, variant->original),
         unit_string(unit, tracer->name));
    g_autoptr(GHashTable) replacements = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < LLVMCountParams(variant->function); i++) {
        LLVMValueRef parameter = LLVMGetParam(variant->function, i);
        unsigned width = parameter_width(tracer, i, parameter);
        LLVMValueRef bits = HOOK(tracer, i64, "parameter", tracer->frame, bits_of(tracer, parameter),
                                 unit_number(tracer->unit, width));
        LLVMValueRef value = width && width <= TRACE_STRING ? from_bits(tracer, bits, parameter) : parameter;
        g_hash_table_insert(replacements, parameter, value);
        g_hash_table_insert(tracer->shadows, value, HOOK(tracer, i32, "parameter_node", tracer->frame));
    }
    for (guint i = 0; i < instructions->len; i++) {
        for (unsigned o = 0; o < (unsigned)LLVMGetNumOperands(instructions->pdata[i]); o++) {
            LLVMValueRef value = g_hash_table_lookup(replacements, LLVMGetOperand(instructions->pdata[i], o));
            if (value)
                LLVMSetOperand(instructions->pdata[i], o, value);
        }
    }
}

static void finish_phi(const Tracer *tracer, LLVMValueRef phi)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef node = shadow(tracer, LLVMGetIncomingValue(phi, i));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        LLVMAddIncoming(shadow(tracer, phi), &node, &from, 1);
    }
}

static void trace_join(const Tracer *tracer, LLVMBasicBlockRef block)
{
    unsigned join = GPOINTER_TO_UINT(g_hash_table_lookup(tracer->join_numbers, block));
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first) || LLVMIsALandingPadInst(first))
        first = LLVMGetNextInstruction(first);
    LLVMPositionBuilderBefore(tracer->builder, first);
    if (join)
        HOOK(tracer, nothing, "join", tracer->frame, unit_number(tracer->unit, join));
}

static void trace_function(Tracer *tracer)
{
    Unit *unit = tracer->unit;
    const Variant *variant = tracer->traced->variant;
    size_t length;
    tracer->name = LLVMGetValueName2(variant->original, &length);
    tracer->shape = shape_of_variant(unit, variant);
    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    for (guint i = 0; i < tracer->shape.order->len; i++)
        FOR_INSTRUCTIONS(instruction, tracer->shape.order->pdata[i])
            g_ptr_array_add(instructions, instruction);
    trace_entry(tracer, instructions);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        LLVMPositionBuilderBefore(tracer->builder, instruction);
        g_hash_table_insert(tracer->shadows, instruction,
                            LLVMIsAPHINode(instruction) ? LLVMBuildPhi(tracer->builder, unit->i32, "")
                                                        : trace_instruction(tracer, instruction));
    }
    for (guint i = 0; i < instructions->len; i++)
        if (LLVMIsAPHINode(instructions->pdata[i]))
            finish_phi(tracer, instructions->pdata[i]);
    for (guint i = 0; i < tracer->shape.order->len; i++)
        trace_join(tracer, tracer->shape.order->pdata[i]);
    /* Optimising it would slow the build for little. */
    if (variant->function != variant->original) {
        unit_remove_attribute(variant->function, "optsize");
        unit_remove_attribute(variant->function, "minsize");
        unit_add_attribute(unit, variant->function, "optnone");
    }
}

void trace_pass_instrument(Unit *unit, const GPtrArray *copies)
{
    if (!copies->len)
        return;
    g_autoptr(GString) sites = g_string_new(NULL);
    g_autoptr(GHashTable) shadows = g_hash_table_new(NULL, NULL), join_numbers = g_hash_table_new(NULL, NULL);
    Tracer tracer = {unit,
                     unit->builder,
                     LLVMGetModuleDataLayout(unit->module),
                     {.text = sites},
                     LLVMConstNull(unit->i32),
                     .shadows = shadows,
                     .join_numbers = join_numbers};
    tracer.first_site = LLVMConstPointerCast(unit_global(unit, tracer.none, "dbassay.first_site"),
                                             LLVMPointerType(unit->i32, 0));
    FOR_EACH(const Traced, traced, copies) {
        tracer.traced = traced;
        trace_function(&tracer);
    }
    unit_at_start(unit);
    LLVMBuildStore(
        unit->builder,
        HOOK(&tracer, i32, "unit", unit_string(unit, sites->str), unit_number(unit, tracer.sites.count)),
        tracer.first_site);
}
