/* The input flips bits in the pages of two tables, behind a sound first page. */
#include "fuzz.h"

#include "db/diff.h"

#include <sqlite3.h>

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
        "CREATE TABLE b (x, k PRIMARY KEY) WITHOUT ROWID; INSERT INTO a VALUES (1, 1, zeroblob(700));"
        "WITH n(i) AS (VALUES (2) UNION ALL SELECT i + 1 FROM n WHERE i < 40)"
        " INSERT INTO a SELECT i * i, i / 4.0, iif(i % 2, 'text', i << i) FROM n;"
        "INSERT INTO b SELECT y, 'key ' || id FROM a",
        NULL, NULL, NULL);
    sqlite3_int64 length;
    unsigned char *image = sqlite3_serialize(maker, "main", &length, 0);
    for (size_t i = 0; i < size && PAGE + i < (size_t)length; i++)
        image[PAGE + i] ^= data[i];
    g_autofree char *path = fuzz_file("damaged.db", image, (size_t)length);
    sqlite3_free(image);
    sqlite3_close(maker);

    g_autoptr(DbUrl) url = db_url_parse(path, NULL);
    g_autoptr(Db) db = db_open(url, DB_READ, NULL);
    g_autoptr(DbSchema) schema = db_begin(db, NULL) ? db_read_schema(db, NULL) : NULL;
    for (guint i = 0; schema && i < schema->tables->len; i++)
        db_diff_table(db, NULL, db, schema->tables->pdata[i], ignore, NULL, NULL);
    return 0;
}
