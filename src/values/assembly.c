#include "values/assembly.h"

#include "sql/format.h"

enum { MOST_ELEMENTS = 1 << 20, LONGEST_ESCAPE = 6, USUAL_DIMENSIONS = 3 };

typedef struct {
    const char *before;
    size_t before_length;
    const Drawer *drawer;
    const SqlDomain *domain;
    Quoting quoting;
    uint64_t least, choices; /* of how often it occurs */
    char separator;
} Part;

typedef struct {
    Drawer drawer;
    const Part *parts;
    size_t part_count, most_values;
    const Part *key; /* its first value makes the whole distinct */
    const char *after;
    size_t literal_length;
} Assembly;

static char *write_quoted(char *out, const SqlValue *value, Quoting quoting)
{
    *out++ = '"';
    if (!sql_has_bytes(value)) {
        out = sql_write_scalar(out, value);
    } else if (value->kind == SQL_BLOB) {
        out = sql_write_hex(stpcpy(out, "\\\\x"), value->bytes, value->length);
    } else if (value->plain) {
        out = mempcpy(out, value->bytes, value->length);
    } else {
        for (const char *at = value->bytes; at < value->bytes + value->length; at++) {
            if (quoting == QUOTE_JSON && (unsigned char)*at < ' ') {
                out = sql_write_hex(stpcpy(out, "\\u00"), at, 1);
                continue;
            }
            if (*at == '"' || *at == '\\')
                *out++ = '\\';
            *out++ = *at;
        }
    }
    *out++ = '"';
    return out;
}

static char *write_value(char *out, const SqlValue *value, Quoting quoting)
{
    if (value->kind == SQL_NULL)
        return stpcpy(out, "null");
    if (quoting == QUOTE_JSON && value->kind == SQL_BOOL)
        return stpcpy(out, value->integer ? "true" : "false");
    if (quoting != QUOTE_NONE && value->kind > SQL_REAL && value->kind != SQL_NUMBER)
        return write_quoted(out, value, quoting);
    return sql_has_bytes(value) ? mempcpy(out, value->bytes, value->length) : sql_write_scalar(out, value);
}

static uint64_t occurrences(const Part *part, const Draw *draw)
{
    return part->least + random_below(draw->bits, part->choices);
}

static void assemble(const Assembly *assembly, const uint64_t *index, const Draw *draw, SqlValue *out)
{
    const Part *end = assembly->parts + assembly->part_count;
    SqlValue *values = arena_new(draw->scratch, SqlValue, assembly->most_values), *value = values;
    size_t room = assembly->literal_length;
    uint64_t state = draw->bits;
    for (const Part *part = assembly->parts; part < end; part++)
        for (uint64_t i = 0, count = occurrences(part, draw); i < count; i++, value++) {
            Draw inner = {random_next(&state), i ? random_next(&state) : draw->row_bits, draw->scratch};
            if (index && part == assembly->key && i == 0)
                part->drawer->nth(part->drawer, *index, &inner, value);
            else
                draw_within(part->drawer, part->domain, inner, value);
            room += LONGEST_ESCAPE * (size_t)value->length + SQL_SCALAR_ROOM + 8;
        }

    char *start = arena_reserve(draw->scratch, room), *at = start;
    value = values;
    for (const Part *part = assembly->parts; part < end; part++) {
        at = mempcpy(at, part->before, part->before_length);
        for (uint64_t i = 0, count = occurrences(part, draw); i < count; i++) {
            if (i)
                *at++ = part->separator;
            at = write_value(at, value++, part->quoting);
        }
    }
    at = stpcpy(at, assembly->after);
    arena_commit(draw->scratch, at);
    *out = sql_bytes(SQL_TEXT, start, (size_t)(at - start));
}

static void draw_assembled(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    assemble((const Assembly *)drawer, NULL, draw, out);
}

static void nth_assembled(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    assemble((const Assembly *)drawer, &index, draw, out);
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

Assembler assembler_new(const Job *job, const char *opening)
{
    return (Assembler){
        job, arena_own(job->arena, g_array_new(FALSE, FALSE, sizeof(Part)), (GDestroyNotify)g_array_unref),
        arena_own(job->arena, g_string_new(opening), free_string)};
}

void assembler_add_drawer(Assembler *assembler, const Drawer *drawer, const SqlDomain *domain,
                          Quoting quoting)
{
    const char *before = arena_strdup(assembler->job->arena, assembler->text->str);
    Part part = {before, strlen(before), drawer, domain, quoting, .least = 1, .choices = 1};
    g_array_append_val(assembler->parts, part);
    g_string_truncate(assembler->text, 0);
}

bool assembler_add(Assembler *assembler, const Job *part, Quoting quoting, GError **error)
{
    const Drawer *drawer = job_run(part, error);
    if (drawer)
        assembler_add_drawer(assembler, drawer, part->spec.domain, quoting);
    return drawer;
}

/* The part that was added last occurs from `least` to `most` times, with `separator` in between. */
static void repeat(Assembler *assembler, int64_t least, int64_t most, char separator)
{
    Part *part = &g_array_index(assembler->parts, Part, assembler->parts->len - 1);
    part->least = (uint64_t)MIN(least, MOST_ELEMENTS);
    part->choices = (uint64_t)(most - least + 1);
    part->separator = separator;
}

void assembler_repeat_within(Assembler *assembler, const SqlDomain *domain, int64_t used, char separator)
{
    int64_t least = MAX(domain->min_length - used, 1);
    repeat(assembler, least, MIN(least + 2, domain->max_length - used), separator);
}

Drawer *assembler_finish(Assembler *assembler, const char *closing)
{
    const Job *job = assembler->job;
    Assembly assembly = {.drawer = {.draw = draw_assembled, .capacity = 1},
                         .parts = (Part *)assembler->parts->data,
                         .part_count = assembler->parts->len,
                         .after = arena_printf(job->arena, "%s%s", assembler->text->str, closing)};
    assembly.literal_length = strlen(assembly.after);
    for (size_t i = 0; i < assembly.part_count; i++) {
        const Part *part = &assembly.parts[i];
        assembly.literal_length += part->before_length;
        assembly.most_values += part->least + part->choices - 1;
        if (part->drawer->capacity > assembly.drawer.capacity) {
            assembly.key = part;
            assembly.drawer.capacity = part->drawer->capacity;
        }
    }
    assembly.drawer.nth = job->spec.distinct ? nth_assembled : NULL;
    assembly.drawer.exact = !domain_filters(job->spec.domain) &&
                            !(job->spec.distinct && assembly.key && !assembly.key->drawer->exact);
    return arena_copy(job->arena, &assembly, sizeof assembly);
}

Drawer *array_drawer(const Job *job, GError **error)
{
    const SqlDomain *domain = job->spec.domain;
    if (domain->min_length > MOST_ELEMENTS)
        return job_fail(job, "its arrays would have more than a million elements", error);
    SqlDomain element = domain->element ? *domain->element : sql_domain_of(domain->type->element, job->arena);
    char separator = g_strcmp0(element.type->name, "box") == 0 ? ';' : ',';
    int64_t required = (int64_t)domain->required_count;
    Assembler assembler = assembler_new(job, "{");
    for (int64_t i = 0; i < required; i++) {
        assembler_add_drawer(&assembler, constant_drawer(job, domain->required[i]), &element, QUOTE_POSTGRES);
        if (i + 1 < domain->max_length)
            g_string_append_c(assembler.text, separator);
    }
    if (required < domain->max_length) {
        Job part = job_for_part(job, "element", &element);
        if (!assembler_add(&assembler, &part, QUOTE_POSTGRES, error))
            return NULL;
        assembler_repeat_within(&assembler, domain, required, separator);
    }
    return assembler_finish(&assembler, "}");
}

Drawer *composite_drawer(const Job *job, GError **error)
{
    const SqlType *type = job->spec.domain->type;
    Assembler assembler = assembler_new(job, "(");
    for (size_t i = 0; i < type->field_count; i++) {
        SqlDomain field = sql_domain_of(type->fields[i], job->arena);
        Job part = job_for_part(job, "field", &field);
        part.kind = kind_guess(NULL, "", field.type);
        g_string_append(assembler.text, i ? "," : "");
        if (!assembler_add(&assembler, &part, QUOTE_POSTGRES, error))
            return NULL;
    }
    Drawer *drawer = assembler_finish(&assembler, ")");
    drawer->kind = "composite";
    return drawer;
}

Drawer *vector_drawer(const Job *job, GError **error)
{
    static const SqlType component = {.kind = SQL_TYPE_FLOAT, .name = "float4", .precision = 24};
    const SqlType *type = job->spec.domain->type;
    int64_t dimensions = type->length ? type->length : USUAL_DIMENSIONS;
    bool sparse = g_str_equal(type->name, "sparsevec");
    SqlDomain domain = sql_domain_of(&component, job->arena);
    Job part = job_for_part(job, "component", &domain);
    part.kind = kind_named("ratio");
    Assembler assembler = assembler_new(job, sparse ? "{1:" : "[");
    if (!assembler_add(&assembler, &part, QUOTE_NONE, error))
        return NULL;
    if (sparse)
        return assembler_finish(&assembler, arena_printf(job->arena, "}/%" G_GINT64_FORMAT, dimensions));
    repeat(&assembler, dimensions, dimensions, ',');
    return assembler_finish(&assembler, "]");
}
