#include "explore/term.h"

#include <string.h>

enum { LARGEST_TERM = 2000, BITS_PER_SOURCE = 15 };

static uint64_t input_bit(const Term *term)
{
    unsigned source = term->x % TRACE_SOURCES;
    return UINT64_C(1) << (source * (BITS_PER_SOURCE + 1) +
                           (term->op == TRACE_COUNT ? BITS_PER_SOURCE : term->y % BITS_PER_SOURCE));
}

static void inherit(Term *term, const Term *part)
{
    bool is_query = term->op == TRACE_QUERY;
    *(is_query ? &term->keys : &term->inputs) |= part->inputs;
    term->keys |= part->keys;
    term->from_rows |= part->from_rows;
    term->hash = random_at(term->hash, part->hash);
    /* A total is written once, however many rows went into it. */
    term->size = term->op == TRACE_ACCUMULATE ? MAX(term->size, part->size) : term->size + part->size;
}

/* A total also depends on what decides whether a row counts. */
static void inherit_guards(Term *term)
{
    inherit(term, term->within.query->term);
    for (const Term *branch = term->c;
         branch && branch->within.query == term->within.query && branch->within.row == term->within.row;
         branch = branch->b)
        inherit(term, branch->c);
}

Term *term_new(Term term, Arena *arena)
{
    bool is_event = term.op >= TRACE_UNIT;
    term.text = term.text ? term.text : "";
    term.size = 1;
    term.hash = random_at(random_at(random_at(term.op, term.width), term.x),
                          term.op == TRACE_ACCUMULATE ? 0 : term.y);
    term.inputs = term.op == TRACE_INPUT || term.op == TRACE_COUNT ? input_bit(&term) : 0;
    term.keys = 0;
    term.from_rows = term.op == TRACE_QUERY;
    const Term *parts[] = {term.a, is_event ? NULL : term.b,
                           is_event || term.op == TRACE_ACCUMULATE || term.op == TRACE_QUERY ? NULL : term.c};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            inherit(&term, parts[i]);
    if (term.op == TRACE_ACCUMULATE)
        inherit_guards(&term);
    bool is_value = term.width != TRACE_NO_VALUE && term.op != TRACE_JOIN;
    if (is_value && ((!term.inputs && !term.from_rows) || term.size > LARGEST_TERM))
        term = (Term){TRACE_CONSTANT,      term.width,
                      .value = term.value, .text = term.text,
                      .size = 1,           .hash = random_at(g_str_hash(term.text), (uint64_t)term.value)};
    return arena_copy(arena, &term, sizeof term);
}

const Term *term_of_number(unsigned width, int64_t value, Arena *arena)
{
    return term_new((Term){TRACE_CONSTANT, width, .value = value}, arena);
}

const Term *term_of_text(const char *text, Arena *arena)
{
    return term_new((Term){TRACE_CONSTANT, TRACE_TEXT, .text = text}, arena);
}

static const Term *is_case(const Term *subject, int64_t value, bool holds, Arena *arena)
{
    if (subject->op == TRACE_CHOICE && !term_varies(subject->b) && !term_varies(subject->c)) {
        bool yes = (subject->b->value == value) == holds, no = (subject->c->value == value) == holds;
        return yes == no ? term_of_number(1, yes, arena)
               : yes     ? subject->a
                         : term_new((Term){TRACE_NOT, 1, subject->a, .value = !subject->a->value}, arena);
    }
    return term_new((Term){holds ? TRACE_EQ : TRACE_NE, 1, subject,
                           term_of_number(subject->width, value, arena),
                           .value = (subject->value == value) == holds},
                    arena);
}

const Term *term_outcome(const Term *branch, size_t outcome, Arena *arena)
{
    const Site *site = branch->site;
    if (!site->is_switch)
        return outcome ? branch->a
                       : term_new((Term){TRACE_NOT, 1, branch->a, .value = !branch->a->value}, arena);
    if (outcome + 1 < site->edge_count)
        return is_case(branch->a, site->edges[outcome].value, true, arena);
    const Term *all = term_of_number(1, true, arena);
    for (size_t i = 0; i < outcome; i++) {
        const Term *other = is_case(branch->a, site->edges[i].value, false, arena);
        Condition a = condition_of(all, true), b = condition_of(other, true);
        if (a.term->hash == b.term->hash && a.holds != b.holds)
            return term_of_number(1, false, arena);
        if (!term_varies(all))
            all = all->value ? other : all;
        else if (!term_varies(other))
            all = other->value ? all : other;
        else
            all =
                all->hash == other->hash
                    ? all
                    : term_new((Term){TRACE_AND, 1, all, other, .value = all->value && other->value}, arena);
    }
    return all;
}

Condition condition_of(const Term *term, bool holds)
{
    return term->op == TRACE_NOT ? condition_of(term->a, !holds) : (Condition){term, .holds = holds};
}

const Term *term_find(const Term *term, TraceOp op)
{
    if (!term || term->op == op || term->op == TRACE_QUERY || term->op == TRACE_ACCUMULATE)
        return term && term->op == op ? term : NULL;
    const Term *found = term_find(term->a, op);
    found = found ? found : term_find(term->b, op);
    return found ? found : term_find(term->c, op);
}

bool term_reads(const Term *term, const Query *query)
{
    for (; term && term->op == TRACE_ACCUMULATE; term = term->a)
        if (term->within.query == query)
            return true;
    if (!term || !term->from_rows || term->query)
        return term && term->query == query;
    return term_reads(term->a, query) || term_reads(term->b, query) || term_reads(term->c, query);
}

void term_pieces(const Term *text, GPtrArray *pieces)
{
    guint first = pieces->len;
    for (; text->op == TRACE_JOIN; text = text->a)
        g_ptr_array_insert(pieces, (int)first, (void *)text->b);
    g_ptr_array_insert(pieces, (int)first, (void *)text);
}

bool term_stretch(const Term *term, Stretch *stretch)
{
    if (term->op == TRACE_INPUT) {
        *stretch = (Stretch){term, 0, strlen(term->text)};
        return true;
    }
    bool keeps_places = term->op == TRACE_SLICE || term->op == TRACE_UPPER || term->op == TRACE_LOWER ||
                        term->op == TRACE_NUMBER || term->op == TRACE_ESCAPED;
    if (!keeps_places || !term_stretch(term->a, stretch))
        return false;
    if (term->op == TRACE_SLICE) {
        size_t skipped = MIN(term->x, stretch->length);
        stretch->start += skipped;
        stretch->length = MIN(term->y, stretch->length - skipped);
    }
    return true;
}

uint64_t stretch_hash(Stretch stretch)
{
    return random_at(random_at(stretch.input->hash, stretch.start), stretch.length);
}
