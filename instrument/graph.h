/* A function's control flow as clang wrote it, and the flags that tell which parts of it ran. */
#pragma once

#include "instrument/source.h"
#include "instrument/variant.h"

/* A unit's flags, and the map that says what they mean (runtime/c/coverage_format.h). */
typedef struct {
    Unit *unit;
    GString *map;
    LLVMValueRef flags; /* stands for the first, until their number is known */
    unsigned flag_count;
    LLVMValueRef alias_tag;
} Probes;

/* Instructions that run together. A call may not return, so a line after one starts a new node. */
typedef struct {
    LLVMValueRef first;
    GPtrArray *lines; /* GUINT_TO_POINTER; a node without any is no requirement */
    unsigned column;
    unsigned number;        /* among those with lines */
    bool calls, is_implied; /* implied: it needs no probe, since what follows it tells that it ran */
    unsigned flag;          /* 0 until one is needed */
} Node;

typedef struct {
    LLVMBasicBlockRef code;
    unsigned index;
    Node *node, *last;   /* the first and the last */
    GPtrArray *out, *in; /* Edge; one for each other block, however many cases lead there */
    bool is_loop_start;
} Block;

typedef struct {
    Block *from, *to;
    unsigned index;
    unsigned flag;      /* 0 if it needs none of its own */
    LLVMValueRef place; /* see graph_enter_edge */
} Edge;

typedef struct {
    Probes *probes;
    Unit *unit;
    LLVMValueRef function;
    const Source *source;
    GPtrArray *blocks; /* those that can be reached, each before those that it leads to but for loops */
    GPtrArray *nodes, *edges;
    GHashTable *node_of;   /* by instruction */
    bool is_plain;         /* it has only branches and switches, and calls nothing that returns twice */
    const Variant *target; /* where probes go; NULL: into the function itself */
    Arena arena;
} Graph;

Graph *graph_new(Probes *probes, LLVMValueRef function, const Source *source);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

unsigned graph_line(const Graph *graph, LLVMValueRef instruction);    /* 0 if it is in another file */
const char *graph_code(const Graph *graph, LLVMValueRef instruction); /* in the source; or NULL */
unsigned graph_block_line(const Graph *graph, const Block *block);    /* the first that it runs or leads to */
const char *graph_destination(Graph *graph, const Edge *edge);        /* LINE or LINE:COLUMN */
unsigned graph_node_flag(Graph *graph, Node *node);

/* Whether clang named the value so, with any number after it. */
bool value_is_named(LLVMValueRef value, const char *name);

/* These move the builder, within the target. Entering an edge may put a block on it. */
void graph_set_target(Graph *graph, const Variant *target);
LLVMValueRef graph_in_target(const Graph *graph, LLVMValueRef value);
void graph_enter_before(Graph *graph, LLVMValueRef instruction);
void graph_enter_edge(Graph *graph, Edge *edge);

/* At the builder's position, sets the flag `first`, or the one that is `offset` (an i32) after it. */
void probes_set(Probes *probes, unsigned first, LLVMValueRef offset);
unsigned probes_reserve(Probes *probes, unsigned count);

/* If the edge just entered is one of the two by which a test like `c >= '0' && c <= '9'` fails, probes both
 * there and gives true. It changes the function itself. */
bool range_test_probe(Graph *graph, const Edge *edge);

/* The passes over a graph. Each adds to the map, and changes only a variant. */
void flow_add_paths(Graph *graph);
void flow_add_pairs(Graph *graph);
void mutants_add(Graph *graph, const char *file);

/* A variable of runtime/c/coverage.c. */
LLVMValueRef probes_variable(Probes *probes, LLVMTypeRef type, const char *name);
