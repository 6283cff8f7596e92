#include "generate/site.h"

#include "generate/fill.h"

#include <sys/stat.h>

static bool parse_format(Site *site, GError **error)
{
    static const char *const names[] = {
        [DB_FORMAT_SQL] = "sql", [DB_FORMAT_CSV] = "csv", [DB_FORMAT_JSONL] = "jsonl"};
    const char *name = site->settings->format ? site->settings->format : "sql";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(name, names[i]) == 0) {
            site->format = (DbFormat)i;
            return true;
        }
    }
    return error_set(error, ERROR_INPUT, "unknown format \"%s\"; choose sql, csv or jsonl", name);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_output(const Site *site, GError **error)
{
    const Settings *settings = site->settings;
    if (!site->to_files)
        return settings->shard_count == 1 ||
               error_set(error, ERROR_INPUT,
                         "--shard splits files, since a database is filled in one transaction; add -o");
    if (settings->replace && site->url)
        return error_set(error, ERROR_INPUT,
                         "--replace empties a database, but these rows go to a file; drop one");
    bool clobbers = site->url && is_same_file(site->url->path, site->path);
    FOR_EACH(const char, path, settings->schema)
        clobbers |= is_same_file(path, site->path);
    return !clobbers ||
           error_set(error, ERROR_INPUT, "%s is an input; write the rows to another file", site->path);
}

bool site_init(Site *site, const Settings *settings, GError **error)
{
    *site = (Site){.settings = settings,
                   .to_files = !settings->db || settings->output || settings->format,
                   .path = settings->output ? settings->output : "-"};
    if (!settings->db && settings->schema->len == 0)
        return error_set(error, ERROR_INPUT,
                         "name a schema file or a folder of migrations, or a database in --db");
    if ((settings->db && !(site->url = db_url_parse(settings->db, error))) ||
        (settings->scratch && !(site->scratch_url = db_url_parse(settings->scratch, error))))
        return false;
    return parse_format(site, error) && check_output(site, error);
}

bool site_open_scratch(Site *site, GError **error)
{
    const Settings *settings = site->settings;
    if (site->scratch)
        return true;
    SqlDialect dialect = SQL_SQLITE;
    const DbUrl *named = site->url ? site->url : settings->engine ? NULL : site->scratch_url;
    if (settings->engine && !db_dialect_parse(settings->engine, &dialect, error))
        return false;
    if (named)
        dialect = site->db ? site->db->dialect : named->dialect;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_extend(paths, settings->schema, NULL, NULL);
    g_ptr_array_add(paths, NULL);
    site->scratch = db_open_files((const char *const *)paths->pdata,
                                  named || settings->engine ? &dialect : NULL, site->scratch_url, error);
    return site->scratch != NULL;
}

static Db *plan_on_scratch(Site *site, GError **error)
{
    g_clear_pointer(&site->db, db_close);
    return site_open_scratch(site, error) && db_begin(site->scratch, error) ? site->scratch : NULL;
}

Db *site_open(Site *site, bool rehearses, GError **error)
{
    const Settings *settings = site->settings;
    bool has_files = settings->schema->len > 0;
    bool writes = !site->to_files && !settings->dry_run;
    g_clear_pointer(&site->db, db_close);
    if (!site->url)
        return plan_on_scratch(site, error);

    /* A database that is only read may be missing, if the files say what it would hold. */
    DbAccess access = writes && has_files ? DB_CREATE : writes || rehearses ? DB_WRITE : DB_READ;
    g_autoptr(GError) failure = NULL;
    site->db = db_open(site->url, access, &failure);
    if (!site->db && !writes && has_files && error_is(failure, ERROR_INPUT))
        return plan_on_scratch(site, error);
    if (!site->db)
        g_propagate_error(error, g_steal_pointer(&failure));
    if (!site->db || !db_begin(site->db, error))
        return NULL;
    if (!has_files)
        return site->db;

    g_autoptr(DbSchema) schema = db_read_schema(site->db, error);
    if (!schema)
        return NULL;
    site->created = schema->tables->len == 0;
    if (site->created && !writes)
        return plan_on_scratch(site, error);
    if ((site->created || settings->replace) && !site_open_scratch(site, error))
        return NULL;
    return !site->created || db_copy_database(site->db, site->scratch, error) ? site->db : NULL;
}

const char *site_destination(const Site *site)
{
    if (!site->to_files)
        return site->url->display;
    return g_str_equal(site->path, "-") ? "standard output" : site->path;
}

void site_clear(Site *site)
{
    g_clear_pointer(&site->db, db_close);
    g_clear_pointer(&site->scratch, db_close);
    g_clear_pointer(&site->url, db_url_free);
    g_clear_pointer(&site->scratch_url, db_url_free);
}
