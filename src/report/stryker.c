/* Stryker's format shows mutants within sources. C has its files, as they were tested. SQL and constraints
 * get a listing, since their text may stand nowhere. */
#include "report/mutants.h"
#include "report/pieces.h"

static const char *const statuses[] = {"Killed",     "Timeout",      "Survived",
                                       "NoCoverage", "CompileError", "Ignored"};

typedef struct {
    const char *name, *language;
    GString *source;
    bool is_listing;
    int lines; /* of a listing */
    json_t *mutants;
    GHashTable *lines_by_text;
} File;

static void append_source(const SqlValue *row, void *source)
{
    g_string_append(source, row->bytes);
}

static File *file_for(Store *store, const StoreMutant *mutant, GPtrArray *files, Arena *arena)
{
    bool is_c = mutant->column && mutant->file;
    const char *name = is_c                                  ? mutant->file
                       : g_str_equal(mutant->kind, "schema") ? "schema.sql"
                       : mutant->file                        ? arena_printf(arena, "%s.sql", mutant->file)
                                                             : "statements.sql";
    FOR_EACH(File, file, files)
        if (g_str_equal(file->name, name))
            return file;
    GString *source = g_string_new(NULL);
    if (is_c)
        store_read(store, "SELECT text FROM c_source WHERE file = ?", STORE_VALUES(sql_text(name)),
                   append_source, source);
    File file = {name,
                 is_c ? "c" : "sql",
                 source,
                 !source->len,
                 0,
                 json_array(),
                 g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(files, arena_copy(arena, &file, sizeof file));
    return files->pdata[files->len - 1];
}

/* The position after `length` bytes of `text`, which starts a line. */
static json_t *position(int line, const char *text, size_t length)
{
    int column = 1;
    for (const char *at = text; *at && at < text + length; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    return json_pack("{sisi}", "line", MAX(line, 1), "column", column);
}

/* A change that does not stand once in its statement gets a line of its own below. */
static json_t *locate(File *file, const StoreMutant *mutant, Arena *arena)
{
    const char *text = mutant->subject, *found = strstr(text, mutant->before);
    size_t start = (size_t)mutant->column - 1, length = strlen(mutant->before);
    int line = mutant->line;
    if (file->is_listing) {
        bool stands =
            found && length && !g_str_equal(mutant->kind, "schema") && !strstr(found + 1, mutant->before);
        text = g_strdelimit(arena_printf(arena, stands ? "%s" : "/* %s */ %s", text, mutant->before), "\r\n",
                            ' ');
        start = stands ? (size_t)(found - mutant->subject) : strlen(text) - length;
        if (!g_hash_table_contains(file->lines_by_text, text)) {
            g_hash_table_insert(file->lines_by_text, (void *)text, GINT_TO_POINTER(++file->lines));
            g_string_append_printf(file->source, "%s\n", text);
        }
        line = GPOINTER_TO_INT(g_hash_table_lookup(file->lines_by_text, text));
    }
    return json_pack("{soso}", "start", position(line, text, start), "end",
                     position(line, text, start + length));
}

static json_t *test_files(Store *store, Arena *arena)
{
    json_t *files = json_object();
    const GPtrArray *tests = store_tests(store, arena);
    FOR_EACH(const StoreTest, test, tests) {
        g_autofree char *name = g_utf8_make_valid(test->file ? test->file : "", -1);
        if (!json_object_get(files, name))
            json_object_set_new(files, name, json_pack("{s[]}", "tests"));
        json_array_append_new(
            json_object_get(json_object_get(files, name), "tests"),
            json_pack("{soso}", "id", report_json_text(test->name), "name", report_json_text(test->name)));
    }
    return files;
}

void report_stryker(Store *store, GString *out)
{
    if (!store_was_mutated(store))
        return;
    g_auto(Arena) arena = {0};
    GPtrArray *files = arena_list(&arena);
    const GPtrArray *mutants = store_mutants(store, &arena);
    FOR_EACH(const StoreMutant, mutant, mutants) {
        File *file = file_for(store, mutant, files, &arena);
        json_array_append_new(
            file->mutants,
            json_pack("{sososo ss so so* so* soso}", "id", report_json_text(mutant->id), "mutatorName",
                      report_json_text(mutant->op), "replacement", report_json_text(mutant->after), "status",
                      statuses[mutant->verdict], "location", locate(file, mutant, &arena), "statusReason",
                      mutant->note ? report_json_text(mutant->note) : NULL, "description",
                      mutant->rows && *mutant->rows ? report_json_text(mutant->rows) : NULL, "coveredBy",
                      report_json_texts(mutant->tests->len ? mutant->tests : mutant->killers), "killedBy",
                      report_json_texts(mutant->killers)));
    }
    json_t *by_name = json_object();
    FOR_EACH(File, file, files) {
        g_autofree char *name = g_utf8_make_valid(file->name, -1);
        json_object_set_new(by_name, name,
                            json_pack("{sssoso}", "language", file->language, "source",
                                      report_json_text(file->source->str), "mutants", file->mutants));
        g_string_free(file->source, TRUE);
        g_hash_table_unref(file->lines_by_text);
    }
    json_t *report = json_pack("{ss s{sisi} s{ssss} so so}", "schemaVersion", "2", "thresholds", "high", 80,
                               "low", 60, "framework", "name", "dbassay", "version", DBASSAY_VERSION, "files",
                               by_name, "testFiles", test_files(store, &arena));
    g_autofree char *text = json_dumps(report, JSON_COMPACT);
    g_string_append_c(g_string_append(out, text), '\n');
    json_decref(report);
}
