#include "db/sqlite/pristine.h"

#include "db/sqlite/connection.h"
#include "sql/sqlite_value.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void sqlite_pristine_free(DbPristine *base)
{
    SqlitePristine *pristine = (SqlitePristine *)base;
    page_file_close(&pristine->file);
    temp_folder_free(pristine->folder);
    g_clear_pointer(&pristine->parents, g_hash_table_unref);
    g_mutex_clear(&pristine->lock);
    g_free(pristine->name);
    g_free(pristine);
}

static DbPristine *start(const char *path, GError **error)
{
    TempFolder *folder = temp_folder_new(error);
    if (!folder)
        return NULL;
    SqlitePristine *pristine = g_new(SqlitePristine, 1);
    *pristine =
        (SqlitePristine){.base = {&db_sqlite_copier, SQL_SQLITE},
                         .folder = folder,
                         .name = g_path_get_basename(path),
                         .file = {-1, g_build_filename(temp_folder_path(folder), "pristine", NULL), 0}};
    g_mutex_init(&pristine->lock);
    return &pristine->base;
}

static bool read_page_size(PageFile *file, GError **error)
{
    g_autoptr(Db) db = sqlite_open_frozen(file->path, error);
    int64_t size = 0;
    bool done = db && db_query_integer(db, "PRAGMA page_size", &size, error);
    file->page_size = (uint32_t)size;
    return done;
}

static bool back_up(PageFile *file, Db *source, GError **error)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    unlink(file->path);
    sqlite3 *handle = NULL;
    int status = sqlite3_open(file->path, &handle);
    sqlite3_exec(handle, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    sqlite3_backup *backup = sqlite3_backup_init(handle, "main", ((Sqlite *)source)->handle, "main");
    if (backup)
        status = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    if (status != SQLITE_DONE)
        error_set(error, ERROR_FAILURE, "cannot copy the database to %s: %s", file->path,
                  sqlite3_errcode(handle) ? sqlite_message(handle) : sqlite3_errstr(status));
    sqlite3_close(handle);
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    return status == SQLITE_DONE && read_page_size(file, error);
}

static bool is_at_rest(const char *path, struct stat *status)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL), *journal = g_strconcat(path, "-journal", NULL);
    return access(log, F_OK) != 0 && access(journal, F_OK) != 0 && stat(path, status) == 0 &&
           S_ISREG(status->st_mode);
}

/* Even a connection that only reads would leave two files beside a database in WAL mode. */
static bool copy_at_rest(PageFile *file, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    struct stat before, after;
    if (!real || !is_at_rest(real, &before))
        return false;
    PageFile source = {open(real, O_RDONLY | O_CLOEXEC), g_strdup(real), 0};
    bool done = source.descriptor >= 0 && page_file_replace(file, &source, NULL);
    page_file_close(&source);
    return done && is_at_rest(real, &after) && before.st_mtim.tv_sec == after.st_mtim.tv_sec &&
           before.st_mtim.tv_nsec == after.st_mtim.tv_nsec && read_page_size(file, NULL);
}

DbPristine *sqlite_pristine_of_url(const DbUrl *url, G_GNUC_UNUSED const DbUrl *scratch, GError **error)
{
    g_autoptr(DbPristine) pristine = start(url->path, error);
    if (!pristine)
        return NULL;
    PageFile *file = &((SqlitePristine *)pristine)->file;
    if (copy_at_rest(file, url->path))
        return g_steal_pointer(&pristine);
    g_autoptr(Db) source = db_open(url, DB_READ, error);
    return source && back_up(file, source, error) ? g_steal_pointer(&pristine) : NULL;
}

DbPristine *sqlite_pristine_of_scratch(Db *scratch, GError **error)
{
    g_autoptr(Db) source = scratch;
    sqlite3_exec(((Sqlite *)source)->handle, "ROLLBACK", NULL, NULL, NULL);
    g_autoptr(DbPristine) pristine = start("database.db", error);
    return pristine && back_up(&((SqlitePristine *)pristine)->file, source, error)
               ? g_steal_pointer(&pristine)
               : NULL;
}
