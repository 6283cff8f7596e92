#include "db/db.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(DbUrl) url = db_url_parse(text ? text : "", NULL);
    if (url)
        db_url_is_local(url);
    return 0;
}
