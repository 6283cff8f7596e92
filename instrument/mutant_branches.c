/* Negated conditions, and && for ||. Clang makes branches of these operators, and names the blocks after
 * them. */
#include "instrument/mutator.h"

#include <string.h>

static bool is_conditional(LLVMValueRef end)
{
    return LLVMIsABranchInst(end) && LLVMIsConditional(end);
}

static bool starts_operand(LLVMBasicBlockRef block)
{
    const char *name = LLVMGetBasicBlockName(block);
    return (g_str_has_prefix(name, "land.") || g_str_has_prefix(name, "lor.") ||
            g_str_has_prefix(name, "cond.")) &&
           !strstr(name, ".end");
}

/* Without any ! before it. */
static LLVMValueRef condition_of(LLVMValueRef branch)
{
    LLVMValueRef condition = LLVMGetCondition(branch);
    while (LLVMIsABinaryOperator(condition) && value_is_named(condition, "lnot"))
        condition = LLVMGetOperand(condition, 0);
    return LLVMIsAInstruction(condition) && !LLVMIsAPHINode(condition) ? condition : NULL;
}

void mutator_find_conditions(Mutator *mutator)
{
    FOR_EACH(const Block, block, mutator->graph->blocks) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block->code);
        if (!is_conditional(end))
            continue;
        if (starts_operand(LLVMGetSuccessor(end, 0)) || starts_operand(LLVMGetSuccessor(end, 1)))
            g_ptr_array_add(mutator->joints, (void *)graph_code(mutator->graph, end));
        void *place = condition_of(end) ? (void *)graph_code(mutator->graph, condition_of(end)) : NULL;
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(mutator->conditions, place));
        g_hash_table_insert(mutator->conditions, place, GUINT_TO_POINTER(count + 1));
    }
}

/* Whether the text, with its macros, has no branches of its own. */
static bool is_simple(const Mutator *mutator, Span text)
{
    FOR_EACH(const char, joint, mutator->joints)
        if (joint && text.start <= joint && joint < text.end)
            return false;
    return text.start < text.end;
}

static bool is_whole_condition(const Source *source, Span text)
{
    const char *before = code_previous_end(source, text.start) - 1, *after = code_skip_space(text.end);
    if (*before != '(' || *after != ')')
        return strchr("(&|", *before) && strchr(")&|", *after);
    return strchr("(!&|", code_previous_end(source, before)[-1]) || code_follows_word(source, before, "if") ||
           code_follows_word(source, before, "while");
}

/* A comparison is negated by its operator instead. */
static void negate(Mutator *mutator)
{
    Graph *graph = mutator->graph;
    LLVMValueRef condition = condition_of(mutator->instruction);
    const char *place = condition ? graph_code(graph, condition) : NULL;
    if (!place || (value_is_named(condition, "cmp") && strchr("<>=!", *place)) ||
        GPOINTER_TO_UINT(g_hash_table_lookup(mutator->conditions, place)) != 1)
        return;
    Span text = {code_operand_start(graph->source, place), code_operand_end(graph->source, place)};
    if (!is_simple(mutator, text) || !is_whole_condition(graph->source, text))
        return;
    const char *written = source_text(graph->source, text, &graph->arena);
    LLVMValueRef on = mutator_add(mutator, "negate", text, arena_printf(&graph->arena, "!(%s)", written));
    LLVMValueRef copy = on ? graph_in_target(graph, mutator->instruction) : NULL;
    if (copy)
        LLVMSetCondition(copy, LLVMBuildXor(mutator->builder, LLVMGetCondition(copy), on, ""));
}

static LLVMBasicBlockRef copy_of_block(const Mutator *mutator, LLVMBasicBlockRef block)
{
    return LLVMValueAsBasicBlock(graph_in_target(mutator->graph, LLVMBasicBlockAsValue(block)));
}

/* The left operand now decides when it did not, and with the other result. */
static void swap_in_value(const Mutator *mutator, LLVMValueRef on, LLVMBasicBlockRef join)
{
    LLVMValueRef branch = graph_in_target(mutator->graph, mutator->instruction);
    LLVMValueRef phi = LLVMGetFirstInstruction(copy_of_block(mutator, join));
    LLVMSetCondition(branch, LLVMBuildXor(mutator->builder, LLVMGetCondition(branch), on, ""));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == LLVMGetInstructionParent(branch))
            LLVMSetOperand(phi, i, LLVMBuildXor(mutator->builder, LLVMGetIncomingValue(phi, i), on, ""));
}

/* What went to the right operand now goes past it, and what went past it goes to it. */
static void swap_in_branch(const Mutator *mutator, LLVMValueRef on, unsigned to_right, LLVMBasicBlockRef past)
{
    LLVMBuilderRef builder = mutator->builder;
    LLVMTypeRef i8 = mutator->graph->unit->i8;
    LLVMValueRef branch = graph_in_target(mutator->graph, mutator->instruction);
    LLVMValueRef decides =
        to_right ? LLVMGetCondition(branch) : LLVMBuildNot(builder, LLVMGetCondition(branch), "");
    LLVMValueRef way = LLVMBuildAdd(builder, LLVMBuildZExt(builder, decides, i8, ""),
                                    LLVMBuildSExt(builder, on, i8, ""), "");
    LLVMValueRef choice = LLVMBuildSwitch(builder, way, LLVMGetSuccessor(branch, to_right), 2);
    LLVMAddCase(choice, LLVMConstInt(i8, 1, false), LLVMGetSuccessor(branch, !to_right));
    LLVMAddCase(choice, LLVMConstAllOnes(i8), copy_of_block(mutator, past));
    LLVMInstructionEraseFromParent(branch);
}

/* Where the right operand goes that the left cannot; NULL unless they share their other way out. */
static LLVMBasicBlockRef own_exit(LLVMBasicBlockRef right, LLVMBasicBlockRef shared)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(right);
    for (unsigned i = 0; is_conditional(end) && i < 2; i++)
        if (LLVMGetSuccessor(end, i) == shared &&
            !LLVMIsAPHINode(LLVMGetFirstInstruction(LLVMGetSuccessor(end, !i))))
            return LLVMGetSuccessor(end, !i);
    return NULL;
}

/* Only between two simple operands, which the mutant's text puts in parentheses. */
static void swap_logic(Mutator *mutator)
{
    Graph *graph = mutator->graph;
    const char *at = mutator->code;
    if (!strchr("&|", at[0]) || at[1] != at[0])
        return;
    Span left = {code_operand_start(graph->source, at), code_previous_end(graph->source, at)};
    Span right = {code_skip_space(at + 2), code_operand_end(graph->source, at + 2)};
    /* In a && b || c, the left operand of || is more than b. */
    if (!is_simple(mutator, left) || !is_simple(mutator, right) ||
        (*at == '|' &&
         (code_previous_end(graph->source, left.start)[-1] == '&' || *code_skip_space(right.end) == '&')))
        return;
    const char *family = *at == '&' ? "land." : "lor.";
    for (unsigned i = 0; i < 2; i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(mutator->instruction, i);
        LLVMBasicBlockRef other = LLVMGetSuccessor(mutator->instruction, !i), past = own_exit(next, other);
        bool is_value =
            strstr(LLVMGetBasicBlockName(next), ".rhs") && LLVMIsAPHINode(LLVMGetFirstInstruction(other));
        if (next != LLVMGetNextBasicBlock(LLVMGetInstructionParent(mutator->instruction)) ||
            !g_str_has_prefix(LLVMGetBasicBlockName(next), family) || (!past && !is_value))
            continue;
        const char *after =
            arena_printf(&graph->arena, "(%s %s %s)", source_text(graph->source, left, &graph->arena),
                         *at == '&' ? "||" : "&&", source_text(graph->source, right, &graph->arena));
        LLVMValueRef on = mutator_add(mutator, "logical", (Span){left.start, right.end}, after);
        if (on && is_value)
            swap_in_value(mutator, on, other);
        else if (on)
            swap_in_branch(mutator, on, i, past);
        return;
    }
}

void mutate_branch(Mutator *mutator)
{
    negate(mutator);
    swap_logic(mutator);
}
