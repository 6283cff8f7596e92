#include "rules/mutants.h"
#include "rules/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *sql = g_strndup((const char *)data + 1, size - 1);
    g_autoptr(RuleSet) rules = rules_new(NULL, data[0] % 4, sql, NULL);
    for (ProbeStyle style = PROBE_SCAN; rules && style <= PROBE_SEEK; style++)
        g_assert(!rules_probe(rules, NULL, style) == !rules_count(rules));
    g_autoptr(MutantSet) mutants = mutants_new(NULL, data[0] % 4, sql, NULL);
    for (size_t i = 0; mutants && i < mutants_count(mutants); i++) {
        const SqlMutant *mutant = mutants_at(mutants, i);
        g_assert(mutants_find(mutants, mutant->id) == mutant);
        g_assert(*mutant_text(mutants, mutant));
        mutant_difference(mutants, mutant);
    }
    return 0;
}
