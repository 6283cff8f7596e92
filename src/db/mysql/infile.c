#include "db/mysql/infile.h"

#include "base/buffer.h"
#include "sql/format.h"

#include <errno.h>
#include <mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#define MIXED_ENGINES_WARNING "6414"

struct MyInfile {
    MyDb *db;
    char *sql;
    int feed; /* the other end of db->infile */
    GThread *thread;
    uint64_t rows;
};

/* The input is UTF-8 text, so bytes travel as hex digits. */
static inline bool holds_bytes(const SqlType *type)
{
    return type->kind == SQL_TYPE_BINARY ||
           (type->kind == SQL_TYPE_OTHER && g_str_equal(type->name, "geometry"));
}

static char *write_escaped(char *out, const SqlValue *value)
{
    for (size_t i = 0; i < value->length; i++) {
        char c = value->bytes[i];
        if (c == '\\' || c == '\t' || c == '\n')
            *out++ = '\\';
        *out++ = (char)(c == '\n' ? 'n' : c);
    }
    return out;
}

static inline char *write_field(char *out, const SqlType *type, const SqlValue *value)
{
    if (value->kind == SQL_NULL)
        return mempcpy(out, "\\N", 2);
    if (G_UNLIKELY(holds_bytes(type))) {
        char text[SQL_SCALAR_ROOM];
        return sql_has_bytes(value)
                   ? sql_write_hex(out, value->bytes, value->length)
                   : sql_write_hex(out, text, (size_t)(sql_write_scalar(text, value) - text));
    }
    if (!sql_has_bytes(value))
        return sql_write_scalar(out, value);
    return value->plain ? mempcpy(out, value->bytes, value->length) : write_escaped(out, value);
}

void mydb_infile_encode(const DbTarget *target, const SqlValue *cells, size_t rows, GString *out)
{
    const DbTable *table = target->table;
    for (size_t row = 0; row < rows; row++, cells += table->column_count) {
        for (size_t i = 0; i < target->columns.count; i++) {
            int column = target->columns.at[i];
            const SqlValue *value = &cells[column];
            size_t longest = sql_has_bytes(value) ? value->length : SQL_SCALAR_ROOM;
            char *at = write_field(buffer_reserve(out, 2 * longest + 3), &table->columns[column].type, value);
            *at++ = i + 1 < target->columns.count ? '\t' : '\n';
            buffer_commit(out, at);
        }
    }
}

/* How a column is set from a variable, as the text before and after it; NULL if it takes its field as it is.
 */
static const char *const *conversion(const DbColumn *column)
{
    static const char *const bits[] = {"CAST(", " AS UNSIGNED)"}, *const bytes[] = {"UNHEX(", ")"};
    return g_str_equal(column->type.name, "bit") ? bits : holds_bytes(&column->type) ? bytes : NULL;
}

static char *statement_for(const DbTarget *target)
{
    static const char *const unchanged[] = {"", ""};
    bool converts = false;
    for (size_t i = 0; i < target->columns.count; i++)
        converts |= conversion(&target->table->columns[target->columns.at[i]]) != NULL;
    g_autoptr(GString) fields = g_string_new(NULL);
    g_autoptr(GString) conversions = g_string_new(NULL);
    for (size_t i = 0; i < target->columns.count; i++) {
        const DbColumn *column = &target->table->columns[target->columns.at[i]];
        /* Given a SET clause, the server numbers a row whose key is 0 unless that clause sets the key too. */
        const char *const *around = converts && column->serial ? unchanged : conversion(column);
        g_string_append(fields, i ? ", " : "");
        if (!around) {
            sql_append_name(fields, SQL_MYSQL, column->name);
            continue;
        }
        g_string_append_printf(fields, "@f%zu", i);
        g_string_append(conversions, conversions->len ? ", " : " SET ");
        sql_append_name(conversions, SQL_MYSQL, column->name);
        g_string_append_printf(conversions, " = %s@f%zu%s", around[0], i, around[1]);
    }
    return g_strdup_printf("LOAD DATA LOCAL INFILE 'rows' INTO TABLE %s CHARACTER SET utf8mb4 (%s)%s",
                           target->table->sql_name, fields->str, conversions->str);
}

static void *run_statement(void *data)
{
    MyInfile *infile = data;
    mysql_query(infile->db->mysql, infile->sql);
    shutdown(infile->db->infile, SHUT_RDWR); /* wakes a writer that the server no longer listens to */
    return NULL;
}

MyInfile *mydb_infile_start(MyDb *db, const DbTarget *target, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(error, ERROR_FAILURE, "cannot make a socket pair: %s", g_strerror(errno));
        return NULL;
    }
    MyInfile *infile = g_new(MyInfile, 1);
    *infile = (MyInfile){.db = db, .sql = statement_for(target), .feed = ends[0]};
    db->infile = ends[1];
    infile->thread = g_thread_new("load data", run_statement, infile);
    return infile;
}

bool mydb_infile_write(MyInfile *infile, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    for (const char *at = bytes; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        infile->rows++;
    while (bytes < end) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(infile->feed, bytes, (size_t)(end - bytes), MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        bytes += sent;
    }
    return true;
}

static bool judge(MyDb *db, uint64_t rows, GError **error)
{
    /* MariaDB's bulk insert finds duplicates when it sorts, at the end, and cannot tell which. */
    if (mysql_errno(db->mysql) == ER_ERROR_DURING_COMMIT)
        return error_set(error, ERROR_REJECTED, "the rows repeat a unique key (%s)", mysql_error(db->mysql));
    if (mysql_errno(db->mysql))
        return mydb_fail(db, error);
    uint64_t loaded = mysql_affected_rows(db->mysql);
    if (loaded == rows && mysql_warning_count(db->mysql) == 0)
        return true;
    g_autoptr(MYSQL_RES) warnings = mydb_select(db, error, "SHOW WARNINGS");
    if (!warnings)
        return false;
    /* MySQL 9 remarks on a transaction that mixes storage engines, which says nothing about the rows. */
    for (MYSQL_ROW warning; (warning = mysql_fetch_row(warnings));)
        if (!g_str_equal(warning[1], MIXED_ENGINES_WARNING))
            return error_set(error, ERROR_REJECTED, "%s", warning[2]);
    return loaded == rows ||
           error_set(error, ERROR_REJECTED,
                     "the server took %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " rows", loaded, rows);
}

bool mydb_infile_finish(MyInfile *infile, GError **error)
{
    MyDb *db = infile->db;
    uint64_t rows = infile->rows;
    close(infile->feed);
    g_thread_join(infile->thread);
    close(db->infile);
    db->infile = -1;
    g_free(infile->sql);
    g_free(infile);
    return judge(db, rows, error);
}
