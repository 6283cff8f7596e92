/* What traced code calls. A value comes as its bits, as in TraceRecord, and its Node. */
#pragma once

#include "runtime/c/trace_format.h"

#include <stdbool.h>

/* The record that says how a value was computed; 0 if it depends on no input and no row. */
typedef uint32_t Node;

/* In place of a parameter's width: a pointer to characters, another pointer, or a structure of `width -
 * TRACE_BY_VALUE` bytes. */
enum { TRACE_STRING = 200, TRACE_POINTER, TRACE_BY_VALUE };

typedef struct {
    union {
        int64_t bits;
        double real;
        char *text;
        void *pointer;
    };
    Node node;
    uint32_t width;
} TraceValue;

typedef struct TraceModel TraceModel;

/* On each traced function's stack, with room for the arguments of its longest call. */
typedef struct TraceFrame TraceFrame;
struct TraceFrame {
    TraceFrame *outer; /* the nearest traced function further out */
    const void *function;
    bool is_called_by_outer, is_main, is_target;
    uint32_t context;    /* a hash of the last two call sites */
    uint32_t parameters; /* how many it has declared so far */
    Node control;        /* the branch that enclosed its call */
    Node parameter;

    /* The call that it is making. */
    const void *callee;
    const TraceModel *model;
    uint32_t site, count, rows;
    Node result;
    TraceValue arguments[];
};

extern bool dbassay_tracing;

/* Gives the number of the unit's first site. */
uint32_t dbassay_trace_unit(const char *sites, uint32_t count);

void dbassay_trace_enter(TraceFrame *frame, const void *function, const char *name);
int64_t dbassay_trace_parameter(TraceFrame *frame, int64_t bits, uint32_t width); /* the value to use */
Node dbassay_trace_parameter_node(TraceFrame *frame);
void dbassay_trace_leave(TraceFrame *frame, Node result);

void dbassay_trace_argument(TraceFrame *frame, uint32_t index, int64_t bits, Node node, uint32_t width);
/* `name` is NULL unless the callee is defined elsewhere. `width` is TRACE_NO_VALUE for an unused result. */
void dbassay_trace_call(TraceFrame *frame, uint32_t site, const void *callee, const char *name,
                        uint32_t count);
Node dbassay_trace_result(TraceFrame *frame, int64_t bits, uint32_t width);

/* `join` names the block where the outcomes meet again; 0 if none of them skips anything. A branch's outcomes
 * are 0 and 1. A switch's are its cases and then the default. */
void dbassay_trace_branch(TraceFrame *frame, uint32_t site, uint32_t join, int64_t bits, Node node);
void dbassay_trace_switch(TraceFrame *frame, uint32_t site, uint32_t join, int64_t bits, Node node,
                          const int64_t *cases, uint32_t count);
void dbassay_trace_lookup(TraceFrame *frame, uint32_t site, Node index, uint32_t count);
void dbassay_trace_join(TraceFrame *frame, uint32_t join);

Node dbassay_trace_binary(uint32_t op, uint32_t width, int64_t a_bits, Node a, int64_t b_bits, Node b,
                          int64_t bits);
Node dbassay_trace_accumulate(uint32_t site, uint32_t op, uint32_t width, int64_t a_bits, Node a,
                              int64_t b_bits, Node b, int64_t bits);
void dbassay_trace_nonzero(uint32_t site, Node node); /* a divisor or a pointer, before its use */
Node dbassay_trace_cast(uint32_t op, uint32_t width, Node node, int64_t bits);
Node dbassay_trace_select(uint32_t width, int64_t chosen, Node condition, int64_t a_bits, Node a,
                          int64_t b_bits, Node b);

Node dbassay_trace_load(const void *address, uint32_t size);
void dbassay_trace_store(const void *address, uint32_t size, Node node); /* afterwards */
Node dbassay_trace_part(Node whole, uint32_t offset, uint32_t size);
