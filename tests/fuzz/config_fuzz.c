#include "config/file.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    /* Only these let a path lead out of the folder below, which does not exist. */
    if (strpbrk(text, "/\\$"))
        return 0;
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(GError) error = NULL;
    bool read =
        config_file_parse(settings, text, "/nonexistent/dbassay.yaml", (const char *[]){NULL}, &error);
    g_assert(read == (error == NULL));
    return 0;
}
