#include "instrument/graph.h"

#include <string.h>

enum { MOST_LINES_AFTER_LABEL = 5 };

static const char *const return_twice[] = {"setjmp", "_setjmp",    "sigsetjmp",           "__sigsetjmp",
                                           "vfork",  "getcontext", "llvm.eh.sjlj.setjmp", NULL};

bool value_is_named(LLVMValueRef value, const char *name)
{
    size_t length;
    const char *own = LLVMGetValueName2(value, &length);
    if (length < strlen(name) || strncmp(own, name, strlen(name)) != 0)
        return false;
    own += strlen(name);
    return !own[strspn(own, G_CSET_DIGITS)];
}

unsigned graph_line(const Graph *graph, LLVMValueRef instruction)
{
    unsigned length, line = LLVMGetDebugLocLine(instruction);
    return line && LLVMGetDebugLocFilename(instruction, &length) ==
                       LLVMGetDebugLocFilename(graph->function, &length)
               ? line
               : 0;
}

const char *graph_code(const Graph *graph, LLVMValueRef instruction)
{
    return source_at(graph->source, graph_line(graph, instruction), LLVMGetDebugLocColumn(instruction));
}

/* As gcov has it: no line for a jump that nobody wrote, nor for the brace after the last return. */
static unsigned counted_line(const Graph *graph, LLVMValueRef instruction)
{
    const char *code = graph_code(graph, instruction);
    if (LLVMIsAUnreachableInst(instruction) || block_fetches_argument(LLVMGetInstructionParent(instruction)))
        return 0;
    if (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction) && !code_is_word(code, "break") &&
        !code_is_word(code, "continue") && !code_is_word(code, "goto") && !code_is_word(code, "return"))
        return 0;
    if (code && *code == '}' && !(LLVMIsAReturnInst(instruction) && !LLVMGetNumOperands(instruction)))
        return 0;
    return graph_line(graph, instruction);
}

static Node *add_node(Graph *graph, LLVMValueRef first)
{
    Node *node = arena_copy(&graph->arena, &(Node){first, .lines = arena_list(&graph->arena)}, sizeof *node);
    if (!graph->nodes->len)
        g_ptr_array_add(node->lines, GUINT_TO_POINTER(LLVMGetDebugLocLine(graph->function)));
    g_ptr_array_add(graph->nodes, node);
    return node;
}

static bool starts_case(const Source *source, unsigned line)
{
    const char *start = source_at(source, line, 1);
    start = start ? code_skip_space(start) : NULL;
    return code_is_word(start, "case") || code_is_word(start, "default");
}

/* It has no instruction, but gcov counts the first of the labels before a statement. */
static void add_case_label(const Graph *graph, const Block *block)
{
    const char *name = LLVMGetBasicBlockName(block->code);
    GPtrArray *lines = block->node->lines;
    if (!lines->len || !(g_str_has_prefix(name, "sw.bb") || g_str_has_prefix(name, "sw.default")))
        return;
    unsigned first = GPOINTER_TO_UINT(lines->pdata[0]), line = first;
    while (line && first - line < MOST_LINES_AFTER_LABEL && !starts_case(graph->source, line))
        line--;
    if (line == first || !starts_case(graph->source, line))
        return;
    while (starts_case(graph->source, line - 1) &&
           code_previous_end(graph->source, source_at(graph->source, line, 1))[-1] == ':')
        line--;
    g_ptr_array_add(lines, GUINT_TO_POINTER(line));
}

static void add_nodes(Graph *graph, Block *block)
{
    Node *node = NULL;
    FOR_INSTRUCTIONS(instruction, block->code) {
        if (LLVMIsADbgInfoIntrinsic(instruction) || LLVMIsAPHINode(instruction) ||
            LLVMIsALandingPadInst(instruction) ||
            (!node && LLVMIsAAllocaInst(instruction) && !block->in->len))
            continue;
        if (!node)
            node = block->node = add_node(graph, instruction);
        void *line = GUINT_TO_POINTER(counted_line(graph, instruction));
        if (line && !g_ptr_array_find(node->lines, line, NULL)) {
            node = node->calls ? add_node(graph, instruction) : node;
            if (!node->lines->len)
                node->column = LLVMGetDebugLocColumn(instruction);
            g_ptr_array_add(node->lines, line);
        }
        g_hash_table_insert(graph->node_of, instruction, node);
        const char *callee = unit_callee_name(instruction);
        node->calls |= LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction);
        block->last = node;
        graph->is_plain &= !callee || !g_strv_contains(return_twice, callee);
    }
}

static Block *explore(Graph *graph, LLVMBasicBlockRef code, GHashTable *blocks)
{
    Arena *arena = &graph->arena;
    Block *block = arena_new(arena, Block, 1);
    *block = (Block){code, .index = G_MAXUINT, .out = arena_list(arena), .in = arena_list(arena)};
    g_hash_table_insert(blocks, code, block);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(code);
    graph->is_plain &= LLVMIsABranchInst(end) || LLVMIsASwitchInst(end) || !LLVMGetNumSuccessors(end);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(end, i);
        if (!g_hash_table_add(seen, next))
            continue;
        Block *to = g_hash_table_lookup(blocks, next);
        if (to)
            to->is_loop_start |= to->index == G_MAXUINT;
        else
            to = explore(graph, next, blocks);
        Edge *edge = arena_copy(arena, &(Edge){block, .to = to}, sizeof *edge);
        g_ptr_array_add(block->out, edge);
        g_ptr_array_add(to->in, edge);
    }
    block->index = graph->blocks->len;
    g_ptr_array_add(graph->blocks, block);
    return block;
}

static int latest_first(const void *a, const void *b)
{
    return (int)(*(Block *const *)b)->index - (int)(*(Block *const *)a)->index;
}

Graph *graph_new(Probes *probes, LLVMValueRef function, const Source *source)
{
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){probes,          probes->unit, function, source, .node_of = g_hash_table_new(NULL, NULL),
                     .is_plain = true};
    graph->blocks = arena_list(&graph->arena);
    graph->nodes = arena_list(&graph->arena);
    graph->edges = arena_list(&graph->arena);
    g_autoptr(GHashTable) blocks = g_hash_table_new(NULL, NULL);
    explore(graph, LLVMGetEntryBasicBlock(function), blocks);
    g_ptr_array_sort(graph->blocks, latest_first);
    FOR_BLOCKS(code, function) {
        Block *block = g_hash_table_lookup(blocks, code);
        if (!block)
            continue;
        add_nodes(graph, block);
        add_case_label(graph, block);
        FOR_EACH(Edge, edge, block->out) {
            edge->index = graph->edges->len;
            g_ptr_array_add(graph->edges, edge);
        }
    }
    return graph;
}

void graph_free(Graph *graph)
{
    g_hash_table_unref(graph->node_of);
    arena_clear(&graph->arena);
    g_free(graph);
}

/* NULL if the function ends first. */
static const Node *first_written(const Graph *graph, const Block *block)
{
    for (guint steps = 0; !block->node->lines->len && block->out->len && steps < graph->blocks->len; steps++)
        block = ((Edge *)block->out->pdata[0])->to;
    return block->node->lines->len ? block->node : NULL;
}

unsigned graph_block_line(const Graph *graph, const Block *block)
{
    const Node *node = first_written(graph, block);
    return node ? GPOINTER_TO_UINT(node->lines->pdata[0]) : LLVMGetDebugLocLine(graph->function);
}

const char *graph_destination(Graph *graph, const Edge *edge)
{
    const Node *node = first_written(graph, edge->to);
    if (!node)
        return "the end";
    unsigned line = GPOINTER_TO_UINT(node->lines->pdata[0]);
    return line == graph_line(graph, LLVMGetBasicBlockTerminator(edge->from->code))
               ? arena_printf(&graph->arena, "%u:%u", line, node->column)
               : arena_printf(&graph->arena, "%u", line);
}

unsigned graph_node_flag(Graph *graph, Node *node)
{
    return node->flag ? node->flag : (node->flag = probes_reserve(graph->probes, 1));
}

void graph_set_target(Graph *graph, const Variant *target)
{
    graph->target = target;
    FOR_EACH(Edge, edge, graph->edges)
        edge->place = NULL;
}

LLVMValueRef graph_in_target(const Graph *graph, LLVMValueRef value)
{
    return graph->target ? g_hash_table_lookup(graph->target->copies, value) : value;
}

void graph_enter_before(Graph *graph, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(graph->unit->builder, graph_in_target(graph, instruction));
}

/* A phi's blocks cannot be changed, so it is made again. */
static void redirect_phi(LLVMBuilderRef builder, LLVMValueRef phi, LLVMBasicBlockRef from,
                         LLVMBasicBlockRef by)
{
    LLVMPositionBuilderBefore(builder, phi);
    LLVMValueRef other = LLVMBuildPhi(builder, LLVMTypeOf(phi), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
        LLVMAddIncoming(other, &value, block == from ? &by : &block, 1);
    }
    LLVMReplaceAllUsesWith(phi, other);
    LLVMInstructionEraseFromParent(phi);
}

static LLVMValueRef split(Graph *graph, const Edge *edge, LLVMValueRef end)
{
    LLVMBuilderRef builder = graph->unit->builder;
    LLVMBasicBlockRef to =
        LLVMValueAsBasicBlock(graph_in_target(graph, LLVMBasicBlockAsValue(edge->to->code)));
    LLVMBasicBlockRef by = LLVMInsertBasicBlockInContext(graph->unit->context, to, "");
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        if (LLVMGetSuccessor(end, i) == to)
            LLVMSetSuccessor(end, i, by);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to), next; LLVMIsAPHINode(phi); phi = next) {
        next = LLVMGetNextInstruction(phi);
        redirect_phi(builder, phi, LLVMGetInstructionParent(end), by);
    }
    LLVMPositionBuilderAtEnd(builder, by);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(end));
    return LLVMBuildBr(builder, to);
}

void graph_enter_edge(Graph *graph, Edge *edge)
{
    LLVMValueRef end = graph_in_target(graph, LLVMGetBasicBlockTerminator(edge->from->code));
    if (!edge->place)
        edge->place = edge->from->out->len == 1 ? end
                      : edge->to->in->len == 1  ? graph_in_target(graph, edge->to->node->first)
                                                : split(graph, edge, end);
    LLVMPositionBuilderBefore(graph->unit->builder, edge->place);
}
