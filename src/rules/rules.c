/* A statement's rules, and the probes that find which are covered. */
#include "rules/derive.h"

struct RuleSet {
    Subject subject;
    GPtrArray *rules; /* FullRule */
    GHashTable *probes;
};

RuleSet *rules_new(const DbSchema *schema, SqlDialect dialect, const char *text, GError **error)
{
    g_autoptr(RuleSet) set = g_new0(RuleSet, 1);
    Subject *subject = &set->subject;
    subject_init(subject, dialect, text);
    set->probes = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_rules = shape_is_scored(&subject->shape) && !subject->shape.is_volatile;
    if (has_rules && !subject_parse(subject, schema, text, error))
        return NULL;
    set->rules = derive_rules(subject);
    return g_steal_pointer(&set);
}

void rules_free(RuleSet *set)
{
    if (!set)
        return;
    g_hash_table_unref(set->probes);
    arena_clear(&set->subject.arena);
    g_free(set);
}

size_t rules_count(const RuleSet *set)
{
    return set->rules->len;
}

const Rule *rules_at(const RuleSet *set, size_t index)
{
    return set->rules->pdata[index];
}

const char *rule_description(RuleSet *set, const Rule *rule)
{
    (void)set;
    return ((const FullRule *)rule)->description;
}

static const char *rule_select(Subject *subject, const Rule *rule)
{
    Situation flat = situation_flatten(subject, ((const FullRule *)rule)->situation);
    return situation_select(subject, &flat);
}

DerivedSql rule_query(RuleSet *set, const Rule *rule)
{
    return subject_derive(&set->subject, rule_select(&set->subject, rule), &set->subject.arena);
}

/* One reading of some rows or groups, which serves several rules. */
typedef struct {
    const char *commons, *rows;
    GString *cases, *maxima;
} Pass;

static void free_text(void *text)
{
    g_string_free(text, TRUE);
}

/* Returns the pass's index. */
static guint add_to_pass(Subject *subject, GPtrArray *passes, const Rule *rule, size_t column)
{
    Arena *arena = &subject->arena;
    Situation flat = situation_flatten(subject, ((const FullRule *)rule)->situation);
    bool grouped = situation_is_grouped(&flat);
    Pass wanted = {situation_commons(subject, &flat), situation_rows(subject, &flat, grouped), NULL, NULL};
    const char *start = grouped ? "count(*) AS n" : "1 AS n";
    guint index = 0;
    for (const Pass *pass; index < passes->len; index++) {
        pass = passes->pdata[index];
        if (g_str_equal(pass->rows, wanted.rows) && g_str_equal(pass->commons, wanted.commons) &&
            g_str_has_prefix(pass->cases->str, start))
            break;
    }
    if (index == passes->len) {
        wanted.cases = arena_own(arena, g_string_new(start), free_text);
        wanted.maxima = arena_own(arena, g_string_new("count(*) AS n"), free_text);
        g_ptr_array_add(passes, arena_copy(arena, &wanted, sizeof wanted));
    }
    Pass *pass = passes->pdata[index];
    const char *terms = situation_terms(subject, &flat, grouped);
    g_string_append_printf(pass->cases, ", CASE WHEN %s THEN 1 END AS dbassay_%zu", *terms ? terms : "1 = 1",
                           column);
    g_string_append_printf(pass->maxima, ", max(dbassay_%zu) AS r%zu", column, column);
    return index;
}

/* MySQL joins at most 61 tables, and SQLite 64. */
enum { MOST_PASSES = 50 };

static void append_seek(GString *out, Subject *subject, const Rule *rule)
{
    g_string_append_printf(out, "CASE WHEN EXISTS (%s) THEN 1 END, ", rule_select(subject, rule));
}

static void append_scan(GString *out, Subject *subject, const Probe *probe)
{
    g_autoptr(GPtrArray) passes = g_ptr_array_new();
    for (size_t i = 0; i < probe->rule_count; i++) {
        if (passes->len < MOST_PASSES)
            g_string_append_printf(out, "p%u.r%zu, ", add_to_pass(subject, passes, probe->rules[i], i), i);
        else
            append_seek(out, subject, probe->rules[i]);
    }
    for (guint i = 0; i < passes->len; i++)
        g_string_append_printf(out, "%s p%u.n >= %d", i ? " OR" : "CASE WHEN", i, PROBE_SCAN_ROWS);
    g_string_append(out, " THEN 1 END");
    FOR_EACH(const Pass, pass, passes)
        g_string_append_printf(out, "%s (SELECT %s FROM (%sSELECT %s%s LIMIT %d) head) p%u",
                               pass_at ? "," : " FROM", pass->maxima->str, pass->commons, pass->cases->str,
                               pass->rows, PROBE_SCAN_ROWS, pass_at);
}

const Probe *rules_probe(RuleSet *set, const bool *wanted, ProbeStyle style)
{
    Subject *subject = &set->subject;
    g_autoptr(GString) key = g_string_new(style == PROBE_SCAN ? "scan" : "seek");
    for (guint i = 0; i < set->rules->len; i++)
        g_string_append_c(key, !wanted || wanted[i] ? '1' : '0');
    Probe *probe = g_hash_table_lookup(set->probes, key->str);
    if (probe || !strchr(key->str, '1'))
        return probe;
    probe = arena_new(&subject->arena, Probe, 1);
    probe->rules = arena_new(&subject->arena, const Rule *, set->rules->len);
    for (guint i = 0; i < set->rules->len; i++)
        if (!wanted || wanted[i])
            probe->rules[probe->rule_count++] = rules_at(set, i);
    g_autoptr(GString) text = g_string_new("SELECT ");
    if (style == PROBE_SCAN)
        append_scan(text, subject, probe);
    for (size_t i = 0; style == PROBE_SEEK && i < probe->rule_count; i++)
        append_seek(text, subject, probe->rules[i]);
    probe->sql =
        subject_derive(subject, g_string_append(text, style == PROBE_SEEK ? "0" : "")->str, &subject->arena);
    g_hash_table_insert(set->probes, arena_strdup(&subject->arena, key->str), probe);
    return probe;
}
