#include "base/text.h"
#include "cli/command.h"
#include "cli/starter.h"

#include <sys/stat.h>

static const char default_path[] = "dbassay.yaml";

/* Where Rails, Prisma and plain projects keep their SQL. */
static const char *find_schema(void)
{
    static const char *const places[] = {"schema.sql",        "db/structure.sql", "db/schema.sql",
                                         "prisma/migrations", "db/migrations",    "migrations"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (g_file_test(places[i], G_FILE_TEST_EXISTS))
            return places[i];
    return NULL;
}

static bool refuse_existing(const char *path, GError **error)
{
    struct stat status;
    return lstat(path, &status) != 0 ||
           error_set(error, ERROR_INPUT, "%s exists, and is left as it is; \"-o -\" prints a new one", path);
}

/* Files that SQLite does not take are tried on the engine that they seem to be for. */
static Db *open_site(Site *site, Settings *settings, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Db *db = site_open(site, false, &failure);
    if (!db && !settings->db && !settings->engine && !settings->scratch) {
        SqlDialect dialect = db_guess_files(settings->schema);
        settings->engine = db_dialect_name(dialect);
        if (dialect != SQL_SQLITE)
            return site_open(site, false, error);
    }
    return error_pass(error, g_steal_pointer(&failure)) ? db : NULL;
}

static bool init(const Settings *given, GError **error)
{
    const char *path = given->init_output ? given->init_output : default_path;
    bool prints = g_str_equal(path, "-");
    if (!prints &&
        (!refuse_existing(path, error) || (!given->init_output && !refuse_existing("dbassay.yml", error))))
        return false;
    if (g_ptr_array_find_with_equal_func(given->schema, "-", g_str_equal, NULL))
        return error_set(error, ERROR_INPUT,
                         "the settings cannot name standard input; save the schema in a file");
    Settings settings = {.schema = given->schema,
                         .db = given->db,
                         .engine = given->engine,
                         .scratch = given->scratch,
                         .rows = given->rows,
                         .shard_count = 1,
                         .dry_run = true};
    const char *found = settings.db || settings.schema->len ? NULL : find_schema();
    if (found)
        g_ptr_array_add(settings.schema, (char *)found);
    g_auto(Site) site = {0};
    Db *db = site_init(&site, &settings, error) ? open_site(&site, &settings, error) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!db || !starter_write(text, &site, db, strchr(path, '/'), error) ||
        (!prints && !refuse_existing(path, error)) || !text_write_file(path, text->str, error))
        return false;
    if (!prints)
        fprintf(stderr, "Wrote %s. Read it through, then run \"dbassay generate%s%s\".\n", path,
                given->init_output ? " --config " : "", given->init_output ? path : "");
    return true;
}

static ExitStatus run(const Settings *settings, GError **error)
{
    return init(settings, error) ? EXIT_CLEAN : EXIT_TROUBLE;
}

static const char *const examples[] = {"db/structure.sql", "--db postgresql://localhost/shop",
                                       "prisma/migrations --db dev.db -o -", NULL};

const Command init_command = {
    .name = "init",
    .operands = "[SCHEMA...]",
    .summary = "Write a first dbassay.yaml for a schema",
    .description =
        "Writes a short dbassay.yaml that shows what was inferred from SCHEMA or --db, and proposes\n"
        "the foreign keys that the schema does not declare. It never overwrites a file.",
    .examples = examples,
    .operands_are_schema = true,
    .option_sets = OPTIONS_DATABASE | OPTIONS_INIT,
    .run = run,
};
