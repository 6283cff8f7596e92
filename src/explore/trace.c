#include "explore/trace.h"

#include <string.h>

typedef struct {
    const TraceRecord *records;
    uint32_t count;
    const TraceSpec *spec;
    Trace *trace;
    Arena *arena;
    const Term **terms;
    GSList **loops; /* by a query's record */
    const Query *last_query;
} Reader;

/* What each operand must be: a Number, Text, a Query, a Branch, a List of bindings, or Any value. In lower
 * case it may be absent. */
static const char *operand_kinds(TraceOp op)
{
    static const char *const kinds[TRACE_OPS] = {
        [TRACE_CONSTANT] = "",       [TRACE_NOT] = "N",      [TRACE_CAST] = "N",
        [TRACE_UNSIGNED_CAST] = "N", [TRACE_CHOICE] = "NAA", [TRACE_ACCUMULATE] = "NNb",
        [TRACE_INPUT] = "",          [TRACE_COUNT] = "",     [TRACE_SLICE] = "T",
        [TRACE_JOIN] = "TT",         [TRACE_WRITTEN] = "N",  [TRACE_ESCAPED] = "T",
        [TRACE_UPPER] = "T",         [TRACE_LOWER] = "T",    [TRACE_NUMBER] = "T",
        [TRACE_CHARACTER] = "T",     [TRACE_LENGTH] = "T",   [TRACE_ORDER] = "TT",
        [TRACE_CONTAINS] = "TT",     [TRACE_BINDING] = "al", [TRACE_QUERY] = "Tlb",
        [TRACE_HAS_ROW] = "Q",       [TRACE_ROWS] = "Q",     [TRACE_ACCEPTED] = "Q",
        [TRACE_CELL] = "Q",          [TRACE_IS_NULL] = "Q",  [TRACE_BRANCH] = "Nb",
        [TRACE_HAZARD] = "N",        [TRACE_LOST] = "A",     [TRACE_OPTION] = "",
        [TRACE_PATTERN] = "T"};
    return op >= TRACE_ADD && op <= TRACE_NOT_ABOVE ? "NN" : op < TRACE_OPS ? kinds[op] : NULL;
}

static bool is_of_kind(const Term *term, char kind)
{
    switch (term ? g_ascii_toupper(kind) : 0) {
    case 'N':
        return term->width != TRACE_NO_VALUE && term->width <= TRACE_REAL;
    case 'T':
        return term->width == TRACE_TEXT;
    case 'Q':
        return term->op == TRACE_QUERY;
    case 'B':
        return term->op == TRACE_BRANCH;
    case 'L':
        return term->op == TRACE_BINDING;
    default:
        return term && term->width != TRACE_NO_VALUE;
    }
}

static bool has_sound_width(const TraceRecord *record)
{
    unsigned op = record->op, width = record->width;
    if (op == TRACE_BINDING || op == TRACE_QUERY || op >= TRACE_UNIT)
        return width == TRACE_NO_VALUE;
    bool is_text = op == TRACE_INPUT || (op >= TRACE_SLICE && op <= TRACE_LOWER);
    bool is_number =
        width == 1 || width == 8 || width == 16 || width == 32 || width == 64 || width == TRACE_REAL;
    return width == TRACE_TEXT ? is_text || op == TRACE_CONSTANT || op == TRACE_CHOICE || op == TRACE_CELL
                               : is_number && !is_text;
}

static const TraceRecord *operand(const Reader *reader, const TraceRecord *record)
{
    return &reader->records[record->a < reader->count ? record->a : 0];
}

/* A loop is a branch that asks for two rows of one query. */
static void find_loops(Reader *reader)
{
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t i = 1; i < reader->count; i += trace_record_span(reader->records[i].length)) {
        const TraceRecord *branch = &reader->records[i], *fact = operand(reader, branch);
        if (fact->op == TRACE_NOT || fact->op == TRACE_CHOICE)
            fact = operand(reader, fact);
        if (branch->op != TRACE_BRANCH || fact->op != TRACE_HAS_ROW || fact->a >= reader->count)
            continue;
        uint64_t key = (uint64_t)fact->a << 32 | branch->site;
        uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(asked, &key));
        if (!first)
            g_hash_table_insert(asked, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(fact->x + 1));
        else if (first != fact->x + 1 &&
                 !g_slist_find(reader->loops[fact->a], GUINT_TO_POINTER(branch->site)))
            reader->loops[fact->a] =
                arena_copy(reader->arena, &(GSList){GUINT_TO_POINTER(branch->site), reader->loops[fact->a]},
                           sizeof(GSList));
    }
}

static void place_branch(Term *branch, Arena *arena)
{
    branch->c = term_outcome(branch, (size_t)branch->value, arena);
    branch->within = branch->b ? branch->b->within : (Iteration){0};
    Condition taken = condition_of(branch->c, true);
    Query *query = taken.term->query;
    if (taken.term->op != TRACE_HAS_ROW || !query_loops_at(query, branch->site))
        return;
    branch->within = taken.holds ? (Iteration){query, taken.term->x} : query->term->within;
    query->has_ended = !taken.holds;
    query->last_row = taken.term->x;
}

static const Term *read_query(Reader *reader, uint32_t index, Term term)
{
    Query *query = term.query = arena_new(reader->arena, Query, 1);
    term.within = term.c ? term.c->within : (Iteration){0};
    term.y = index; /* two executions of one text may differ */
    *query = (Query){term_new(term, reader->arena), reader->last_query, reader->loops[index],
                     .was_refused = term.x};
    reader->last_query = query;
    if (term.a->inputs || (term.b && term.b->inputs))
        g_ptr_array_add(reader->trace->hints, (void *)query->term);
    return reader->spec->follows_rows ? query->term : NULL;
}

static const Term *read_event(Reader *reader, Term term)
{
    bool has_outcome = term.site && (uint64_t)term.value < MAX(term.site->edge_count, 2);
    if (!term.site || (term.op == TRACE_BRANCH && !has_outcome) ||
        ((term.op == TRACE_BRANCH || term.op == TRACE_HAZARD) &&
         (!term.a || (term.a->width == 1) == term.site->is_switch)))
        return NULL;
    if (term.op == TRACE_BRANCH)
        place_branch(&term, reader->arena);
    Term *event = term_new(term, reader->arena);
    term.site->loses_values |= term.op == TRACE_LOST && term_varies(term.a);
    if (!term.a || term_varies(term.a))
        g_ptr_array_add(term.op <= TRACE_HAZARD ? reader->trace->branches : reader->trace->hints, event);
    return event;
}

static const Term *read_term(Reader *reader, uint32_t index, const char *text)
{
    const TraceRecord *record = &reader->records[index];
    const char *kinds = operand_kinds(record->op);
    if (!kinds || !has_sound_width(record))
        return NULL;
    Term term = {record->op,
                 record->width,
                 .x = record->x,
                 .y = record->y,
                 .value = record->value,
                 .text = text,
                 .site = sites_find(reader->spec->sites, record->site)};
    const uint32_t indexes[] = {record->a, record->b, record->c};
    const Term **operands[] = {&term.a, &term.b, &term.c};
    for (size_t i = 0; kinds[i]; i++) {
        const Term *part = indexes[i] < index ? reader->terms[indexes[i]] : NULL;
        if (is_of_kind(part, kinds[i]))
            *operands[i] = part;
        else if (g_ascii_isupper(kinds[i]))
            return term.width
                       ? term_new((Term){TRACE_CONSTANT, term.width, .value = term.value, .text = text},
                                  reader->arena)
                       : NULL;
    }
    if (term.op == TRACE_QUERY)
        return read_query(reader, index, term);
    if (term.op >= TRACE_UNIT)
        return read_event(reader, term);
    if (term.op == TRACE_ACCUMULATE && term.c && term.c->within.query)
        term.within = term.c->within;
    else if (term.op == TRACE_ACCUMULATE)
        term = (Term){term.x == TRACE_ADD ? TRACE_ADD : TRACE_SUBTRACT, term.width, term.a, term.b,
                      .value = term.value};
    if (term.op >= TRACE_HAS_ROW)
        term.query = term.a->query;
    if (term.op == TRACE_ACCEPTED)
        term.query->was_refused |= !term.value;
    if (term.op == TRACE_INPUT || term.op == TRACE_COUNT)
        term.x %= TRACE_SOURCES;
    bool is_argument = (term.op == TRACE_INPUT || term.op == TRACE_COUNT) && term.x == TRACE_ARGUMENT;
    if (is_argument && (term.op == TRACE_INPUT ? term.y : G_MAXINT32) < reader->spec->fixed_arguments)
        term.op = TRACE_CONSTANT;
    reader->trace->entered_function |= term.op == TRACE_COUNT && term.x == TRACE_PARAMETER;
    Term *read = term_new(term, reader->arena);
    if (read->op == TRACE_NUMBER && read->site && !read->from_rows)
        g_ptr_array_add(reader->trace->hints, read);
    return read;
}

static void read_record(Reader *reader, uint32_t index)
{
    const TraceRecord *record = &reader->records[index];
    const char *text =
        record->length ? arena_strndup(reader->arena, (const char *)(record + 1), record->length) : "";
    Site *site = sites_find(reader->spec->sites, record->site);
    if (record->op == TRACE_UNIT) {
        sites_read(reader->spec->sites, record->x, text);
    } else if (record->op != TRACE_EDGE) {
        reader->terms[index] = read_term(reader, index, text);
    } else if (site && (uint64_t)record->value < site->edge_count) {
        Passage passage = {&site->edges[record->value], record->x, reader->trace->branches->len};
        g_array_append_val(reader->trace->passages, passage);
    }
}

Trace *trace_read(const TraceFile *file, const TraceSpec *spec)
{
    Trace *trace = g_new0(Trace, 1);
    trace->passages = g_array_new(false, false, sizeof(Passage));
    trace->branches = arena_list(&trace->arena);
    trace->hints = arena_list(&trace->arena);
    uint32_t count = CLAMP(file->used, 1, TRACE_CAPACITY);
    g_autofree const Term **terms = g_new0(const Term *, count);
    g_autofree GSList **loops = g_new0(GSList *, count);
    Reader reader = {file->records, count, spec, trace, &trace->arena, terms, loops, NULL};
    find_loops(&reader);
    for (uint32_t i = 1, span; i < count && (span = trace_record_span(file->records[i].length)) <= count - i;
         i += span)
        read_record(&reader, i);
    trace->last_site = sites_find(spec->sites, file->last_site);
    trace->size = count;
    return trace;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    g_array_unref(trace->passages);
    arena_clear(&trace->arena);
    g_free(trace);
}
