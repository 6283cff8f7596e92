#include "sql/trigger.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *body = g_strndup((const char *)data + 1, size - 1);
    g_auto(Arena) arena = {0};
    SqlTriggerFacts facts = sql_read_trigger(data[0] % 4, NULL, body, &arena);
    for (guint i = 0; i < facts.lookups->len; i++) {
        const SqlTriggerLookup *lookup = facts.lookups->pdata[i];
        g_assert(lookup->columns->len > 0 && lookup->columns->len == lookup->source_columns->len);
    }
    return 0;
}
