/* libpq and ECPG. The program may link neither, so their constants are repeated here. */
#include "runtime/c/trace.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { COMMAND_OK = 1, TUPLES_OK = 2, FATAL_ERROR = 7, SINGLE_TUPLE = 9, PIPELINE_SYNC = 10 };
enum { STATE_FIELD = 'C', STATE_LENGTH = 5, MOST_PENDING = 256 };
enum { PLAIN, WITH_PARAMETERS, PREPARED, SENT = 4 };

__attribute__((weak)) int PQpipelineStatus(const void *connection);
__attribute__((weak)) int PQresultStatus(const void *result);

static TraceHandle *named(const char *name)
{
    return dbt_handle(dbt_name_key(name, strlen(name)));
}

/* The statements that a connection has sent are keyed by addresses within it. */
static TraceHandle *pending(const TraceFrame *call, uint32_t number)
{
    return dbt_handle((uintptr_t)call->arguments[0].pointer + 2 * (uintptr_t)(number % MOST_PENDING + 1));
}

static TraceHandle *add_pending(const TraceFrame *call)
{
    TraceHandle *connection = dbt_subject(call);
    if (!PQpipelineStatus || !PQpipelineStatus(call->arguments[0].pointer))
        connection->answered = connection->sent;
    TraceHandle *handle = pending(call, connection->sent++);
    *handle = (TraceHandle){.key = handle->key};
    return handle;
}

static Node prepared(const TraceFrame *call, TraceValue result, int how)
{
    const char *name = call->arguments[1].text, *text = call->arguments[2].text;
    if (name && text)
        named(name)->text = dbt_any_text(text, TRACE_TO_END);
    if (how & SENT && result.bits)
        add_pending(call);
    return 0;
}

/* A binary parameter of four or eight bytes is taken for an integer, and is not followed. */
static Node parameter_of(const char *value, bool is_binary, int length)
{
    if (!value || !is_binary || (length != 4 && length != 8))
        return value ? dbt_any_text(value, is_binary ? (size_t)length : TRACE_TO_END) : 0;
    uint64_t bits = *value < 0 ? UINT64_MAX : 0;
    for (int i = 0; i < length; i++)
        bits = bits << 8 | (unsigned char)value[i];
    return dbt_constant(64, (int64_t)bits);
}

static Node executed(const TraceFrame *call, TraceValue result, int how)
{
    const TraceValue *arguments = call->arguments;
    int style = how & ~SENT;
    if (!result.bits || !arguments[1].text)
        return 0;
    Node text =
        style == PREPARED ? named(arguments[1].text)->text : dbt_any_text(arguments[1].text, TRACE_TO_END);
    TraceHandle *handle = how & SENT ? add_pending(call) : dbt_handle((uintptr_t)result.pointer);
    *handle = (TraceHandle){handle->key, .text = text};
    if (style != PLAIN) {
        const TraceValue *lists = &arguments[style == PREPARED ? 3 : 4];
        char **values = lists[0].pointer;
        const int *lengths = lists[1].pointer, *formats = lists[2].pointer;
        for (uint32_t i = 0; values && i < arguments[2].bits; i++)
            dbt_bind(handle, i + 1,
                     parameter_of(values[i], formats && formats[i] && lengths, lengths ? lengths[i] : 0));
    }
    dbt_execute(call, handle, true);
    return 0;
}

static Node received(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    TraceHandle *connection = dbt_subject(call), *statement = pending(call, connection->answered);
    if (!result.pointer) {
        connection->answered += connection->answered != connection->sent && statement->row;
        return 0;
    }
    TraceHandle *handle = dbt_handle((uintptr_t)result.pointer);
    *handle = (TraceHandle){.key = handle->key};
    if (connection->answered == connection->sent ||
        (PQresultStatus && PQresultStatus(result.pointer) == PIPELINE_SYNC))
        return 0;
    uint32_t row = statement->row++;
    handle->query = statement->query;
    handle->is_single_row = statement->is_single_row;
    handle->row = statement->is_single_row ? row : 0;
    return 0;
}

static Node single_rows_chosen(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    pending(call, dbt_subject(call)->answered)->is_single_row |= result.bits != 0;
    return 0;
}

static Node single_row(const TraceFrame *call, TraceValue result, int64_t yes, int64_t no)
{
    const TraceHandle *handle = dbt_subject(call);
    return dbt_either(dbt_fact(TRACE_HAS_ROW, handle->query, handle->row, 0, 1, result.bits == yes), 32, yes,
                      no);
}

/* `failure` is the state if the fact does not hold. */
static void mark_state(const char *state, Node fact, const char *failure)
{
    TraceRecord constant = {.op = TRACE_CONSTANT, .width = TRACE_TEXT};
    TraceRecord choice = {TRACE_CHOICE, TRACE_TEXT, .a = fact,
                          .b = dbt_add_bytes(constant, "00000", STATE_LENGTH),
                          .c = dbt_add_bytes(constant, failure, STATE_LENGTH)};
    dbt_mark(state, STATE_LENGTH, fact ? dbt_add_bytes(choice, state, STATE_LENGTH) : 0);
}

static Node error_read(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    if (call->arguments[1].bits != STATE_FIELD)
        return 0;
    Node fact = dbt_fact(TRACE_ACCEPTED, dbt_subject(call)->query, 0, 0, 1, !result.text);
    if (result.text && strlen(result.text) == STATE_LENGTH)
        mark_state(result.text, fact, result.text);
    return dbt_either(fact, 64, 0, result.bits ? result.bits : 1);
}

static bool mentions(Node text, const char *word)
{
    const TraceRecord *record = dbt_at(text);
    for (; record->op == TRACE_JOIN; record = dbt_at(text = record->a))
        if (strcasestr(dbt_bytes(record->b), word))
            return true;
    return strcasestr(dbt_bytes(text), word);
}

static bool starts_with(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) == 0;
}

static bool has_verb(Node text, const char *verb)
{
    while (dbt_at(text)->op == TRACE_JOIN)
        text = dbt_at(text)->a;
    return starts_with(dbt_bytes(text) + strspn(dbt_bytes(text), " \t\r\n"), verb);
}

static Node status_read(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    Node query = dbt_subject(call)->query;
    bool failed = result.bits == FATAL_ERROR;
    if (!failed && dbt_subject(call)->is_single_row)
        return single_row(call, result, SINGLE_TUPLE, TUPLES_OK);
    if (failed && query)
        dbt_at(query)->x = true;
    Node text = dbt_at(query)->a;
    int64_t success = !failed                                                   ? result.bits
                      : has_verb(text, "select") || mentions(text, "returning") ? TUPLES_OK
                                                                                : COMMAND_OK;
    return dbt_either(dbt_fact(TRACE_ACCEPTED, query, 0, 0, 1, !failed), 32, success, FATAL_ERROR);
}

static Node rows_read(const TraceFrame *call, TraceValue result, int as_text)
{
    Node query = dbt_subject(call)->query;
    if (!as_text && dbt_subject(call)->is_single_row)
        return single_row(call, result, 1, 0);
    if (!as_text)
        return dbt_fact(TRACE_ROWS, query, 0, 0, 32, result.bits);
    Node rows = result.text ? dbt_fact(TRACE_ROWS, query, 0, 0, 32, strtol(result.text, NULL, 10)) : 0;
    if (rows)
        dbt_mark(result.text, strlen(result.text) + 1,
                 dbt_add_bytes((TraceRecord){TRACE_WRITTEN, TRACE_TEXT, .a = rows, .x = 10}, result.text,
                               strlen(result.text)));
    return 0;
}

static Node cell_read(const TraceFrame *call, TraceValue result, int op)
{
    Node query = dbt_subject(call)->query;
    uint32_t row = dbt_subject(call)->row + (uint32_t)call->arguments[1].bits,
             column = (uint32_t)call->arguments[2].bits;
    if (op == TRACE_IS_NULL)
        return dbt_either(dbt_fact(op, query, row, column, 1, result.bits != 0), 32, 1, 0);
    if (result.text)
        dbt_mark_cell(query, row, column, result.text, TRACE_TO_END);
    return 0;
}

static Node escaped(const TraceFrame *call, TraceValue result, int into)
{
    const TraceValue *from = &call->arguments[into < 0 ? 1 : into + 1];
    const char *text = into < 0 ? result.text : call->arguments[into].text;
    if (into >= 0)
        dbt_mark_escaped(text, strlen(text), from->text, (size_t)from[1].bits);
    else if (text && *text == '\'')
        dbt_mark_escaped(text + 1, strlen(text) - 2, from->text, (size_t)from[1].bits);
    return 0;
}

/* ECPGdo takes ten arguments for each host variable: five for it, and five for its indicator. */
enum {
    ECPG_KIND = 5,
    ECPG_TEXT = 6,
    ECPG_FIELDS = 10,
    ECPG_EXECUTE = 1,
    ECPG_NOT_FOUND = 100,
    ECPG_DUPLICATE_KEY = -403
};
enum {
    ECPG_CHAR = 1,
    ECPG_UNSIGNED_CHAR,
    ECPG_SHORT,
    ECPG_INT = 5,
    ECPG_LONG = 7,
    ECPG_BOOL = 11,
    ECPG_FLOAT,
    ECPG_DOUBLE,
    ECPG_VARCHAR,
    ECPG_STATEMENT = 25,
    ECPG_END_OF_INPUTS = 27,
    ECPG_END_OF_RESULTS,
    ECPG_STRING = 30
};

typedef struct {
    char id[8];
    long size, code;
    struct {
        int length;
        char text[150];
    } message;
    char product[8];
    long details[6];
    char warnings[8], state[5];
} Sqlca;

__attribute__((weak)) Sqlca *ECPGget_sqlca(void);

typedef struct {
    char *address;
    uint32_t size, width; /* the width is 0 for a type that is not followed */
} HostVariable;

/* `fields` are its type, its address, its length, its array's length and the distance between elements. */
static HostVariable host_variable(const TraceValue *fields, int64_t element)
{
    int64_t type = fields[0].bits;
    bool is_text =
        type == ECPG_CHAR || type == ECPG_UNSIGNED_CHAR || type == ECPG_STRING || type == ECPG_STATEMENT;
    char *address = fields[1].text;
    if (address && (fields[3].bits <= 0 || (is_text && fields[2].bits == 0)))
        address = *(char **)address;
    if (!address || (is_text && fields[2].bits == 0 && fields[3].bits != 1))
        return (HostVariable){0};
    address += element * fields[4].bits;
    if (is_text && fields[2].bits == 1)
        return (HostVariable){address, 1, TRACE_TEXT};
    if (is_text || type == ECPG_VARCHAR)
        return (HostVariable){address + (is_text ? 0 : sizeof(int)),
                              fields[2].bits > 0 ? (uint32_t)fields[2].bits : TRACE_TO_END, TRACE_TEXT};
    uint32_t size = type == ECPG_FLOAT                       ? 4
                    : type == ECPG_DOUBLE                    ? 8
                    : type < ECPG_SHORT || type >= ECPG_BOOL ? 0
                    : type < ECPG_INT                        ? 2
                    : type < ECPG_LONG                       ? 4
                                                             : 8;
    return (HostVariable){address, size, type == ECPG_FLOAT || type == ECPG_DOUBLE ? TRACE_REAL : size * 8};
}

static int64_t host_bits(HostVariable variable)
{
    const void *address = variable.address;
    if (variable.width == TRACE_REAL)
        return (TraceValue){.real = variable.size == 4 ? *(const float *)address : *(const double *)address}
            .bits;
    return variable.size == 2   ? *(const int16_t *)address
           : variable.size == 4 ? *(const int32_t *)address
                                : *(const int64_t *)address;
}

static Node host_value(const TraceValue *fields)
{
    HostVariable variable = host_variable(fields, 0);
    if (variable.width == TRACE_TEXT)
        return dbt_any_text(variable.address, fields[0].bits == ECPG_VARCHAR
                                                  ? (size_t) * (int *)(variable.address - sizeof(int))
                                                  : variable.size);
    return variable.width ? dbt_operand(variable.width, host_bits(variable),
                                        dbassay_trace_load(variable.address, variable.size))
                          : 0;
}

static void mark_host_cell(const TraceValue *fields, int64_t element, Node query, uint32_t row,
                           uint32_t column)
{
    HostVariable variable = host_variable(fields, element),
                 indicator = host_variable(fields + ECPG_FIELDS / 2, element);
    if (variable.width == TRACE_TEXT)
        dbt_mark_cell(query, row, column, variable.address, variable.size);
    else if (variable.width)
        dbassay_trace_store(variable.address, variable.size,
                            dbt_fact(TRACE_CELL, query, row, column, variable.width, host_bits(variable)));
    if (indicator.width && indicator.width <= 64)
        dbassay_trace_store(
            indicator.address, indicator.size,
            dbt_either(dbt_fact(TRACE_IS_NULL, query, row, column, 1, host_bits(indicator) < 0),
                       indicator.width, -1, 0));
}

static TraceHandle *cursor_named(const char *name)
{
    return dbt_handle(dbt_name_key(name, strcspn(name, " ")) + 2);
}

/* A cursor's query starts with its DECLARE, which is sent at OPEN. Gives the handle that results come from.
 */
static TraceHandle *start_statement(const TraceFrame *call, TraceHandle *own, const TraceValue **fields)
{
    const char *text = call->arguments[ECPG_TEXT].text, *body = text;
    if (starts_with(text, "fetch ")) {
        const char *name = text + strlen(text);
        while (name > text && name[-1] == ' ')
            name--;
        while (name > text && name[-1] != ' ')
            name--;
        own = cursor_named(name);
        body = NULL;
    } else if (starts_with(text, "declare ") && strstr(text, " for ")) {
        own = cursor_named(text + strlen("declare "));
        body = strstr(text, " for ") + strlen(" for ");
    }
    if (body)
        *own = (TraceHandle){own->key, .text = call->arguments[ECPG_KIND].bits == ECPG_EXECUTE
                                                   ? named(text)->text
                                                   : dbt_any_text(body, TRACE_TO_END)};
    const TraceValue *end = call->arguments + call->count;
    for (uint32_t index = 1; *fields + ECPG_FIELDS <= end && (*fields)->bits != ECPG_END_OF_INPUTS;
         *fields += ECPG_FIELDS) {
        if ((*fields)->bits == ECPG_STATEMENT)
            own->text = dbt_handle((uintptr_t)(*fields)[1].pointer)->text;
        else
            dbt_bind(own, index++, host_value(*fields));
    }
    if (body)
        dbt_execute(call, own, true);
    return own;
}

static void mark_status(Sqlca *sqlca, Node fact, long failure, const char *state)
{
    dbassay_trace_store(&sqlca->code, sizeof sqlca->code,
                        dbt_either(fact, 64, 0, sqlca->code ? sqlca->code : failure));
    mark_state(sqlca->state, fact, sqlca->code ? sqlca->state : state);
}

static Node embedded(const TraceFrame *call, TraceValue result, int how)
{
    (void)result, (void)how;
    if (call->count <= ECPG_TEXT + 1 || !call->arguments[ECPG_TEXT].text || !ECPGget_sqlca)
        return 0;
    Sqlca *sqlca = ECPGget_sqlca();
    dbt_forget(sqlca, sizeof *sqlca);
    const TraceValue *fields = &call->arguments[ECPG_TEXT + 1], *end = call->arguments + call->count;
    TraceHandle single = {0}, *handle = start_statement(call, &single, &fields);
    bool has_results = ++fields + ECPG_FIELDS <= end;
    if (handle != &single && !has_results)
        return 0;
    uint32_t first = handle->row;
    for (uint32_t column = 0; sqlca->code == 0 && fields + ECPG_FIELDS <= end;
         fields += ECPG_FIELDS, column++)
        for (int64_t i = 0; i < sqlca->details[2] && (i < fields[3].bits || fields[3].bits <= 0); i++)
            mark_host_cell(fields, i, handle->query, first + (uint32_t)i, column);
    handle->row += (uint32_t)sqlca->details[2];
    if (has_verb(handle->text, "insert") || sqlca->code < 0)
        mark_status(sqlca, dbt_fact(TRACE_ACCEPTED, handle->query, 0, 0, 1, sqlca->code == 0),
                    ECPG_DUPLICATE_KEY, "23505");
    else
        mark_status(sqlca, dbt_fact(TRACE_HAS_ROW, handle->query, first, 0, 1, sqlca->code == 0),
                    ECPG_NOT_FOUND, "02000");
    Node found = dbassay_trace_load(&sqlca->code, sizeof sqlca->code);
    if (found && sqlca->code >= 0 && (has_verb(handle->text, "update") || has_verb(handle->text, "delete")))
        dbassay_trace_store(
            &sqlca->code, sizeof sqlca->code,
            dbt_add((TraceRecord){TRACE_CHOICE, 64,
                                  .a = dbt_fact(TRACE_ACCEPTED, handle->query, 0, 0, 1, true), .b = found,
                                  .c = dbt_constant(64, ECPG_DUPLICATE_KEY), .value = sqlca->code}));
    if (handle == &single)
        dbassay_trace_store(&sqlca->details[2], sizeof(long),
                            dbt_fact(TRACE_ROWS, handle->query, 0, 0, 64, sqlca->details[2]));
    return 0;
}

/* The library numbers the marks `?` and `:name` that are outside strings, and so does this. */
static Node embedded_prepared(const TraceFrame *call, TraceValue result, int how)
{
    (void)result, (void)how;
    const char *name = call->arguments[3].text, *text = call->arguments[4].text;
    size_t room = text ? strlen(text) * sizeof "$4294967295" + 1 : 0, length = 0;
    char *numbered = name && text ? calloc(1, room) : NULL;
    if (!numbered)
        return 0;
    dbt_forget(numbered, room);
    unsigned count = 0;
    bool is_quoted = false;
    for (const char *at = text; *at; at++) {
        is_quoted ^= *at == '\'';
        bool is_named = *at == ':' && at[1] != ':' && (at == text || at[-1] != ':');
        if (is_quoted || (*at != '?' && !is_named)) {
            numbered[length] = *at;
            dbt_copy(numbered + length++, at, 1);
            continue;
        }
        length += (size_t)snprintf(numbered + length, room - length, "$%u", ++count);
        while (isalnum((unsigned char)at[1]) || at[1] == '_')
            at++;
    }
    named(name)->text = dbt_any_text(numbered, length);
    dbt_forget(numbered, length);
    free(numbered);
    return 0;
}

/* A cursor on a prepared statement is given the library's copy of its text. */
static Node statement_found(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    Node text = named(call->arguments[1].text)->text;
    dbt_handle((uintptr_t)result.pointer)->text = text;
    return 0;
}

const TraceModel dbt_postgres_models[] = {
    {"PQprepare ", .after = prepared},
    {"PQsendPrepare ", prepared, .how = SENT},
    {"PQsetSingleRowMode ", .after = single_rows_chosen},
    {"PQresultErrorField ", .after = error_read},
    {"PQexec ", executed, .how = PLAIN},
    {"PQexecParams ", executed, .how = WITH_PARAMETERS},
    {"PQexecPrepared ", executed, .how = PREPARED},
    {"PQsendQuery ", executed, .how = PLAIN | SENT},
    {"PQsendQueryParams ", executed, .how = WITH_PARAMETERS | SENT},
    {"PQsendQueryPrepared ", executed, .how = PREPARED | SENT},
    {"PQgetResult ", .after = received},
    {"PQresultStatus ", .after = status_read},
    {"PQntuples ", .after = rows_read},
    {"PQcmdTuples ", rows_read, .how = true},
    {"PQgetvalue ", cell_read, .how = TRACE_CELL},
    {"PQgetisnull ", cell_read, .how = TRACE_IS_NULL},
    {"PQescapeLiteral ", escaped, .how = -1},
    {"PQescapeString ", escaped, .how = 0},
    {"PQescapeStringConn ", escaped, .how = 1},
    {"ECPGdo ", .after = embedded},
    {"ECPGprepare ", .after = embedded_prepared},
    {"ECPGprepared_statement ", .after = statement_found},
    {0},
};
