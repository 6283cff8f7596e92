/* A SQLite schema, "||", and the `tables` of its configuration. It is filled with a few rows. */
#include "fuzz.h"

#include "config/reader.h"
#include "generate/generate.h"

enum { MOST_ROWS = 50 };

static bool read_tables(Settings *settings, const char *text)
{
    g_auto(Arena) nodes = {0};
    const YamlNode *root = yaml_parse(text, "dbassay.yaml", &nodes, NULL);
    ConfigReader reader = {settings, &settings->arena, "/nonexistent", NULL};
    for (size_t i = 0; root && root->kind == YAML_MAP && i < root->count; i++)
        if (!config_table(&reader, root->keys[i], root->items[i]))
            return false;
    FOR_EACH(const TableSettings, table, settings->tables)
        if (table->rows > MOST_ROWS || table->per_parent_max > 3)
            return false;
    return root;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *schema = fuzz_text(data, size);
    const char *tables = fuzz_split(schema);
    g_autoptr(Settings) settings = settings_new();
    if (strpbrk(tables, "/$") || !read_tables(settings, tables))
        return 0;
    g_autofree char *path = fuzz_file("schema.sql", schema, strlen(schema));
    g_autofree char *output = fuzz_file("rows.sql", "", 0);
    g_ptr_array_add(settings->schema, path);
    settings->output = output;
    settings->rows = 5;
    settings->jobs = 1;
    settings->keep_going = true;
    settings->heuristics = size % 2 ? 0 : size / 2 % 16;
    g_autoptr(GError) error = NULL;
    g_autoptr(GenerateReport) report = generate(settings, &(GenerateHooks){0}, &error);
    g_assert(!report != !error);
    return 0;
}
