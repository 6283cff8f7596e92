/* Private to tracing. These names end up in users' programs, hence their prefix. */
#pragma once

#include "runtime/c/trace_hooks.h"

#include <stddef.h>
#include <string.h>

extern TraceFile *dbt_file;
extern _Thread_local Node dbt_control; /* the innermost branch whose outcomes have not met again */

static inline TraceRecord *dbt_at(Node node)
{
    return &dbt_file->records[node];
}

static inline const char *dbt_bytes(Node node)
{
    return dbt_at(node)->length ? (const char *)(dbt_at(node) + 1) : "";
}

static inline bool dbt_varies(Node node)
{
    return node && dbt_at(node)->op != TRACE_CONSTANT;
}

/* A negative length means none. */
static inline size_t dbt_limit(TraceValue length)
{
    return (uint64_t)length.bits < TRACE_TO_END ? (size_t)length.bits : TRACE_TO_END;
}

/* trace.c. These give 0 once the trace is full. */
Node dbt_add(TraceRecord record);
Node dbt_add_bytes(TraceRecord record, const void *bytes, size_t length);
Node dbt_input(TraceSource source, uint32_t index, const char *text, size_t length); /* and marks it */
Node dbt_count(TraceSource source, uint32_t index, int64_t count);
void dbt_enter_branch(uint32_t site, uint32_t context, uint32_t join, Node condition, int64_t outcome);
Node dbt_current_row(void); /* the innermost branch that found a row */
void *dbt_allocate(size_t size);

/* trace_values.c */
Node dbt_constant(uint32_t width, int64_t bits);
Node dbt_operand(uint32_t width, int64_t bits, Node node); /* a constant, unless `node` is that value's */
Node dbt_compare(TraceOp op, Node node, int64_t constant);
Node dbt_either(Node condition, uint32_t width, int64_t yes, int64_t no);

/* trace_memory.c */
void dbt_copy(const void *to, const void *from, size_t size); /* once the bytes are in place */
void dbt_forget(const void *address, size_t size);
void dbt_mark(const char *text, size_t length, Node node); /* these are the first bytes of the text `node` */
bool dbt_is_marked(const void *address);
Node dbt_text(const char *text, size_t limit);     /* up to its NUL; 0 if none of it varies */
Node dbt_any_text(const char *text, size_t limit); /* the same, or a constant */

/* What we know of a library's function. It is called afterwards, with the result, and gives its Node. */
struct TraceModel {
    const char *names; /* with a space after each */
    Node (*after)(const TraceFrame *call, TraceValue result, int how);
    int how;
    unsigned strings; /* a bit for each argument that must not be NULL */
    void (*before)(TraceFrame *call);
    void (*callback)(TraceFrame *call, TraceFrame *callee, TraceValue parameter);
};

/* Each ends with an entry that has no names. */
extern const TraceModel dbt_string_models[], dbt_format_models[], dbt_input_models[], dbt_sqlite_models[],
    dbt_postgres_models[];

/* trace_strings.c: the number that starts at `text` and takes `length` bytes, which may be none. */
Node dbt_number(const TraceFrame *call, const char *text, size_t length, int base, TraceValue value);
void dbt_mark_escaped(const char *escaped, size_t length, const char *original, size_t limit);

/* trace_formats.c: marks what scanf stored, and gives the end of that in `text`. `first` is the format's
 * index. */
const char *dbt_scanned(const TraceFrame *call, const char *text, uint32_t first, int64_t count);

/* trace_queries.c: what the drivers share. */
typedef struct {
    uintptr_t key; /* a handle, or a hash of a name */
    Node text, bindings, query;
    uint32_t row;            /* how many were fetched */
    uint32_t sent, answered; /* a connection's statements that do not wait for their results */
    bool is_single_row;      /* each row comes as a result of its own */
} TraceHandle;

TraceHandle *dbt_handle(uintptr_t key);           /* a zeroed one if it is new */
TraceHandle *dbt_subject(const TraceFrame *call); /* of its first argument */
uintptr_t dbt_name_key(const char *name, size_t length);
void dbt_bind(TraceHandle *handle, uint32_t index, Node value);
void dbt_execute(const TraceFrame *call, TraceHandle *handle, bool compiled);
Node dbt_state_compared(Node state, Node other, size_t limit, int64_t result); /* 0 unless it is a SQLSTATE */
Node dbt_fact(TraceOp op, Node query, uint32_t row, uint32_t column, uint32_t width, int64_t bits);
void dbt_mark_cell(Node query, uint32_t row, uint32_t column, const char *text, size_t room);
/* Marks it too, and gives the pointer's Node. */
Node dbt_nullable_cell(Node query, uint32_t row, uint32_t column, const char *text);
