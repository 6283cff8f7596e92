/* Nodes and edges, whose probes are always there: each stores a byte. Paths and def-use pairs cost more, and
 * are in a variant of each function, as are its mutants. */
#include "base/random.h"
#include "instrument/graph.h"
#include "instrument/passes.h"
#include "runtime/c/coverage_format.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* A test may have begun by the time that these return. */
static const char *const wait_for_tests[] = {
    "dbassay_test", "dbassay_test_end", "accept", "accept4", "epoll_wait", "fgets",   "getline", "poll",
    "ppoll",        "pselect",          "read",   "recv",    "recvfrom",   "recvmsg", "select",  NULL};

unsigned probes_reserve(Probes *probes, unsigned count)
{
    probes->flag_count += count;
    return probes->flag_count - count;
}

void probes_set(Probes *probes, unsigned first, LLVMValueRef offset)
{
    Unit *unit = probes->unit;
    LLVMValueRef index = unit_number(unit, sizeof(CoverageRecord) + first);
    LLVMValueRef flag = LLVMConstGEP2(unit->i8, probes->flags, &index, 1);
    if (offset)
        flag = LLVMBuildGEP2(unit->builder, unit->i8, flag, &offset, 1, "");
    unit_set_metadata(unit, LLVMBuildStore(unit->builder, LLVMConstInt(unit->i8, 1, false), flag), "tbaa",
                      probes->alias_tag);
}

LLVMValueRef probes_variable(Probes *probes, LLVMTypeRef type, const char *name)
{
    LLVMValueRef variable = LLVMGetNamedGlobal(probes->unit->module, name);
    if (!variable) {
        variable = LLVMAddGlobal(probes->unit->module, type, name);
        LLVMSetVisibility(variable, LLVMHiddenVisibility);
    }
    return variable;
}

/* Flags get a type of their own in C's aliasing rules, or each probe would make the optimiser reload all. */
static LLVMValueRef alias_tag(Unit *unit)
{
    static const char *const names[] = {"Simple C/C++ TBAA", "omnipotent char", "dbassay flag"};
    LLVMValueRef type = NULL, zero = LLVMConstInt(unit->i64, 0, false);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        LLVMValueRef fields[] = {LLVMMDStringInContext(unit->context, names[i], (unsigned)strlen(names[i])),
                                 type, zero};
        type = LLVMMDNodeInContext(unit->context, fields, i ? 3 : 1);
    }
    return LLVMMDNodeInContext(unit->context, (LLVMValueRef[]){type, type, zero}, 3);
}

#define CHANGE_TEST "dbassay.change_test"
#define NOTICE_TEST "dbassay.notice_test"

static LLVMValueRef begin_function(Unit *unit, const char *name, const char *attribute)
{
    LLVMValueRef function =
        LLVMAddFunction(unit->module, name, LLVMFunctionType(unit->nothing, NULL, 0, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    unit_add_attribute(unit, function, attribute);
    LLVMPositionBuilderAtEnd(unit->builder, LLVMAppendBasicBlockInContext(unit->context, function, ""));
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    return function;
}

/* The rare call goes through a function that saves the registers, so that the program's need not. */
static void define_notice(Probes *probes)
{
    Unit *unit = probes->unit;
    LLVMBuilderRef builder = unit->builder;
    LLVMValueRef change = begin_function(unit, CHANGE_TEST, "noinline");
    unit_add_attribute(unit, change, "cold");
    LLVMSetFunctionCallConv(change, LLVMPreserveMostCallConv);
    unit_call(unit, unit->nothing, "dbassay_change_test", NULL, 0);
    LLVMBuildRetVoid(builder);

    LLVMValueRef notice = begin_function(unit, NOTICE_TEST, "alwaysinline");
    LLVMBasicBlockRef changed = LLVMAppendBasicBlockInContext(unit->context, notice, "");
    LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(unit->context, notice, "");
    LLVMValueRef next = probes_variable(probes, unit->pointer, "dbassay_next_mark");
    LLVMValueRef mark =
        LLVMBuildLoad2(builder, unit->i8, LLVMBuildLoad2(builder, unit->pointer, next, ""), "");
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, mark, ""), changed, end);
    LLVMPositionBuilderAtEnd(builder, changed);
    LLVMSetInstructionCallConv(unit_call(unit, unit->nothing, CHANGE_TEST, NULL, 0),
                               LLVMPreserveMostCallConv);
    LLVMBuildBr(builder, end);
    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRetVoid(builder);
}

static bool is_called_from_outside(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (!LLVMIsACallInst(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != function)
            return true;
    return LLVMGetLinkage(function) != LLVMInternalLinkage;
}

/* Before any other probe is added, so that it comes first. */
static void notice_tests(Graph *graph)
{
    Unit *unit = graph->unit;
    if (is_called_from_outside(graph->function)) {
        graph_enter_before(graph, ((Node *)graph->nodes->pdata[0])->first);
        unit_call(unit, unit->nothing, NOTICE_TEST, NULL, 0);
    }
    FOR_EACH(const Block, block, graph->blocks) {
        FOR_INSTRUCTIONS(instruction, block->code) {
            const char *callee = unit_callee_name(instruction);
            if (!callee || !g_strv_contains(wait_for_tests, callee))
                continue;
            LLVMPositionBuilderBefore(unit->builder,
                                      LLVMGetNextInstruction(graph_in_target(graph, instruction)));
            unit_call(unit, unit->nothing, NOTICE_TEST, NULL, 0);
        }
    }
}

static void add_probes(Graph *graph)
{
    FOR_EACH(const Node, node, graph->nodes) {
        graph_enter_before(graph, node->first);
        if (node->flag && (graph->target || !node->is_implied))
            probes_set(graph->probes, node->flag, NULL);
    }
    FOR_EACH(Edge, edge, graph->edges) {
        if (!edge->flag || (edge->place && !graph->target))
            continue;
        graph_enter_edge(graph, edge);
        if (graph->target || !range_test_probe(graph, edge))
            probes_set(graph->probes, edge->flag, NULL);
    }
}

static void map_nodes(Graph *graph)
{
    GString *map = graph->probes->map;
    unsigned number = 0;
    FOR_EACH(Node, node, graph->nodes) {
        if (!node->lines->len)
            continue;
        node->number = number++;
        g_string_append_printf(map, "n\t%u\t%u", graph_node_flag(graph, node),
                               GPOINTER_TO_UINT(node->lines->pdata[0]));
        FOR_EACH(const void, line, node->lines)
            g_string_append_printf(map, "%c%u", line_at ? ' ' : '\t', GPOINTER_TO_UINT(line));
        g_string_append_c(map, '\n');
    }
}

static unsigned edge_flag(Graph *graph, const Edge *edge)
{
    return edge->flag ? edge->flag : graph_node_flag(graph, edge->to->node);
}

/* An edge that is the only way out of a block is covered with it, and is not counted. */
static void map_edges(Graph *graph)
{
    FOR_EACH(Edge, edge, graph->edges) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(edge->from->code);
        if (edge->from->out->len < 2 || !graph_line(graph, end) || block_fetches_argument(edge->to->code) ||
            !(LLVMIsABranchInst(end) || LLVMIsASwitchInst(end)))
            continue;
        if (edge->to->in->len > 1)
            edge->flag = probes_reserve(graph->probes, 1);
        g_string_append_printf(graph->probes->map, "e\t%u\t%u\tthe branch at column %u to %s\n",
                               edge_flag(graph, edge), graph_line(graph, end), LLVMGetDebugLocColumn(end),
                               graph_destination(graph, edge));
    }
}

static bool tells_all_exits(const Block *block)
{
    FOR_EACH(const Edge, edge, block->out)
        if (!edge->flag && edge->to->in->len > 1)
            return false;
    return block->out->len;
}

/* Only a crash can keep a node without calls from its end. The variant keeps all probes, and shows that. */
static void map_implied(Graph *graph)
{
    FOR_EACH(const Block, block, graph->blocks) {
        block->last->is_implied = block->last->flag && !block->last->calls && tells_all_exits(block);
        for (guint i = 0; block->last->is_implied && i < block->out->len; i++)
            edge_flag(graph, block->out->pdata[i]);
    }
    for (guint at = graph->blocks->len; at--;) {
        const Block *block = graph->blocks->pdata[at];
        for (guint i = 0; block->last->is_implied && i < block->out->len; i++)
            g_string_append_printf(graph->probes->map, "i\t%u\t%u\n", block->last->flag,
                                   edge_flag(graph, block->out->pdata[i]));
    }
}

static Variant *instrument(Probes *probes, LLVMValueRef function, const char *file, const Source *source)
{
    Unit *unit = probes->unit;
    g_autoptr(Graph) graph = graph_new(probes, function, source);
    size_t length;
    g_autofree char *escaped = g_strescape(file, NULL);
    g_string_append_printf(probes->map, "f\t%s\t%s\t%u\n", escaped, LLVMGetValueName2(function, &length),
                           LLVMGetDebugLocLine(function));
    map_nodes(graph);
    map_edges(graph);
    Variant *flow = graph->is_plain ? variant_new(unit, function, "flow",
                                                  probes_variable(probes, unit->i8, "dbassay_flow"))
                                    : NULL;
    mutants_add(graph, file);
    if (flow) {
        graph_set_target(graph, flow);
        notice_tests(graph);
        flow_add_paths(graph);
        flow_add_pairs(graph);
        add_probes(graph);
    }
    map_implied(graph);
    graph_set_target(graph, NULL);
    notice_tests(graph);
    add_probes(graph);
    return flow;
}

/* The runtime maps a file over the flags, so they have whole pages. */
static void register_unit(Probes *probes, uint64_t hash)
{
    Unit *unit = probes->unit;
    unsigned page = (unsigned)getpagesize();
    unsigned size = ((unsigned)sizeof(CoverageRecord) + probes->flag_count + page - 1) / page * page;
    LLVMValueRef flags = LLVMAddGlobal(unit->module, LLVMArrayType(unit->i8, size), "dbassay.flags");
    LLVMSetInitializer(flags, LLVMConstNull(LLVMArrayType(unit->i8, size)));
    LLVMSetLinkage(flags, LLVMInternalLinkage);
    LLVMSetAlignment(flags, page);
    flags = LLVMConstPointerCast(flags, unit->pointer);
    LLVMReplaceAllUsesWith(probes->flags, flags);
    LLVMDeleteGlobal(probes->flags);
    LLVMValueRef fields[] = {
        flags,
        unit_string(unit, arena_printf(&unit->arena, "%016" PRIx64, random_stream(hash, probes->map->str))),
        unit_string(unit, probes->map->str),
        LLVMConstIntToPtr(unit_number(unit, probes->flag_count), unit->pointer),
        LLVMConstNull(unit->pointer)};
    LLVMValueRef description =
        unit_global(unit, LLVMConstArray(unit->pointer, fields, G_N_ELEMENTS(fields)), "dbassay.unit");
    /* The functions' switches, which are there already, need the runtime started. */
    unit_at_start(unit);
    LLVMPositionBuilderBefore(unit->builder, LLVMGetFirstInstruction(unit->start));
    unit_call(unit, unit->nothing, "dbassay_cover_unit", &description, 1);
}

GPtrArray *coverage_pass(Unit *unit)
{
    GPtrArray *variants = arena_list(&unit->arena);
    g_autoptr(GString) map = g_string_new(NULL);
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    Probes probes = {unit, map, LLVMAddGlobal(unit->module, unit->i8, ""), 1, alias_tag(unit)};
    uint64_t hash = 0;
    define_notice(&probes);
    FOR_EACH(struct LLVMOpaqueValue, function, unit->functions) {
        const char *file = unit_place(unit, function).file;
        Source *source = g_hash_table_lookup(sources, file);
        if (!source) {
            g_hash_table_insert(sources, (void *)file, source = source_read(file, &unit->arena));
            hash = random_stream(hash, source->text);
        }
        Variant *flow = instrument(&probes, function, file, source);
        if (flow)
            g_ptr_array_add(variants, flow);
    }
    if (map->len)
        register_unit(&probes, hash);
    else
        LLVMDeleteGlobal(probes.flags);
    return variants;
}
