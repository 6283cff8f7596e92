/* Rows that tell a mutant from its original. Rules are made to show such faults, so their rows are tried. */
#include "cover/search.h"

#include "db/resolve.h"
#include "rules/rules.h"

enum { MOST_TRIED_RULES = 40 };

static bool add_rule_queries(const Cover *cover, const char *text, GPtrArray *queries, GError **error)
{
    g_autoptr(RuleSet) set = rules_new(cover->schema, cover->schema->dialect, text, error);
    for (size_t i = 0; set && i < MIN(rules_count(set), MOST_TRIED_RULES); i++) {
        const char *query = rule_query(set, rules_at(set, i)).text;
        if (!g_ptr_array_find_with_equal_func(queries, query, g_str_equal, NULL))
            g_ptr_array_add(queries, g_strdup(query));
    }
    return set != NULL;
}

/* Some faults, such as a wrong order, show only among several rows. */
static CoverOutcome accumulate(Cover *cover, const GPtrArray *queries, const char *difference,
                               GString *script, GError **error)
{
    enum { FIRST_RULE_REPEATS = 3 };
    for (guint i = 0; queries->len && i < FIRST_RULE_REPEATS + queries->len; i++) {
        const char *query = queries->pdata[i < FIRST_RULE_REPEATS ? 0 : i - FIRST_RULE_REPEATS];
        bool differs = false;
        if (cover_search(cover, query, query, true, script, error) == COVER_FAILED ||
            !cover_test(cover, &difference, 1, &differs, error))
            return COVER_FAILED;
        if (differs)
            return COVER_ADDED;
    }
    return COVER_NOT_FOUND;
}

static CoverOutcome find_difference(Cover *cover, const char *original, const char *mutant,
                                    const char *difference, GString *script, GError **error)
{
    g_autoptr(GPtrArray) queries = g_ptr_array_new_with_free_func(g_free);
    bool differs;
    if (!cover_test(cover, &difference, 1, &differs, error) ||
        !add_rule_queries(cover, original, queries, error) ||
        !add_rule_queries(cover, mutant, queries, error))
        return COVER_FAILED;
    CoverOutcome outcome = differs ? COVER_ALREADY : COVER_NOT_FOUND;
    for (guint i = 0; outcome == COVER_NOT_FOUND && i < queries->len; i++)
        outcome = cover_search(cover, queries->pdata[i], difference, true, script, error);
    if (outcome != COVER_NOT_FOUND)
        return outcome;
    g_autoptr(GString) together = g_string_new(NULL);
    if (!db_execute(cover->db, "SAVEPOINT dbassay_difference", error))
        return COVER_FAILED;
    GError *failure = NULL;
    outcome = accumulate(cover, queries, difference, together, &failure);
    if (outcome == COVER_ADDED && script)
        g_string_append(script, together->str);
    return cover_settle(cover, "dbassay_difference", outcome == COVER_ADDED, failure, error) ? outcome
                                                                                             : COVER_FAILED;
}

CoverOutcome cover_difference(Cover *cover, const char *original, const char *mutant, const char *difference,
                              GString *script, GError **error)
{
    g_auto(Arena) arena = {0};
    const SqlStatement *both = sql_parse_statement(cover->schema->dialect, difference, &arena, error);
    if (!both)
        return COVER_FAILED;
    cover->shown = db_resolve(cover->schema, both, &arena)->reads;
    CoverOutcome outcome = find_difference(cover, original, mutant, difference, script, error);
    cover->shown = NULL;
    return outcome;
}
