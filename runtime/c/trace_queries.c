/* Statements and results, whichever library they go through. */
#include "runtime/c/trace.h"

#include <stdlib.h>

enum { HANDLE_SLOTS = 1 << 12, HANDLE_PROBES = 16 };

/* Handles are not told apart from their dead predecessors: whoever makes one sets it afresh. */
TraceHandle *dbt_handle(uintptr_t key)
{
    static TraceHandle handles[HANDLE_SLOTS];
    size_t first = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    TraceHandle *handle = NULL;
    for (size_t i = 0; i < HANDLE_PROBES && (!handle || (handle->key && handle->key != key)); i++)
        handle = &handles[(first + i) % HANDLE_SLOTS];
    if (handle->key != key)
        *handle = (TraceHandle){.key = key};
    return handle;
}

TraceHandle *dbt_subject(const TraceFrame *call)
{
    return dbt_handle((uintptr_t)call->arguments[0].pointer);
}

uintptr_t dbt_name_key(const char *name, size_t length)
{
    uintptr_t key = 1;
    for (size_t i = 0; i < length; i++)
        key = key * 131 + (unsigned char)name[i];
    return key << 1 | 1; /* odd, unlike an address */
}

/* The list is rebuilt without an earlier value of that parameter, so that a statement in a loop stays short.
 */
static Node without(Node bindings, uint32_t index)
{
    TraceRecord binding = *dbt_at(bindings);
    if (!bindings || binding.x == index)
        return binding.b;
    Node rest = without(binding.b, index);
    return rest == binding.b
               ? bindings
               : dbt_add((TraceRecord){TRACE_BINDING, .a = binding.a, .b = rest, .x = binding.x});
}

void dbt_bind(TraceHandle *handle, uint32_t index, Node value)
{
    handle->bindings =
        dbt_add((TraceRecord){TRACE_BINDING, .a = value, .b = without(handle->bindings, index), .x = index});
}

void dbt_execute(const TraceFrame *call, TraceHandle *handle, bool compiled)
{
    handle->row = 0;
    handle->query =
        handle->text
            ? dbt_add((TraceRecord){TRACE_QUERY, .from_rows = true, .a = handle->text, .b = handle->bindings,
                                    .c = dbt_control, .x = !compiled, .site = call->site})
            : 0;
}

Node dbt_fact(TraceOp op, Node query, uint32_t row, uint32_t column, uint32_t width, int64_t bits)
{
    if (!query || !width || row >= TRACE_ROWS_FOLLOWED)
        return 0;
    return dbt_add((TraceRecord){op, (uint8_t)width, .a = query, .x = row, .y = column, .value = bits});
}

/* A SQLSTATE is a choice between two texts. A test for one of class 23 asks for that kind of refusal. */
Node dbt_state_compared(Node state, Node other, size_t limit, int64_t result)
{
    const TraceRecord *choice = dbt_at(state);
    const char *text = dbt_bytes(other);
    if (choice->op != TRACE_CHOICE || dbt_varies(other))
        return 0;
    if (limit >= choice->length && strlen(text) == choice->length && strncmp(text, "23", 2) == 0) {
        uint32_t kind = (uint32_t)strtoul(text + 2, NULL, 10);
        return dbt_either(dbt_fact(TRACE_ACCEPTED, dbt_at(choice->a)->a, kind, 0, 1, result != 0), 32,
                          result ? result : 1, 0);
    }
    bool holds = dbt_at(choice->a)->value;
    int64_t otherwise = strncmp(dbt_bytes(holds ? choice->c : choice->b), text, limit);
    return dbt_either(choice->a, 32, holds ? result : otherwise, holds ? otherwise : result);
}

void dbt_mark_cell(Node query, uint32_t row, uint32_t column, const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    TraceRecord cell = {TRACE_CELL, TRACE_TEXT, .a = query, .x = row, .y = column};
    dbt_mark(text, length + (length < room),
             query && row < TRACE_ROWS_FOLLOWED ? dbt_add_bytes(cell, text, length) : 0);
}

Node dbt_nullable_cell(Node query, uint32_t row, uint32_t column, const char *text)
{
    if (text)
        dbt_mark_cell(query, row, column, text, TRACE_TO_END);
    return dbt_either(dbt_fact(TRACE_IS_NULL, query, row, column, 1, !text), 64, 0,
                      text ? (intptr_t)text : 1);
}
