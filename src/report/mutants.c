/* Mutation analysis: the score, and the mutants that the tests missed. */
#include "report/mutants.h"
#include "report/pieces.h"

enum { MUTANTS_SHOWN = 10 };

typedef struct {
    size_t of[MUTANT_VERDICTS], noticed, scored;
} Score;

/* Of one kind, or with NULL of all. */
static Score score_of(const GPtrArray *mutants, const char *kind)
{
    Score score = {0};
    FOR_EACH(const StoreMutant, mutant, mutants) {
        if (kind && !g_str_equal(kind, mutant->kind))
            continue;
        score.of[mutant->verdict]++;
        score.noticed += mutant_was_noticed(mutant->verdict);
        score.scored += mutant_was_noticed(mutant->verdict) || mutant_was_missed(mutant->verdict);
    }
    return score;
}

static void append_score(GString *out, const char *title, const Score *score)
{
    g_string_append_printf(out, "%s %zu of %zu (%.1f%%)", title, score->noticed, score->scored,
                           report_percent(score->noticed, score->scored));
    for (int verdict = 0, count = 0; verdict < MUTANT_VERDICTS; verdict++)
        if (score->of[verdict])
            g_string_append_printf(out, "%s %zu %s", count++ ? "," : ":", score->of[verdict],
                                   mutant_verdict_name((MutantVerdict)verdict));
    g_string_append_c(out, '\n');
}

static void append_totals(GString *out, Store *store, const GPtrArray *mutants, Arena *arena)
{
    const GPtrArray *notes = store_mutation_notes(store, arena);
    FOR_EACH(const char, note, notes)
        report_append_line(g_string_append(out, "note: "), note, true);
    Score all = score_of(mutants, NULL);
    if (mutants->len)
        append_score(out, "Mutation score:", &all);
    else
        g_string_append(out, "Mutation score: there are no mutants\n");
    for (const char *const *kind = (const char *[]){"sql", "schema", "c", NULL}; *kind; kind++) {
        Score part = score_of(mutants, *kind);
        if (part.scored && part.scored < all.scored)
            append_score(out, arena_printf(arena, "  %s", *kind), &part);
    }
}

/* Code keeps its look if tabs are not spelt out. */
static void append_lines(GString *out, const char *prefix, const char *text, bool is_whole)
{
    g_autofree char *plain = g_strchomp(g_strdelimit(g_strdup(text), "\t\r", ' '));
    report_append_lines(out, prefix, plain, is_whole);
}

static void append_change(GString *out, const StoreMutant *mutant, bool is_whole, Arena *arena)
{
    size_t offset = (size_t)mutant->column - 1;
    if (!mutant->column || offset > strlen(mutant->subject) ||
        !g_str_has_prefix(mutant->subject + offset, mutant->before)) {
        append_lines(out, "  in ", mutant->subject, is_whole);
        append_lines(out, "  - ", mutant->before, is_whole);
        append_lines(out, "  + ", mutant->after, is_whole);
        return;
    }
    size_t indent = MIN(strspn(mutant->subject, " \t"), offset);
    append_lines(out, "  - ", mutant->subject + indent, is_whole);
    append_lines(out, "  + ",
                 arena_printf(arena, "%.*s%s%s", (int)(offset - indent), mutant->subject + indent,
                              mutant->after, mutant->subject + offset + strlen(mutant->before)),
                 is_whole);
}

static void append_mutant(GString *out, const StoreMutant *mutant, bool is_whole, Arena *arena)
{
    const char *place = mutant->file ? arena_printf(arena, "%s:%d: ", mutant->file, mutant->line) : "";
    append_lines(out, "",
                 arena_printf(arena, "%s%s (%s)", place, mutant_verdict_name(mutant->verdict), mutant->id),
                 true);
    append_change(out, mutant, is_whole, arena);
    report_append_run_by(out, mutant->tests);
    if (mutant->note)
        append_lines(out, "  ", mutant->note, is_whole);
    if (mutant->rows && *mutant->rows)
        append_lines(g_string_append(out, "  these rows tell it from the original:\n"), "    ", mutant->rows,
                     true);
    g_string_append_c(out, '\n');
}

static void append_report(GString *out, Store *store, size_t limit)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *mutants = store_mutants(store, &arena);
    bool is_whole = limit == SIZE_MAX;
    size_t count = 0;
    for (int verdict = MUTANT_SURVIVED; verdict <= (is_whole ? MUTANT_DISMISSED : MUTANT_NOT_COVERED);
         verdict++)
        FOR_EACH(const StoreMutant, mutant, mutants)
            if ((int)mutant->verdict == verdict && count++ < limit)
                append_mutant(out, mutant, is_whole, &arena);
    if (count > limit)
        g_string_append_printf(
            out, "%zu more were missed; \"dbassay report --survivors -\" lists them all.\n", count - limit);
    append_totals(out, store, mutants, &arena);
}

void report_mutants_up_to(Store *store, size_t limit, GString *out)
{
    if (store_was_mutated(store))
        append_report(out, store, limit);
}

void report_mutants(Store *store, GString *out)
{
    report_mutants_up_to(store, MUTANTS_SHOWN, out);
}

void report_survivors(Store *store, GString *out)
{
    report_mutants_up_to(store, SIZE_MAX, out);
}

void report_mutant_open_json(GString *out, const StoreMutant *mutant)
{
    const char *const members[][2] = {{"id", mutant->id},
                                      {"kind", mutant->kind},
                                      {"operator", mutant->op},
                                      {"verdict", mutant_verdict_name(mutant->verdict)},
                                      {"subject", mutant->subject},
                                      {"before", mutant->before},
                                      {"after", mutant->after},
                                      {"note", mutant->note},
                                      {"rows", mutant->rows && *mutant->rows ? mutant->rows : NULL},
                                      {"file", mutant->file}};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        g_string_append_printf(out, "%s\"%s\": ", i ? ", " : "{", members[i][0]);
        records_append_json_text(out, members[i][1]);
    }
    g_string_append_printf(out, ", \"line\": %d, \"column\": %d", mutant->line, mutant->column);
}

static void append_mutant_json(GString *out, const StoreMutant *mutant)
{
    report_mutant_open_json(out, mutant);
    report_append_json_texts(g_string_append(out, ", \"tests\": "), mutant->tests);
    report_append_json_texts(g_string_append(out, ", \"killers\": "), mutant->killers);
    g_string_append_c(out, '}');
}

void report_mutants_json(Store *store, GString *out)
{
    if (!store_was_mutated(store))
        return;
    g_auto(Arena) arena = {0};
    const GPtrArray *mutants = store_mutants(store, &arena);
    Score score = score_of(mutants, NULL);
    g_string_append(out, score.scored ? "\"mutation\": {\"score\": " : "\"mutation\": {\"score\": null");
    if (score.scored)
        g_string_append_printf(out, "%.1f", report_percent(score.noticed, score.scored));
    for (int verdict = 0; verdict < MUTANT_VERDICTS; verdict++)
        g_string_append_printf(
            out, ", \"%s\": %zu",
            g_strdelimit(arena_strdup(&arena, mutant_verdict_name((MutantVerdict)verdict)), " ", '_'),
            score.of[verdict]);
    report_append_json_texts(g_string_append(out, ", \"notes\": "), store_mutation_notes(store, &arena));
    g_string_append(out, ", \"mutants\": [");
    FOR_EACH(const StoreMutant, mutant, mutants)
        append_mutant_json(g_string_append(out, mutant_at ? ", " : ""), mutant);
    g_string_append(out, "]}");
}

void report_check_mutation_min(Store *store, double least, GString *why)
{
    g_auto(Arena) arena = {0};
    Score score = score_of(store_mutants(store, &arena), NULL);
    if (!score.scored)
        g_string_append(why, "no mutant was scored, so --min is not met\n");
    else if (100.0 * (double)score.noticed < least * (double)score.scored)
        g_string_append_printf(why, "the mutation score is under --min %g%%\n", least);
}
