/* What a verdict depends on, as one number. Sums make it the same in any order. */
#include "base/random.h"
#include "mutate/analysis.h"
#include "sql/format.h"
#include "store/c_code.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 200000, LARGEST_READ = 16 << 20 };

typedef struct {
    uint64_t sum, seed;
    int files;
    GString *text;
} Digest;

/* Our own output may be going to a file here. */
static bool is_our_output(const struct stat *file)
{
    struct stat out;
    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
        if (fstat(i, &out) == 0 && out.st_dev == file->st_dev && out.st_ino == file->st_ino)
            return true;
    return false;
}

static void add_file(Digest *digest, const char *path)
{
    struct stat file;
    if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || is_our_output(&file))
        return;
    g_autofree char *bytes = NULL;
    size_t size = 0;
    uint64_t name = random_stream((uint64_t)file.st_size, path);
    bool was_read = file.st_size <= LARGEST_READ && g_file_get_contents(path, &bytes, &size, NULL);
    digest->sum +=
        was_read ? random_hash(name, bytes, size) : random_hash(name, &file.st_mtim, sizeof file.st_mtim);
}

static void add_folder(Digest *digest, const char *folder)
{
    static const char *const caches[] = {".dbassay",    ".git",         ".hg",     ".pytest_cache",
                                         ".mypy_cache", ".hypothesis",  ".tox",    ".venv",
                                         "__pycache__", "node_modules", "Testing", NULL};
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && digest->files++ < MOST_FILES && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat file;
        if (g_strv_contains(caches, name) || g_str_has_suffix(name, ".log") || lstat(path, &file) != 0)
            continue;
        (S_ISDIR(file.st_mode) ? add_folder : add_file)(digest, path);
    }
}

/* An argument may name a program or a script outside this folder. */
static void add_argument(Digest *digest, const char *folder, const char *argument, bool is_program,
                         GHashTable *seen)
{
    char *path = is_program && !strchr(argument, '/') ? g_find_program_in_path(argument)
                 : g_path_is_absolute(argument)       ? g_strdup(argument)
                                                      : g_build_filename(folder, argument, NULL);
    if (path && g_hash_table_add(seen, path))
        add_file(digest, path);
}

static void add_row(const SqlValue *row, size_t count, void *data)
{
    Digest *digest = data;
    g_string_truncate(digest->text, 0);
    for (size_t i = 0; i < count; i++)
        sql_append_literal(g_string_append_c(digest->text, ','), SQL_SQLITE, &row[i]);
    digest->sum += random_hash(digest->seed, digest->text->str, digest->text->len);
}

static bool add_state(Digest *digest, Worker *worker)
{
    DbCopy *copy = worker_copy(worker);
    Db *db = db_copy_connection(copy, NULL);
    bool was_read = db;
    FOR_EACH(const DbTable, table, db_copy_schema(copy)->tables) {
        g_autofree char *rows = g_strconcat("SELECT * FROM ", table->sql_rows, NULL);
        g_string_truncate(digest->text, 0);
        db_append_definition(digest->text, db_copy_schema(copy)->dialect, table);
        FOR_EACH(const DbTrigger, trigger, table->triggers)
            g_string_append(digest->text, trigger->body);
        digest->sum += digest->seed = random_stream(0, digest->text->str);
        was_read = was_read && db_query(db, rows, add_row, digest, NULL);
    }
    GHashTable *const sources[] = {db_copy_schema(copy)->routines, db_copy_schema(copy)->views};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autoptr(GList) texts = sources[i] ? g_hash_table_get_values(sources[i]) : NULL;
        for (const GList *text = texts; text; text = text->next)
            digest->sum += text->data ? random_stream(0, text->data) : 0;
    }
    return db_copy_reset(copy, NULL) && was_read;
}

uint64_t version_of(Analysis *analysis, Worker *worker)
{
    const Settings *settings = analysis->spec.settings, *tested = analysis->spec.tested;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Digest digest = {
        random_at(store_c_version(analysis->spec.store), settings->all_killers + 2U * settings->exhaustive),
        .text = text};
    digest.sum += random_stream(0, DBASSAY_VERSION);
    for (const char *const *argument = tested->arguments; *argument; argument++) {
        digest.sum = random_stream(digest.sum, *argument);
        add_argument(&digest, ".", *argument, argument == tested->command, seen);
    }
    FOR_EACH(const char, variable, tested->env)
        digest.sum = random_stream(digest.sum, variable);
    CASE_EACH(const Case, test, analysis->spec.cases) {
        g_autofree char *folder = g_path_get_dirname(test->file);
        add_argument(&digest, ".", test->file, false, seen);
        CASE_EACH(const char, argument, test->command)
            add_argument(&digest, folder, argument, argument_at == 0, seen);
    }
    add_folder(&digest, ".");
    return add_state(&digest, worker) && digest.files < MOST_FILES ? digest.sum : 0;
}
