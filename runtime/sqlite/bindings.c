/* Keeps what is bound to each statement, which SQLite cannot give back exactly. */
#include "standin.h"

enum { MOST_REPORTED_BYTES = 4096 };

typedef struct Binding {
    WireValue value;
    unsigned char encoding;   /* of text */
    bool is_copy, is_zeros;   /* of bytes */
    const char *pointer_type; /* set if `bytes` is from sqlite3_bind_pointer */
} Binding;

static void forget(Binding *binding)
{
    if (binding->is_copy)
        free((void *)binding->value.bytes);
}

void bindings_clear(Statement *statement)
{
    for (int i = 0; i < statement->count; i++)
        forget(&statement->bindings[i]);
    free(statement->bindings);
    statement->bindings = NULL;
    statement->count = 0;
}

/* Bytes that SQLite did not copy last as long as the binding. */
static int keep(int status, sqlite3_stmt *handle, int number, Binding binding)
{
    Statement *statement = status == SQLITE_OK ? entry_find(handle, sizeof *statement) : NULL;
    if (statement && !statement->bindings) {
        int count = sqlite3_bind_parameter_count(handle);
        statement->bindings = calloc((size_t)count, sizeof(Binding));
        statement->count = statement->bindings ? count : 0;
    }
    if (!statement || !statement->bindings || number > statement->count)
        return status;
    if (binding.is_copy) {
        char *copy = malloc((size_t)binding.value.length + 1);
        binding.value.bytes = copy ? memcpy(copy, binding.value.bytes, binding.value.length) : NULL;
        binding = copy ? binding : (Binding){0};
    }
    forget(&statement->bindings[number - 1]);
    statement->bindings[number - 1] = binding;
    return status;
}

/* A negative length stands for that up to a NUL. `encoding` is 0 for a blob. */
static int keep_bytes(int status, sqlite3_stmt *handle, int number, const char *bytes, int64_t length,
                      int encoding, void (*destroy)(void *))
{
    if (status != SQLITE_OK || !bytes)
        return keep(status, handle, number, (Binding){0});
    if (length < 0 && encoding <= SQLITE_UTF8)
        length = (int64_t)strlen(bytes);
    if (length < 0)
        for (length = 0; bytes[length] || bytes[length + 1];)
            length += 2;
    WireValue value = {encoding ? WIRE_TEXT : WIRE_BLOB, (uint32_t)length, .bytes = bytes};
    return keep(status, handle, number,
                (Binding){value, (unsigned char)encoding, .is_copy = destroy == SQLITE_TRANSIENT});
}

#define BIND_BYTES(name, Bytes, Length, encoding)                                                            \
    EXPORTED int sqlite3_##name(sqlite3_stmt *handle, int number, const Bytes *bytes, Length n,              \
                                void (*destroy)(void *))                                                     \
    {                                                                                                        \
        int status = real.name(handle, number, bytes, n, destroy);                                           \
        return keep_bytes(status, handle, number, bytes, (int64_t)n, encoding, destroy);                     \
    }

BIND_BYTES(bind_blob, void, int, 0)
BIND_BYTES(bind_blob64, void, sqlite3_uint64, 0)
BIND_BYTES(bind_text, char, int, SQLITE_UTF8)
BIND_BYTES(bind_text16, void, int, SQLITE_UTF16)

EXPORTED int sqlite3_bind_text64(sqlite3_stmt *handle, int number, const char *bytes, sqlite3_uint64 length,
                                 void (*destroy)(void *), unsigned char encoding)
{
    int status = real.bind_text64(handle, number, bytes, length, destroy, encoding);
    return keep_bytes(status, handle, number, bytes, (int64_t)length, encoding, destroy);
}

#define BIND_NUMBER(name, Type, ...)                                                                         \
    EXPORTED int sqlite3_##name(sqlite3_stmt *handle, int number, Type n)                                    \
    {                                                                                                        \
        return keep(real.name(handle, number, n), handle, number, (Binding){__VA_ARGS__});                   \
    }

BIND_NUMBER(bind_int, int, .value = wire_integer(n))
BIND_NUMBER(bind_int64, sqlite3_int64, .value = wire_integer(n))
BIND_NUMBER(bind_double, double, .value = {WIRE_REAL, .real = n})
BIND_NUMBER(bind_zeroblob, int, .value = wire_integer(n < 0 ? 0 : n), .is_zeros = true)
BIND_NUMBER(bind_zeroblob64, sqlite3_uint64, .value = wire_integer((int64_t)n), .is_zeros = true)

EXPORTED int sqlite3_bind_null(sqlite3_stmt *handle, int number)
{
    return keep(real.bind_null(handle, number), handle, number, (Binding){0});
}

EXPORTED int sqlite3_bind_pointer(sqlite3_stmt *handle, int number, void *pointer, const char *type,
                                  void (*destroy)(void *))
{
    return keep(real.bind_pointer(handle, number, pointer, type, destroy), handle, number,
                (Binding){.value.bytes = pointer, .pointer_type = type});
}

WireValue value_of(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return (WireValue){0};
    if (type == SQLITE_INTEGER)
        return wire_integer(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT)
        return (WireValue){WIRE_REAL, .real = sqlite3_value_double(value)};
    const void *bytes = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    return (WireValue){type == SQLITE_TEXT ? WIRE_TEXT : WIRE_BLOB,
                       bytes ? (uint32_t)sqlite3_value_bytes(value) : 0, .bytes = bytes ? bytes : ""};
}

EXPORTED int sqlite3_bind_value(sqlite3_stmt *handle, int number, const sqlite3_value *value)
{
    int status = real.bind_value(handle, number, value);
    if (CALLED_BY_SQLITE())
        return status;
    /* Reading a value can change its encoding. */
    sqlite3_value *copy = sqlite3_value_dup(value);
    WireValue read = copy ? value_of(copy) : (WireValue){0};
    keep(status, handle, number, (Binding){read, SQLITE_UTF8, .is_copy = read.type >= WIRE_TEXT});
    sqlite3_value_free(copy);
    return status;
}

EXPORTED int sqlite3_clear_bindings(sqlite3_stmt *handle)
{
    Statement *statement = entry_find(handle, 0);
    if (statement)
        bindings_clear(statement);
    return real.clear_bindings(handle);
}

void bindings_copy(const Statement *statement, int from, sqlite3_stmt *query, int to)
{
    if (!statement || from < 1 || from > statement->count)
        return;
    const Binding *binding = &statement->bindings[from - 1];
    WireValue value = binding->value;
    if (binding->pointer_type)
        real.bind_pointer(query, to, (void *)value.bytes, binding->pointer_type, NULL);
    else if (binding->is_zeros)
        real.bind_zeroblob64(query, to, (sqlite3_uint64)value.integer);
    else if (value.type == WIRE_INTEGER)
        real.bind_int64(query, to, value.integer);
    else if (value.type == WIRE_REAL)
        real.bind_double(query, to, value.real);
    else if (value.type == WIRE_TEXT)
        real.bind_text64(query, to, value.bytes, value.length, SQLITE_TRANSIENT, binding->encoding);
    else if (value.type == WIRE_BLOB)
        real.bind_blob64(query, to, value.bytes, value.length, SQLITE_TRANSIENT);
}

void bindings_put(const Statement *statement, WireMessage *message)
{
    for (int i = 0; statement && i < statement->count; i++) {
        const Binding *binding = &statement->bindings[i];
        WireValue value =
            binding->is_zeros || binding->encoding > SQLITE_UTF8 ? (WireValue){0} : binding->value;
        if (value.length > MOST_REPORTED_BYTES) {
            value.length = MOST_REPORTED_BYTES;
            while (value.length && value.type == WIRE_TEXT && (value.bytes[value.length] & 0xc0) == 0x80)
                value.length--;
        }
        wire_put(message, value);
    }
}
