/* The input is the pages of two tables, behind a sound first page. */
#include "db/diff.h"

#include <sqlite3.h>
#include <unistd.h>

enum { PAGE = 512 };

static void ignore(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sqlite3 *maker;
    sqlite3_open(":memory:", &maker);
    sqlite3_exec(
        maker,
        "PRAGMA page_size = 512; CREATE TABLE a (id INTEGER PRIMARY KEY, x REAL, y DEFAULT 1);"
        "CREATE TABLE b (x, k PRIMARY KEY) WITHOUT ROWID; INSERT INTO a VALUES (1, 1, zeroblob(3000))",
        NULL, NULL, NULL);
    sqlite3_int64 length;
    unsigned char *image = sqlite3_serialize(maker, "main", &length, 0);
    for (size_t i = 0; i < size && PAGE + i < (size_t)length; i++)
        image[PAGE + i] ^= data[i];
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp(NULL, &path, NULL);
    if (write(descriptor, image, (size_t)length) != length)
        g_error("cannot write %s", path);
    close(descriptor);
    sqlite3_free(image);
    sqlite3_close(maker);

    g_autoptr(DbUrl) url = db_url_parse(path, NULL);
    g_autoptr(Db) db = db_open(url, DB_READ, NULL);
    g_autoptr(DbSchema) schema = db_begin(db, NULL) ? db_read_schema(db, NULL) : NULL;
    for (guint i = 0; schema && i < schema->tables->len; i++)
        db_diff_table(db, NULL, db, schema->tables->pdata[i], ignore, NULL, NULL);
    unlink(path);
    return 0;
}
