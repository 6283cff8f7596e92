#include "base/random.h"
#include "instrument/mutator.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_MUTANT = 2000 };

static const struct {
    const char *name, *before, *after;
    LLVMOpcode integer, real; /* what replaces it */
} arithmetic[] = {
    {"add", "+", "-", LLVMSub, LLVMFSub},   {"add", "+=", "-=", LLVMSub, LLVMFSub},
    {"sub", "-", "+", LLVMAdd, LLVMFAdd},   {"sub", "-=", "+=", LLVMAdd, LLVMFAdd},
    {"inc", "++", "--", LLVMSub, LLVMFSub}, {"dec", "--", "++", LLVMSub, LLVMFSub},
    {"mul", "*", "/", LLVMSDiv, LLVMFDiv},  {"mul", "*=", "/=", LLVMSDiv, LLVMFDiv},
    {"div", "/", "*", LLVMMul, LLVMFMul},   {"div", "/=", "*=", LLVMMul, LLVMFMul},
    {"rem", "%", "*", LLVMMul, LLVMFMul},   {"rem", "%=", "*=", LLVMMul, LLVMFMul},
    {"or", "|=", "&=", LLVMAnd, LLVMAnd},   {"and", "&=", "|=", LLVMOr, LLVMOr},
};

static const struct {
    const char *before, *boundary, *opposite;
} comparisons[] = {{"<", "<=", ">="}, {"<=", "<", ">"},   {">", ">=", "<="},
                   {">=", ">", "<"},  {"==", NULL, "!="}, {"!=", NULL, "=="}};

static LLVMValueRef load_switch(const Graph *graph)
{
    Unit *unit = graph->unit;
    return LLVMBuildLoad2(unit->builder, unit->i64,
                          probes_variable(graph->probes, unit->i64, "dbassay_mutant"), "");
}

/* It runs only for one of its own mutants, and is not worth the time that optimising takes. */
static const Variant *make_variant(const Mutator *mutator)
{
    Unit *unit = mutator->graph->unit;
    LLVMValueRef on = unit_global(unit, LLVMConstNull(unit->i8), "dbassay.mutated");
    const Variant *variant = variant_new(unit, mutator->graph->function, "mutated", on);
    if (variant && variant->function != variant->original) {
        unit_remove_attribute(variant->function, "optsize");
        unit_remove_attribute(variant->function, "minsize");
        unit_add_attribute(unit, variant->function, "optnone");
    }
    unit_at_start(unit);
    LLVMValueRef function =
        LLVMBuildLShr(unit->builder, load_switch(mutator->graph), LLVMConstInt(unit->i64, 32, false), "");
    LLVMValueRef is_ours = LLVMBuildICmp(unit->builder, LLVMIntEQ, function,
                                         LLVMConstInt(unit->i64, mutator->function_hash, false), "");
    LLVMBuildStore(unit->builder, LLVMBuildZExt(unit->builder, is_ours, unit->i8, ""), on);
    return variant;
}

/* Of the line without its spacing, and so unmoved by edits elsewhere. */
static uint32_t mutant_hash(Mutator *mutator, Span lines, Span before, const char *after)
{
    const Source *source = mutator->graph->source;
    uint64_t hash = random_hash(0, after, strcspn(after, "\r\n"));
    for (const char *at = lines.start; at < lines.end; at++)
        if (!g_ascii_isspace(*at))
            hash = random_at(hash + (at == before.start), (uint8_t)source->text[at - source->code]);
    while (!g_hash_table_add(mutator->hashes, GUINT_TO_POINTER((uint32_t)hash)))
        hash = random_at(hash, 0);
    return (uint32_t)hash;
}

LLVMValueRef mutator_add(Mutator *mutator, const char *op, Span before, const char *after)
{
    Graph *graph = mutator->graph;
    const Node *node = g_hash_table_lookup(graph->node_of, mutator->instruction);
    if (!node || !node->lines->len || before.start >= before.end)
        return NULL;
    Span lines = source_whole_lines(graph->source, before);
    if (lines.end - lines.start > LONGEST_MUTANT ||
        memchr(before.start, '#', (size_t)(before.end - before.start)) ||
        (!mutator->variant && !(mutator->variant = make_variant(mutator))))
        return NULL;
    uint64_t setting = (uint64_t)mutator->function_hash << 32 | mutant_hash(mutator, lines, before, after);
    g_string_append_printf(graph->probes->map, "m\t%u\t%s\t%u\t%td\t%016" PRIx64, node->number, op,
                           source_line_of(graph->source, before.start), before.start - lines.start + 1,
                           setting);
    const char *texts[] = {source_text(graph->source, before, &graph->arena), after,
                           source_text(graph->source, lines, &graph->arena)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *escaped = g_strescape(texts[i], "\"");
        g_string_append_printf(graph->probes->map, "\t%s", escaped);
    }
    g_string_append_c(graph->probes->map, '\n');
    graph->target = mutator->variant;
    graph_enter_before(graph, mutator->instruction);
    return LLVMBuildICmp(mutator->builder, LLVMIntEQ, load_switch(graph),
                         LLVMConstInt(graph->unit->i64, setting, false), "");
}

static LLVMValueRef operand(const Mutator *mutator, unsigned index)
{
    return LLVMGetOperand(graph_in_target(mutator->graph, mutator->instruction), index);
}

static void replace_operand(const Mutator *mutator, LLVMValueRef on, unsigned index, LLVMValueRef other)
{
    LLVMSetOperand(graph_in_target(mutator->graph, mutator->instruction), index,
                   LLVMBuildSelect(mutator->builder, on, other, operand(mutator, index), ""));
}

/* With no `other`, it is negated. */
static void replace_result(const Mutator *mutator, LLVMValueRef on, LLVMValueRef other)
{
    LLVMValueRef copy = graph_in_target(mutator->graph, mutator->instruction);
    LLVMValueRef gap = LLVMGetUndef(LLVMTypeOf(copy));
    LLVMPositionBuilderBefore(mutator->builder, LLVMGetNextInstruction(copy));
    LLVMValueRef choice = other ? LLVMBuildSelect(mutator->builder, on, other, gap, "")
                                : LLVMBuildXor(mutator->builder, on, gap, "");
    LLVMReplaceAllUsesWith(copy, choice);
    LLVMSetOperand(choice, other ? 2 : 1, copy);
}

static bool is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

static bool is_real(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMDoubleTypeKind || LLVMGetTypeKind(type) == LLVMFloatTypeKind;
}

/* Its end, if that operator is at `at`; else NULL. */
static const char *operator_end(const char *at, const char *text)
{
    size_t length = strlen(text);
    return strncmp(at, text, length) == 0 && (length > 1 || (at[1] != '=' && at[1] != at[0])) ? at + length
                                                                                              : NULL;
}

/* Adds 1 to the number that is written at `at`, if it is that operand. */
static void mutate_constant(Mutator *mutator, const char *at, unsigned index)
{
    LLVMValueRef constant = LLVMGetOperand(mutator->instruction, index);
    LLVMTypeRef type = LLVMTypeOf(constant);
    char *end, after[G_ASCII_DTOSTR_BUF_SIZE];
    at = code_skip_space(at);
    double value = g_ascii_isdigit(*at) ? g_ascii_strtod(at, &end) : -1;
    LLVMBool is_inexact;
    /* A byte may be a _Bool. */
    bool matches = LLVMIsAConstantInt(constant)
                       ? LLVMGetIntTypeWidth(type) > 8 && LLVMGetIntTypeWidth(type) <= 64 &&
                             (double)LLVMConstIntGetZExtValue(constant) == value
                       : LLVMIsAConstantFP(constant) && is_real(type) &&
                             (float)LLVMConstRealGetDouble(constant, &is_inexact) == (float)value;
    if (value < 0 || value >= G_MAXINT32 || !matches || strchr("*/%", *code_skip_space(code_skip_name(end))))
        return;
    g_ascii_formatd(after, sizeof after - 2, "%.15g", value + 1);
    if (memchr(at, '.', (size_t)(end - at)) && !strchr(after, '.'))
        g_strlcat(after, ".0", sizeof after);
    LLVMValueRef on = mutator_add(mutator, "constant", (Span){at, end}, after);
    if (on)
        replace_operand(mutator, on, index,
                        is_real(type) ? LLVMConstRealOfString(type, after)
                                      : LLVMConstInt(type, (uint64_t)value + 1, false));
}

static void mutate_arithmetic(Mutator *mutator)
{
    LLVMBuilderRef builder = mutator->builder;
    LLVMTypeRef type = LLVMTypeOf(mutator->instruction);
    for (size_t i = 0; i < G_N_ELEMENTS(arithmetic) && (is_integer(type) || is_real(type)); i++) {
        Span text = {mutator->code, operator_end(mutator->code, arithmetic[i].before)};
        if (!text.end || !value_is_named(mutator->instruction, arithmetic[i].name))
            continue;
        mutate_constant(mutator, text.end, 1);
        LLVMValueRef on = mutator_add(mutator, "arithmetic", text, arithmetic[i].after);
        if (!on)
            return;
        LLVMOpcode opcode = is_real(type) ? arithmetic[i].real : arithmetic[i].integer;
        LLVMValueRef right = operand(mutator, 1);
        if (opcode == LLVMSDiv)
            right = LLVMBuildSelect(builder, on, right, LLVMConstInt(type, 1, false), "");
        replace_result(mutator, on, LLVMBuildBinOp(builder, opcode, operand(mutator, 0), right, ""));
    }
}

static void mutate_comparison(Mutator *mutator)
{
    LLVMValueRef test = mutator->instruction;
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons) && is_integer(LLVMTypeOf(test)); i++) {
        Span text = {mutator->code, operator_end(mutator->code, comparisons[i].before)};
        if (!text.end || !value_is_named(test, "cmp"))
            continue;
        mutate_constant(mutator, text.end, 1);
        const char *boundary = comparisons[i].boundary;
        LLVMValueRef on = boundary ? mutator_add(mutator, "relational", text, boundary) : NULL;
        /* LLVM numbers < and <=, and > and >=, as pairs. */
        if (on)
            replace_result(mutator, on,
                           LLVMIsAICmpInst(test)
                               ? LLVMBuildICmp(mutator->builder, LLVMGetICmpPredicate(test) ^ 1,
                                               operand(mutator, 0), operand(mutator, 1), "")
                               : LLVMBuildFCmp(mutator->builder, LLVMGetFCmpPredicate(test) ^ 1,
                                               operand(mutator, 0), operand(mutator, 1), ""));
        if ((on = mutator_add(mutator, boundary ? "negate" : "relational", text, comparisons[i].opposite)))
            replace_result(mutator, on, NULL);
    }
}

static bool has_effects(Span text)
{
    for (const char *at = text.start; at < text.end; at++)
        if (strchr("(=", *at) || (strchr("+-", *at) && at[1] == *at))
            return true;
    return false;
}

/* The value is the first operand of a ret, or of a store to where clang keeps it. */
static void mutate_return(Mutator *mutator)
{
    Graph *graph = mutator->graph;
    LLVMBuilderRef builder = mutator->builder;
    LLVMValueRef value = LLVMGetOperand(mutator->instruction, 0);
    LLVMTypeRef type = LLVMTypeOf(value);
    Span text = {.start = code_skip_space(code_skip_name(mutator->code))};
    text.end = code_previous_end(graph->source, code_find(text.start, ";"));
    const char *written =
        source_text(graph->source, (Span){text.start, MAX(text.start, text.end)}, &graph->arena);
    LLVMValueRef on, zero = LLVMConstNull(type);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind && value != zero) {
        const char *after = has_effects(text) ? arena_printf(&graph->arena, "(%s), NULL", written) : "NULL";
        if ((on = mutator_add(mutator, "return", text, after)))
            replace_operand(mutator, on, 0, zero);
    } else if (is_integer(type) || is_real(type)) {
        const char *after = value == zero           ? "1"
                            : LLVMIsConstant(value) ? "0"
                                                    : arena_printf(&graph->arena, "!(%s)", written);
        if (!(on = mutator_add(mutator, "return", text, after)))
            return;
        value = operand(mutator, 0);
        replace_operand(
            mutator, on, 0,
            is_real(type)
                ? LLVMBuildUIToFP(builder, LLVMBuildFCmp(builder, LLVMRealOEQ, value, zero, ""), type, "")
                : LLVMBuildZExtOrBitCast(builder, LLVMBuildIsNull(builder, value, ""), type, ""));
    }
}

/* Clang returns a small struct as an integer or a pointer, which it loads from "retval". */
static bool returns_through_memory(LLVMValueRef function)
{
    return value_is_named(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)), "retval") &&
           LLVMGetTypeKind(LLVMGetAllocatedType(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)))) ==
               LLVMStructTypeKind;
}

static void mutate_store(Mutator *mutator)
{
    const char *assignment = operator_end(code_skip_space(code_skip_name(mutator->code)), "=");
    if (assignment)
        mutate_constant(mutator, assignment, 0);
    else if (code_is_word(mutator->code, "return") &&
             value_is_named(LLVMGetOperand(mutator->instruction, 1), "retval"))
        mutate_return(mutator);
}

static LLVMValueRef do_nothing(Unit *unit)
{
    LLVMValueRef function = LLVMGetNamedFunction(unit->module, "dbassay_nothing");
    return function ? function
                    : LLVMAddFunction(unit->module, "dbassay_nothing",
                                      LLVMFunctionType(unit->nothing, NULL, 0, false));
}

static bool can_remove(const Mutator *mutator, const char *end)
{
    LLVMValueRef call = mutator->instruction, callee = LLVMGetCalledValue(call);
    const Source *source = mutator->graph->source;
    unsigned always_inline = LLVMGetEnumAttributeKindForName("alwaysinline", strlen("alwaysinline"));
    bool is_statement =
        *code_skip_space(end) == ';' && (strchr(";{}):", code_previous_end(source, mutator->code)[-1]) ||
                                         code_follows_word(source, mutator->code, "else"));
    return is_statement && !LLVMGetFirstUse(call) && !LLVMIsAUnreachableInst(LLVMGetNextInstruction(call)) &&
           LLVMIsAFunction(callee) && !value_is_named(callee, "free") &&
           LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMX86_FP80TypeKind &&
           !LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, always_inline);
}

static void mutate_call(Mutator *mutator, const char *callee)
{
    Graph *graph = mutator->graph;
    const char *open = code_skip_space(code_skip_name(mutator->code)), *end = open;
    if (!code_is_word(mutator->code, callee) || *open != '(')
        return;
    for (unsigned i = 0; end == open || *end == ','; i++) {
        if (i < LLVMGetNumArgOperands(mutator->instruction))
            mutate_constant(mutator, end + 1, i);
        end = code_find(end + 1, ",");
    }
    if (*end++ != ')' || !can_remove(mutator, end))
        return;
    const char *arguments = has_effects((Span){open + 1, end})
                                ? source_text(graph->source, (Span){open, end}, &graph->arena)
                                : "0";
    LLVMValueRef on = mutator_add(mutator, "remove-call", (Span){mutator->code, end},
                                  arena_printf(&graph->arena, "(void)%s", arguments));
    unsigned last = (unsigned)LLVMGetNumOperands(mutator->instruction) - 1;
    if (on)
        replace_operand(mutator, on, last,
                        LLVMConstPointerCast(do_nothing(graph->unit), LLVMTypeOf(operand(mutator, last))));
}

static void mutate(Mutator *mutator, LLVMValueRef instruction)
{
    mutator->instruction = instruction;
    if (!(mutator->code = graph_code(mutator->graph, instruction)))
        return;
    const char *callee = unit_callee_name(instruction);
    if (callee)
        mutate_call(mutator, callee);
    else if (LLVMIsABinaryOperator(instruction))
        mutate_arithmetic(mutator);
    else if (LLVMIsACmpInst(instruction))
        mutate_comparison(mutator);
    else if (LLVMIsAStoreInst(instruction))
        mutate_store(mutator);
    else if (LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction))
        mutate_branch(mutator);
    else if (LLVMIsAReturnInst(instruction) && LLVMGetNumOperands(instruction) &&
             code_is_word(mutator->code, "return") && !returns_through_memory(mutator->graph->function))
        mutate_return(mutator);
}

void mutants_add(Graph *graph, const char *file)
{
    size_t length;
    g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL), conditions = g_hash_table_new(NULL, NULL);
    uint64_t hash = random_stream(random_stream(0, file), LLVMGetValueName2(graph->function, &length));
    Mutator mutator = {graph,
                       graph->unit->builder,
                       .function_hash = (uint32_t)hash | 1,
                       .hashes = hashes,
                       .joints = arena_list(&graph->arena),
                       .conditions = conditions};
    mutator_find_conditions(&mutator);
    const GPtrArray *blocks = variant_own_blocks(graph->unit, graph->function);
    for (guint i = 0; i < blocks->len; i++)
        FOR_INSTRUCTIONS(instruction, blocks->pdata[i])
            mutate(&mutator, instruction);
}
