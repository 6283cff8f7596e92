/* Acyclic paths, numbered as Ball and Larus do, and definition-use pairs. */
#include "instrument/graph.h"

/* Past these numbers of paths from a block, paths end and start again there, or they would be exponentially
 * many. Pairs are quadratically many, so a variable with more definitions than that has none. */
enum { MOST_PATHS_FROM_JOIN = 16, MOST_PATHS = 64, MOST_DEFINITIONS = 64 };

static LLVMValueRef add_register(Graph *graph, unsigned first_value)
{
    LLVMBuilderRef builder = graph->unit->builder;
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(graph->target->blocks->pdata[0]));
    LLVMValueRef storage = LLVMBuildAlloca(builder, graph->unit->i32, "");
    LLVMBuildStore(builder, unit_number(graph->unit, first_value), storage);
    return storage;
}

static LLVMValueRef load(const Graph *graph, LLVMValueRef storage)
{
    return LLVMBuildLoad2(graph->unit->builder, graph->unit->i32, storage, "");
}

typedef struct {
    Graph *graph;
    unsigned *first_flags; /* by block: of the paths that start there; 0 if none does */
    unsigned *steps;       /* by edge: what it adds to a path's flag */
    GString *route;
    unsigned line;
} Paths;

static void number_paths(Paths *paths)
{
    Graph *graph = paths->graph;
    unsigned *counts = arena_new(&graph->arena, unsigned, graph->blocks->len);
    for (guint i = graph->blocks->len; i--;) {
        const Block *block = graph->blocks->pdata[i];
        unsigned count = block->out->len == 0;
        FOR_EACH(const Edge, edge, block->out) {
            paths->steps[edge->index] = count;
            count +=
                edge->to->is_loop_start || paths->first_flags[edge->to->index] ? 1 : counts[edge->to->index];
        }
        counts[block->index] = count;
        if (!i || block->is_loop_start || count > (block->in->len > 1 ? MOST_PATHS_FROM_JOIN : MOST_PATHS))
            paths->first_flags[block->index] = probes_reserve(graph->probes, count);
    }
}

/* In `while (a && b)`, clang joins the operands and then branches again on what `a` may have decided. */
static bool can_follow(const Edge *first, const Edge *second)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(second->from->code);
    LLVMValueRef phi = LLVMIsABranchInst(end) && LLVMIsConditional(end) ? LLVMGetCondition(end) : NULL;
    for (unsigned i = 0; first && phi && LLVMIsAPHINode(phi) && i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        if (LLVMGetIncomingBlock(phi, i) == first->from->code && LLVMIsAConstantInt(value))
            return LLVMGetSuccessor(end, LLVMIsNull(value)) == second->to->code;
    }
    return true;
}

static void map_paths(Paths *paths, const Block *block, const Edge *entered_by, unsigned flag)
{
    size_t length = paths->route->len;
    if (!block->out->len || (entered_by && paths->first_flags[block->index])) {
        g_string_append_printf(paths->graph->probes->map, "p\t%u\t%u\tthe path from here%s\n", flag,
                               paths->line, paths->route->str);
        return;
    }
    FOR_EACH(const Edge, edge, block->out) {
        bool fetches = block_fetches_argument(edge->to->code);
        if (block->out->len > 1 && !fetches)
            g_string_append_printf(paths->route, "%s %s", length ? "," : " to",
                                   graph_destination(paths->graph, edge));
        if (fetches ? strstr(LLVMGetBasicBlockName(edge->to->code), "_reg") != NULL
                    : can_follow(entered_by, edge))
            map_paths(paths, edge->to, edge, flag + paths->steps[edge->index]);
        g_string_truncate(paths->route, length);
    }
}

void flow_add_paths(Graph *graph)
{
    LLVMBuilderRef builder = graph->unit->builder;
    g_autoptr(GString) route = g_string_new(NULL);
    Paths paths = {graph, arena_new(&graph->arena, unsigned, graph->blocks->len),
                   arena_new(&graph->arena, unsigned, graph->edges->len + 1), .route = route};
    number_paths(&paths);
    LLVMValueRef path = add_register(graph, paths.first_flags[((Block *)graph->blocks->pdata[0])->index]);
    FOR_EACH(Edge, edge, graph->edges) {
        unsigned step = paths.steps[edge->index], next = paths.first_flags[edge->to->index];
        if (!step && !next)
            continue;
        graph_enter_edge(graph, edge);
        if (next)
            probes_set(graph->probes, step, load(graph, path));
        LLVMBuildStore(builder,
                       next ? unit_number(graph->unit, next)
                            : LLVMBuildAdd(builder, load(graph, path), unit_number(graph->unit, step), ""),
                       path);
    }
    FOR_EACH(const Block, block, graph->blocks) {
        paths.line = graph_block_line(graph, block);
        if (paths.first_flags[block->index])
            map_paths(&paths, block, NULL, paths.first_flags[block->index]);
        /* Early, since the block may call exit. */
        graph_enter_before(graph, block->node->first);
        if (!block->out->len)
            probes_set(graph->probes, 0, load(graph, path));
    }
}

typedef struct {
    LLVMValueRef instruction;
    const Block *block;
    int definition; /* its number, or -1 for a use */
} Access;

typedef struct {
    const char *name;
    LLVMValueRef storage;
    GPtrArray *accesses; /* in order within each block */
    GPtrArray *definitions;
} Variable;

/* Handing its address to a function counts as defining it. With any other use of that, it is left out. */
static bool can_follow_values(LLVMValueRef storage)
{
    if (!LLVMIsAAllocaInst(storage))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(storage); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) == storage
                                   : !LLVMIsALoadInst(user) && !LLVMIsACallInst(user))
            return false;
    }
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMGetAllocatedType(storage));
    return kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind;
}

static void add_access(Graph *graph, Variable *variable, LLVMValueRef instruction, const Block *block)
{
    bool is_use = LLVMIsALoadInst(instruction);
    Access access = {instruction, block, is_use ? -1 : (int)variable->definitions->len};
    g_ptr_array_add(variable->accesses, arena_copy(&graph->arena, &access, sizeof access));
    if (!is_use)
        g_ptr_array_add(variable->definitions, instruction);
}

static GPtrArray *find_variables(Graph *graph)
{
    GPtrArray *variables = arena_list(&graph->arena);
    g_autoptr(GHashTable) by_storage = g_hash_table_new(NULL, NULL);
    FOR_EACH(const Block, block, graph->blocks) {
        FOR_INSTRUCTIONS(instruction, block->code) {
            Variable found = {0};
            found.name = unit_declared_variable(graph->unit, instruction, &found.storage);
            if (!found.name || !can_follow_values(found.storage))
                continue;
            found.accesses = arena_list(&graph->arena);
            found.definitions = arena_list(&graph->arena);
            g_ptr_array_add(variables, arena_copy(&graph->arena, &found, sizeof found));
            g_hash_table_insert(by_storage, found.storage, variables->pdata[variables->len - 1]);
        }
    }
    FOR_EACH(const Block, block, graph->blocks) {
        FOR_INSTRUCTIONS(instruction, block->code)
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
                Variable *variable =
                    g_hash_table_lookup(by_storage, LLVMGetOperand(instruction, (unsigned)i));
                if (variable)
                    add_access(graph, variable, instruction, block);
            }
    }
    return variables;
}

/* By block: a bit for each definition that may be the latest at its start. */
static uint64_t *reaching_definitions(const Graph *graph, const Variable *variable)
{
    uint64_t *reaching = g_new0(uint64_t, graph->blocks->len);
    g_autofree uint64_t *own = g_new0(uint64_t, graph->blocks->len);
    FOR_EACH(const Access, access, variable->accesses)
        if (access->definition >= 0)
            own[access->block->index] = UINT64_C(1) << access->definition;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH(const Block, block, graph->blocks) {
            uint64_t leaving = own[block->index] ? own[block->index] : reaching[block->index];
            FOR_EACH(const Edge, edge, block->out) {
                has_changed |= edge->to->is_loop_start && (leaving & ~reaching[edge->to->index]);
                reaching[edge->to->index] |= leaving;
            }
        }
    }
    return reaching;
}

/* `latest` holds the number of the last definition, plus 1. A use that only one can reach needs no probe. */
static void add_use(Graph *graph, const Variable *variable, LLVMValueRef use, uint64_t reaching,
                    LLVMValueRef *latest)
{
    bool is_certain = !(reaching & (reaching - 1));
    unsigned flag = is_certain ? graph_node_flag(graph, g_hash_table_lookup(graph->node_of, use))
                               : probes_reserve(graph->probes, variable->definitions->len + 1);
    for (; reaching; reaching &= reaching - 1) {
        unsigned definition = (unsigned)__builtin_ctzll(reaching);
        unsigned line = graph_line(graph, variable->definitions->pdata[definition]);
        g_string_append_printf(graph->probes->map, "d\t%u\t%u\t%s as set at %u\n",
                               is_certain ? flag : flag + definition + 1, graph_line(graph, use),
                               variable->name, line ? line : LLVMGetDebugLocLine(graph->function));
    }
    if (is_certain)
        return;
    *latest = *latest ? *latest : add_register(graph, 0);
    graph_enter_before(graph, use);
    probes_set(graph->probes, flag, load(graph, *latest));
}

static void add_pairs(Graph *graph, const Variable *variable)
{
    g_autofree uint64_t *at_start = reaching_definitions(graph, variable);
    LLVMValueRef latest = NULL;
    const Block *block = NULL;
    uint64_t reaching = 0;
    unsigned last_line = 0; /* uses on one line count once */
    FOR_EACH(const Access, access, variable->accesses) {
        if (access->block != block || access->definition >= 0) {
            block = access->block;
            reaching = access->definition >= 0 ? UINT64_C(1) << access->definition : at_start[block->index];
            last_line = 0;
        }
        unsigned line = access->definition < 0 ? graph_line(graph, access->instruction) : 0;
        if (line && line != last_line && reaching)
            add_use(graph, variable, access->instruction, reaching, &latest);
        last_line = line;
    }
    for (guint i = 0; latest && i < variable->definitions->len; i++) {
        graph_enter_before(graph, variable->definitions->pdata[i]);
        LLVMBuildStore(graph->unit->builder, unit_number(graph->unit, i + 1), latest);
    }
}

void flow_add_pairs(Graph *graph)
{
    const GPtrArray *variables = find_variables(graph);
    FOR_EACH(const Variable, variable, variables)
        if (variable->definitions->len <= MOST_DEFINITIONS)
            add_pairs(graph, variable);
}
