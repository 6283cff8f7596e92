/* Tables follow those that they depend on. Required keys come first and alone may form cycles; each weaker
 * dependency is then kept unless it would close one. */
#include "generate/survey.h"

typedef struct Node Node;
struct Node {
    Fill *fill;
    GPtrArray *needs;   /* Node */
    Node *leader;       /* of its strongly connected component */
    GPtrArray *members; /* of a leader: the component, with the deepest table first */
    int number, lowest, finished;
    bool stacked, placed;
    unsigned visit;
};

typedef struct {
    Run *run;
    Node **nodes; /* by table */
    GPtrArray *stack;
    int clock;
    unsigned visit;
} Graph;

static Node *node_of(const Graph *graph, const Fill *fill)
{
    return graph->nodes[fill->table->index];
}

static int by_finish(const void *a, const void *b)
{
    return (*(Node *const *)a)->finished - (*(Node *const *)b)->finished;
}

static bool is_required(const Fill *fill, const Link *link)
{
    const Fill *parent = link_parent(link);
    /* A parent that holds rows already can serve at any time. */
    return parent && parent != fill && fill->wanted && parent->wanted && !parent->blocked &&
           parent->initial == 0 && (link->nullable.count == 0 || link == fill->per_parent_link);
}

/* Ranks a component's tables by the keys that the engine enforces, so that where it can, a cycle is closed by
 * one that it does not. */
static void rank_members(Graph *graph, Node *node, const Node *leader)
{
    if (node->leader != leader || node->finished)
        return;
    node->finished = -1;
    FOR_EACH(const Link, link, node->fill->links)
        if (is_required(node->fill, link) && !link->assumed)
            rank_members(graph, node_of(graph, link_parent(link)), leader);
    node->finished = ++graph->clock;
}

/* Tarjan's algorithm. */
static void connect_from(Graph *graph, Node *node)
{
    node->number = node->lowest = ++graph->clock;
    node->stacked = true;
    g_ptr_array_add(graph->stack, node);
    FOR_EACH(Node, next, node->needs) {
        if (!next->number)
            connect_from(graph, next);
        if (next->stacked)
            node->lowest = MIN(node->lowest, next->lowest);
    }
    if (node->lowest != node->number)
        return;
    node->members = arena_list(&graph->run->arena);
    for (Node *member = NULL; member != node;) {
        member = g_ptr_array_steal_index(graph->stack, graph->stack->len - 1);
        member->stacked = false;
        member->leader = node;
        g_ptr_array_add(node->members, member);
    }
    for (guint i = node->members->len; i-- > 0;)
        rank_members(graph, node->members->pdata[i], node);
    g_ptr_array_sort(node->members, by_finish);
}

static bool reaches(Graph *graph, Node *from, const Node *to)
{
    if (from == to)
        return true;
    if (from->visit == graph->visit)
        return false;
    from->visit = graph->visit;
    FOR_EACH(const Node, member, from->members)
        FOR_EACH(const Node, next, member->needs)
            if (reaches(graph, next->leader, to))
                return true;
    return false;
}

/* Puts `later` after `earlier`, unless that would close a cycle. */
static bool try_ordering(Graph *graph, const Fill *earlier, const Fill *later)
{
    if (!earlier->wanted || !later->wanted)
        return true;
    Node *first = node_of(graph, earlier), *second = node_of(graph, later);
    graph->visit++;
    if (reaches(graph, first->leader, second->leader))
        return first->leader == second->leader && first->finished < second->finished;
    g_ptr_array_add(second->needs, first);
    return true;
}

static void order_link(Graph *graph, const Fill *fill, Link *link)
{
    const Fill *parent = link_parent(link);
    if (parent == fill) {
        link->timing = LINK_SELF;
    } else if (is_required(fill, link)) {
        const Node *child = node_of(graph, fill), *target = node_of(graph, parent);
        if (child->leader == target->leader && child->finished < target->finished)
            link->timing = LINK_FORWARD;
    } else if (parent && !try_ordering(graph, parent, fill) && link->nullable.count > 0) {
        link->timing = LINK_LATE;
    }
}

static void add_weak_dependencies(Graph *graph)
{
    const GPtrArray *fills = graph->run->fills;
    for (int optional = 0; optional <= 1; optional++)
        FOR_EACH(const Fill, fill, fills)
            FOR_EACH(Link, link, fill->links)
                if ((link->nullable.count > 0) == optional)
                    order_link(graph, fill, link);
    FOR_EACH(const Fill, fill, fills)
        FOR_EACH(const Link, link, fill->links)
            for (size_t i = 0; link->kind == LINK_POLYMORPHIC && i < link->origin_count; i++)
                try_ordering(graph, link->origins[i].parent, fill);
    FOR_EACH(const Fill, fill, fills)
        FOR_EACH(const Fill, written, fill->trigger_writes)
            try_ordering(graph, fill, written);
    FOR_EACH(const Fill, fill, fills)
        FOR_EACH(const Fill, read, fill->trigger_reads)
            try_ordering(graph, read, fill);
}

static void place(Graph *graph, Node *leader)
{
    if (leader->placed)
        return;
    leader->placed = true;
    FOR_EACH(const Node, member, leader->members)
        FOR_EACH(const Node, next, member->needs)
            place(graph, next->leader);
    const Node *first = leader->members->pdata[0];
    FOR_EACH(const Node, member, leader->members) {
        member->fill->cycle = leader->members->len > 1 ? first->fill : NULL;
        g_ptr_array_add(graph->run->order, member->fill);
    }
}

void survey_order(Run *run)
{
    Graph graph = {run, arena_new(&run->arena, Node *, run->schema->tables->len), arena_list(&run->arena), 0,
                   0};
    FOR_EACH(const Fill, fill, run->fills)
        graph.nodes[fill->table->index] = arena_new(&run->arena, Node, 1);
    FOR_EACH(Fill, fill, run->fills) {
        Node *node = node_of(&graph, fill);
        *node = (Node){.fill = fill, .needs = arena_list(&run->arena)};
        FOR_EACH(const Link, link, fill->links)
            if (is_required(fill, link))
                g_ptr_array_add(node->needs, node_of(&graph, link_parent(link)));
    }
    FOR_EACH(const Fill, fill, run->fills)
        if (!node_of(&graph, fill)->number)
            connect_from(&graph, node_of(&graph, fill));
    add_weak_dependencies(&graph);
    /* Tables that cannot roll back go last, when little can still fail. */
    for (int last = 0; last <= 1; last++)
        FOR_EACH(const Fill, fill, run->fills)
            if (fill->table->lacks_rollback == last)
                place(&graph, node_of(&graph, fill)->leader);
}
