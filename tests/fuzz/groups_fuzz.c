#include "config/groups.h"

#include <math.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(Arena) arena = {0};
    const DataGroups *groups = data_groups_parse(text, "fuzz", &arena, NULL);
    double total = 0;
    for (guint i = 0; groups && i < groups->groups->len; i++)
        total += ((const DataGroup *)groups->groups->pdata[i])->share;
    g_assert(!groups || fabs(total - 1) < 1e-9);
    return 0;
}
