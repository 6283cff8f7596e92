/* Makes one branch of two that compare the same value with constants. The first alone is often unpredictable,
 * and with a probe on each edge the optimiser cannot join them. */
#include "instrument/graph.h"

/* The comparison with a constant on which the block branches; or NULL. */
static LLVMValueRef final_test(const Block *block)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->code);
    LLVMValueRef test =
        LLVMIsABranchInst(end) && block->out->len == 2 ? LLVMIsAICmpInst(LLVMGetCondition(end)) : NULL;
    return test && test == LLVMGetPreviousInstruction(end) && LLVMIsAConstantInt(LLVMGetOperand(test, 1))
               ? test
               : NULL;
}

/* Whether the block of `second` does nothing but read again what was read just before `first`. */
static bool reads_again(LLVMValueRef first, LLVMValueRef second)
{
    if (!unit_reads_same(LLVMGetOperand(first, 0), LLVMGetOperand(second, 0)))
        return false;
    while ((second = LLVMGetPreviousInstruction(second)))
        if (!(first = LLVMGetPreviousInstruction(first)) || !unit_reads_same(first, second))
            return false;
    return true;
}

bool range_test_probe(Graph *graph, const Edge *edge)
{
    LLVMValueRef first = final_test(edge->from);
    bool leaves_if_true = edge->from->out->pdata[0] == edge;
    const Block *next = first ? ((const Edge *)edge->from->out->pdata[leaves_if_true])->to : NULL;
    LLVMValueRef second = next && next->in->len == 1 && next->node->is_implied ? final_test(next) : NULL;
    if (!second || !reads_again(first, second) || LLVMIsAPHINode(LLVMGetFirstInstruction(edge->to->code)))
        return false;
    Edge *other = next->out->pdata[((const Edge *)next->out->pdata[0])->to != edge->to];
    if (other->to != edge->to || !other->flag || other->place)
        return false;
    other->place = edge->place;
    LLVMBuilderRef builder = graph->unit->builder;
    probes_set(graph->probes, 0,
               LLVMBuildSelect(builder, first,
                               unit_number(graph->unit, (leaves_if_true ? edge : other)->flag),
                               unit_number(graph->unit, (leaves_if_true ? other : edge)->flag), ""));
    LLVMValueRef end = LLVMGetBasicBlockTerminator(edge->from->code);
    LLVMPositionBuilderBefore(builder, end);
    LLVMValueRef early = LLVMBuildICmp(builder, LLVMGetICmpPredicate(second), LLVMGetOperand(first, 0),
                                       LLVMGetOperand(second, 1), "");
    if (leaves_if_true != (next->out->pdata[0] == other))
        early = LLVMBuildNot(builder, early, "");
    LLVMSetCondition(end, (leaves_if_true ? LLVMBuildOr : LLVMBuildAnd)(builder, first, early, ""));
    return true;
}
