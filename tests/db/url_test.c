#include "base/cleanup.h"
#include "db/db.h"
#include "support/test.h"

#include <glib/gstdio.h>

static DbUrl *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    DbUrl *url = db_url_parse(text, &error);
    assert_no_error(error);
    return url;
}

static void assert_path(const char *text, const char *path)
{
    g_autoptr(DbUrl) url = parse(text);
    assert_int_equal(url->dialect, SQL_SQLITE);
    assert_string_equal(url->path, path);
}

static void reads_file_urls(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"dev.db", "dev.db"},
        {"a%20b?.db", "a%20b?.db"},
        {"backup:1.db", "backup:1.db"},
        {"file:./dev.db?connection_limit=1", "./dev.db"},
        {"file:///srv/a%20b.db", "/srv/a b.db"},
        {"file://localhost/srv/a.db", "/srv/a.db"},
        {"sqlite3:db/test.sqlite3", "db/test.sqlite3"},
        {"sqlite:/srv/a.db", "/srv/a.db"},
        {"sqlite://./a.db", "./a.db"},
        {"sqlite:///app.db", "app.db"},
        {"sqlite:////srv/a.db", "/srv/a.db"},
        {"sqlite:///usr/new.db", "/usr/new.db"},
        {"sqlite+aiosqlite:///instance/a.db", "instance/a.db"},
        {"jdbc:sqlite:100%.db", "100%.db"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_path(cases[i][0], cases[i][1]);
}

static void finds_the_file_beside_a_prisma_schema(G_GNUC_UNUSED void **state)
{
    g_autoptr(TempFolder) folder = temp_folder_new(NULL);
    g_autofree char *before = g_get_current_dir();
    assert_int_equal(g_chdir(temp_folder_path(folder)) | g_mkdir("prisma", 0700), 0);
    assert_true(g_file_set_contents("prisma/dev.db", "", 0, NULL));
    assert_path("file:./dev.db", "prisma/./dev.db");
    assert_path("sqlite:dev.db", "dev.db");
    assert_int_equal(g_chdir(before), 0);
}

static void reads_server_urls(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *text;
        SqlDialect dialect;
        const char *parts, *display;
    } cases[] = {
        {"postgresql://app:s%40cret@db.example.com:6432/my%20shop?schema=sales", SQL_POSTGRES,
         "app s@cret db.example.com 6432 my shop", "postgresql://app@db.example.com:6432/my shop"},
        {"postgis://app:a@b:c@[::1]/shop", SQL_POSTGRES, "app a@b:c ::1 0 shop", "postgis://app@[::1]/shop"},
        {"postgres:///shop?host=/run/pg&port=5433&user=app&password=secret", SQL_POSTGRES,
         "app secret /run/pg 5433 shop", "postgres://app@:5433/shop?host=/run/pg"},
        {"postgres://%2Frun%2Fpg/shop", SQL_POSTGRES, "- - /run/pg 0 shop", "postgres:///shop?host=/run/pg"},
        {"postgresql+psycopg://app:100%@localhost", SQL_POSTGRES, "app 100% localhost 0 -",
         "postgresql://app@localhost/"},
        {"mysql2://root:@127.0.0.1:3306/shop", SQL_MYSQL, "root - 127.0.0.1 3306 shop",
         "mysql2://root@127.0.0.1:3306/shop"},
        {"MariaDB://root@db_1/shop", SQL_MARIADB, "root - db_1 0 shop", "mariadb://root@db_1/shop"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(DbUrl) url = parse(cases[i].text);
        g_autofree char *parts = g_strdup_printf("%s %s %s %d %s", url->user ? url->user : "-",
                                                 url->password ? url->password : "-", url->host, url->port,
                                                 url->database ? url->database : "-");
        assert_int_equal(url->dialect, cases[i].dialect);
        assert_string_equal(parts, cases[i].parts);
        assert_string_equal(url->display, cases[i].display);
        assert_int_equal(g_hash_table_size(url->options), i == 0);
    }
}

static void refuses_without_showing_the_password(G_GNUC_UNUSED void **state)
{
    static const char *const cases[] = {
        "postgres://app:secret/x@localhost/db",
        "postgres://app:12/secret@localhost/db",
        "postgres://app:12#secret@localhost/db",
        "postgres://app:12?secret@localhost/db",
        "postgres:/app:secret@localhost/db",
        "postgres://app:secret@localhost:99999/db",
        "postgres://app:secret@localhost/db?port=x",
        "oracle://app:secret@localhost/db",
        "host=localhost password=secret",
        "Server=localhost;Pwd=secret",
        "app:secret@tcp(localhost)/db",
        "sqlite://app:secret@localhost/db",
        "",
        "sqlite:",
        ":memory:",
        "sqlite:///:memory:",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        if (db_url_parse(cases[i], &error))
            fail_msg("%s was accepted", cases[i]);
        assert_true(error_is(error, ERROR_INPUT));
        assert_null(strstr(error->message, "secret"));
    }
}

static bool is_local(const char *text)
{
    g_autoptr(DbUrl) url = parse(text);
    return db_url_is_local(url);
}

static void tells_local_servers(G_GNUC_UNUSED void **state)
{
    g_unsetenv("PGSERVICE");
    g_unsetenv("PGHOSTADDR");
    g_setenv("PGHOST", "db.example.com", TRUE);
    assert_true(is_local("a.db") && is_local("mysql://127.0.0.2/a") && is_local("postgres://[::1]/a"));
    assert_true(is_local("postgres://localhost/a") && is_local("postgres:///a?host=/run/pg"));
    assert_false(is_local("postgres:///a"));
    assert_false(is_local("postgres://127.0.0.1.example.com/a"));
    assert_false(is_local("postgres://localhost/a?hostaddr=192.0.2.1"));
    assert_false(is_local("postgres:///a?host=/run/pg,db.example.com"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_file_urls),     cmocka_unit_test(finds_the_file_beside_a_prisma_schema),
        cmocka_unit_test(reads_server_urls),   cmocka_unit_test(refuses_without_showing_the_password),
        cmocka_unit_test(tells_local_servers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
