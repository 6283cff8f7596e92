#include "fuzz.h"

#include "config/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    /* Only groups are read from files, and they must stay in the folder below, which does not exist. */
    if (strcasestr(text, "groups") && strpbrk(text, "/\\$"))
        return 0;
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(GError) error = NULL;
    bool read =
        config_file_parse(settings, text, "/nonexistent/dbassay.yaml", (const char *[]){NULL}, &error);
    g_assert(read == (error == NULL));
    return 0;
}
