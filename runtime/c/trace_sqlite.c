/* SQLite's API. The program may not link SQLite, so its constants are repeated here. */
#include "runtime/c/trace.h"

enum { OK = 0, CONSTRAINT = 19, ROW = 100, DONE = 101, TYPE_INTEGER = 1, TYPE_NULL = 5 };
enum { EXEC_CALLBACK = 2, CALLBACK_COUNT = 2, CALLBACK_VALUES = 3 };

__attribute__((weak)) int sqlite3_column_count(void *statement);
__attribute__((weak)) int sqlite3_stmt_readonly(void *statement);

static _Thread_local Node last_write;

static Node prepared(const TraceFrame *call, TraceValue result, int statement_index)
{
    (void)result;
    const char *text = call->arguments[1].text, **tail = call->arguments[statement_index + 1].pointer;
    void **statement = call->arguments[statement_index].pointer;
    if (!text || !statement)
        return 0;
    TraceHandle failed = {0}, *handle = *statement ? dbt_handle((uintptr_t)*statement) : &failed;
    size_t limit =
        *statement && tail && *tail > text ? (size_t)(*tail - text) : dbt_limit(call->arguments[2]);
    *handle = (TraceHandle){handle->key, .text = dbt_any_text(text, limit)};
    if (!*statement)
        dbt_execute(call, handle, false);
    return 0;
}

static Node bound(const TraceFrame *call, TraceValue result, int how)
{
    (void)result, (void)how;
    TraceValue value = call->count > 2 ? call->arguments[2] : (TraceValue){0};
    Node node = value.width == TRACE_POINTER
                    ? (value.text ? dbt_any_text(value.text, dbt_limit(call->arguments[3])) : 0)
                : value.width ? dbt_operand(value.width, value.bits, value.node)
                              : 0;
    dbt_bind(dbt_subject(call), (uint32_t)call->arguments[1].bits, node);
    return 0;
}

static Node was_reset(const TraceFrame *call, TraceValue result, int clears_bindings)
{
    (void)result;
    *(clears_bindings ? &dbt_subject(call)->bindings : &dbt_subject(call)->query) = 0;
    return 0;
}

static Node acceptance(Node query, int64_t code, int64_t success)
{
    if (code != success && (code & 0xff) != CONSTRAINT)
        return 0;
    return dbt_either(dbt_fact(TRACE_ACCEPTED, query, 0, 0, 1, code == success), 32, success,
                      code == success ? CONSTRAINT : code);
}

static Node stepped(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    void *statement = call->arguments[0].pointer;
    TraceHandle *handle = dbt_subject(call);
    if (!handle->query)
        dbt_execute(call, handle, true);
    Node query = handle->query;
    uint32_t row = handle->row++;
    if (result.bits != ROW)
        handle->query = 0;
    if (sqlite3_stmt_readonly && !sqlite3_stmt_readonly(statement))
        last_write = query;
    if ((result.bits != ROW && result.bits != DONE) ||
        (sqlite3_column_count && !sqlite3_column_count(statement)))
        return acceptance(query, result.bits, DONE);
    return dbt_either(dbt_fact(TRACE_HAS_ROW, query, row, 0, 1, result.bits == ROW), 32, ROW, DONE);
}

static Node column_read(const TraceFrame *call, TraceValue result, int op)
{
    const TraceHandle *handle = dbt_subject(call);
    uint32_t row = handle->row - 1, column = (uint32_t)call->arguments[1].bits;
    if (op == TRACE_IS_NULL)
        return dbt_either(dbt_fact(op, handle->query, row, column, 1, result.bits == TYPE_NULL), 32,
                          TYPE_NULL, result.bits == TYPE_NULL ? TYPE_INTEGER : result.bits);
    if (op == TRACE_LENGTH) {
        Node cell = dbt_fact(TRACE_CELL, handle->query, row, column, TRACE_TEXT, 0);
        return cell ? dbt_add((TraceRecord){TRACE_LENGTH, 32, .a = cell, .value = result.bits}) : 0;
    }
    return op == TRACE_INPUT ? dbt_nullable_cell(handle->query, row, column, result.text)
                             : dbt_fact(TRACE_CELL, handle->query, row, column, result.width, result.bits);
}

static Node changes_read(const TraceFrame *call, TraceValue result, int how)
{
    (void)call, (void)how;
    return dbt_fact(TRACE_ROWS, last_write, 0, 0, result.width, result.bits);
}

static Node code_read(const TraceFrame *call, TraceValue result, int how)
{
    (void)call, (void)how;
    return acceptance(last_write, result.bits, result.bits == DONE ? DONE : OK);
}

static void executing(TraceFrame *call)
{
    TraceHandle handle = {
        .text = call->arguments[1].text ? dbt_any_text(call->arguments[1].text, TRACE_TO_END) : 0};
    dbt_execute(call, &handle, true);
    call->result = handle.query;
}

/* A callback's call is a branch that has no site of its own. */
static void note_row(const TraceFrame *call, uint32_t row, bool exists)
{
    Node fact = dbt_fact(TRACE_HAS_ROW, call->result,
                         row < TRACE_ROWS_FOLLOWED ? row : TRACE_ROWS_FOLLOWED - 1, 0, 1, exists);
    dbt_enter_branch(call->site, call->context, exists, fact, exists);
}

static void mark_row(Node query, uint32_t row, char **values, int64_t count)
{
    for (uint32_t i = 0; values && i < count; i++)
        dbassay_trace_store(&values[i], sizeof *values, dbt_nullable_cell(query, row, i, values[i]));
}

static void called_back(TraceFrame *call, TraceFrame *callee, TraceValue parameter)
{
    static _Thread_local int64_t columns;
    static _Thread_local Node last_followed;
    if (callee->function != call->arguments[EXEC_CALLBACK].pointer)
        return;
    if (callee->parameters == CALLBACK_COUNT)
        columns = parameter.bits;
    if (callee->parameters != CALLBACK_VALUES)
        return;
    if (call->rows < TRACE_ROWS_FOLLOWED) {
        note_row(call, call->rows, true);
        last_followed = dbt_control;
    }
    dbt_control = last_followed;
    mark_row(call->result, call->rows++, parameter.pointer, columns);
}

static Node executed(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    Node query = call->result;
    if (query)
        dbt_at(query)->x = result.bits == 1;
    if (!call->arguments[EXEC_CALLBACK].pointer) {
        const char *text = call->arguments[1].text;
        if (text && (strcasestr(text, "update") || strcasestr(text, "delete") || strcasestr(text, "into")))
            last_write = query;
    } else if (result.bits == OK && call->rows < TRACE_ROWS_FOLLOWED) {
        note_row(call, call->rows, false);
    }
    return acceptance(query, result.bits, OK);
}

static Node table_read(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    int *rows = call->arguments[3].pointer, *columns = call->arguments[4].pointer;
    if (result.bits != OK || !rows || !columns)
        return 0;
    char **values = *(char ***)call->arguments[2].pointer;
    for (int row = 0; row < *rows && row < TRACE_ROWS_FOLLOWED; row++)
        mark_row(call->result, (uint32_t)row, values + (ptrdiff_t)(row + 1) * *columns, *columns);
    dbassay_trace_store(rows, sizeof *rows, dbt_fact(TRACE_ROWS, call->result, 0, 0, 32, *rows));
    return 0;
}

const TraceModel dbt_sqlite_models[] = {
    {"sqlite3_prepare sqlite3_prepare_v2 ", prepared, .how = 3},
    {"sqlite3_prepare_v3 ", prepared, .how = 4},
    {"sqlite3_bind_int sqlite3_bind_int64 sqlite3_bind_double sqlite3_bind_text sqlite3_bind_text64 "
     "sqlite3_bind_null ",
     .after = bound},
    {"sqlite3_reset ", .after = was_reset},
    {"sqlite3_clear_bindings ", was_reset, .how = true},
    {"sqlite3_step ", .after = stepped},
    {"sqlite3_column_int sqlite3_column_int64 sqlite3_column_double ", column_read, .how = TRACE_CELL},
    {"sqlite3_column_text ", column_read, .how = TRACE_INPUT},
    {"sqlite3_column_type ", column_read, .how = TRACE_IS_NULL},
    {"sqlite3_column_bytes ", column_read, .how = TRACE_LENGTH},
    {"sqlite3_changes sqlite3_changes64 ", .after = changes_read},
    {"sqlite3_errcode sqlite3_extended_errcode ", .after = code_read},
    {"sqlite3_exec ", executed, .before = executing, .callback = called_back},
    {"sqlite3_get_table ", table_read, .before = executing},
    {0},
};
