/* The first byte picks the dialect, and 4 is SQLite with a schema. The rest is a statement. */
#include "db/db.h"
#include "rules/mutants.h"
#include "rules/rules.h"

static const DbSchema *shop(void)
{
    static DbSchema *schema;
    if (!schema) {
        g_autoptr(Db) db =
            db_open_files((const char *[]){"examples/shop/schema.sql", NULL}, NULL, NULL, NULL);
        g_assert(db && (schema = db_read_schema(db, NULL)));
    }
    return schema;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *sql = g_strndup((const char *)data + 1, size - 1);
    const DbSchema *schema = data[0] % 8 == 4 ? shop() : NULL;
    g_autoptr(RuleSet) rules = rules_new(schema, data[0] % 4, sql, NULL);
    for (ProbeStyle style = PROBE_SCAN; rules && style <= PROBE_SEEK; style++)
        g_assert(!rules_probe(rules, NULL, style) == !rules_count(rules));
    for (size_t i = 0; rules && i < rules_count(rules); i++)
        g_assert(*rule_description(rules, rules_at(rules, i)) && rule_query(rules, rules_at(rules, i)).text);
    g_autoptr(GString) normal = g_string_new(NULL);
    shape_of(data[0] % 4, sql, strlen(sql), normal);
    g_autoptr(MutantSet) mutants = mutants_new(schema, data[0] % 4, sql, NULL);
    for (size_t i = 0; mutants && i < mutants_count(mutants); i++) {
        const SqlMutant *mutant = mutants_at(mutants, i);
        g_assert(mutants_find(mutants, mutant->id) == mutant);
        g_assert(*mutant_text(mutants, mutant));
        mutant_difference(mutants, mutant);
    }
    return 0;
}
