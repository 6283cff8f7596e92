#include "db/migrations.h"

#include <string.h>

enum { MOST_DEPTH = 8 };

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

/* 001_shut_down.sql is a migration of its own unless there is a 001_shut_up.sql. */
static bool has_up_twin(const char *path)
{
    g_autofree char *twin = g_strdup_printf("%.*sup.sql", (int)(strlen(path) - strlen("down.sql")), path);
    return g_file_test(twin, G_FILE_TEST_EXISTS);
}

static bool migrates_down(const char *path)
{
    return matches("(^|\\.)(down|undo|rollback)\\.|^U\\d[\\d._]*__", base_name(path)) ||
           (matches("[-_]down\\.sql$", path) && has_up_twin(path));
}

static bool collect(const char *folder, int depth, GPtrArray *paths, GError **error)
{
    if (depth > MOST_DEPTH)
        return error_set(error, ERROR_INPUT, "%s: folders of migrations may be nested at most %d deep",
                         folder, MOST_DEPTH);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &cause);
    if (!entries)
        return error_set(error, ERROR_INPUT, "%s", cause->message);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] == '.')
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!matches("^(down|revert|verify|rollbacks?|node_modules)$", name) &&
                !collect(path, depth + 1, paths, error))
                return false;
        } else if (matches("\\.sql$", name) && !migrates_down(path)) {
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    return true;
}

/* Compares the numbers at *a and *b, of any length, and moves past them. No digits count as 0. */
static int compare_numbers(const char **a, const char **b)
{
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    size_t a_length = strspn(*a, "0123456789"), b_length = strspn(*b, "0123456789");
    int order = a_length == b_length ? strncmp(*a, *b, a_length) : a_length < b_length ? -1 : 1;
    *a += a_length;
    *b += b_length;
    return order;
}

/* 2_b comes before 10_a. */
static int compare_naturally(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    int order = 0;
    while (!order && (*a || *b))
        order = g_ascii_isdigit(*a) && g_ascii_isdigit(*b) ? compare_numbers(&a, &b)
                                                           : (guchar)*a++ - (guchar)*b++;
    return order ? order : strcmp(*(char *const *)first, *(char *const *)second);
}

/* Flyway's V (versioned), B (baseline) or R (repeatable); 0 for any other name. */
static int flyway_kind(const char *path)
{
    const char *name = base_name(path);
    size_t version = strspn(name + 1, "0123456789._");
    const char *separator = strstr(name, "__");
    if ((name[0] == 'V' || name[0] == 'B') && g_ascii_isdigit(name[1]))
        return separator && separator <= name + version ? name[0] : 0;
    return g_str_has_prefix(name, "R__") ? 'R' : 0;
}

/* V1__ comes before V1_2__, and that before V1.10__. */
static int compare_versions(const char *first, const char *second)
{
    const char *a = base_name(first) + 1, *b = base_name(second) + 1;
    int order = 0;
    while (!order && (g_ascii_isdigit(*a) || g_ascii_isdigit(*b))) {
        order = compare_numbers(&a, &b);
        a += (*a == '.' || *a == '_') && g_ascii_isdigit(a[1]);
        b += (*b == '.' || *b == '_') && g_ascii_isdigit(b[1]);
    }
    return order;
}

/* Flyway goes by the name alone, in whichever folder, and runs repeatable migrations last. */
static int compare_flyway(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    int order = (flyway_kind(a) == 'R') - (flyway_kind(b) == 'R');
    if (!order)
        order = compare_versions(a, b);
    return order ? order : strcmp(base_name(a), base_name(b));
}

/* A baseline stands for every version up to its own. Files with other names are callbacks, or ignored. */
static void order_as_flyway(GPtrArray *paths)
{
    for (guint i = paths->len; i-- > 0;)
        if (!flyway_kind(paths->pdata[i]))
            g_ptr_array_remove_index(paths, i);
    g_ptr_array_sort(paths, compare_flyway);
    for (guint i = paths->len; i-- > 0;) {
        if (flyway_kind(paths->pdata[i]) != 'B')
            continue;
        if (i + 1 < paths->len && flyway_kind(paths->pdata[i + 1]) == 'V' &&
            compare_versions(paths->pdata[i], paths->pdata[i + 1]) == 0)
            g_ptr_array_remove_index(paths, i + 1);
        g_ptr_array_remove_range(paths, 0, i);
        return;
    }
}

GPtrArray *db_list_migrations(const char *folder, GError **error)
{
    /* Beside a project's migrations/ lie dumps, seeds and queries. */
    g_autofree char *inner = g_build_filename(folder, "migrations", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if ((g_file_test(inner, G_FILE_TEST_IS_DIR) && !collect(inner, 0, paths, error)) ||
        (paths->len == 0 && !collect(folder, 0, paths, error)))
        return NULL;
    if (paths->len == 0) {
        error_set(
            error, ERROR_INPUT,
            "%s holds no .sql migrations; if yours are programs, run them and name the database in --db",
            folder);
        return NULL;
    }
    g_ptr_array_sort(paths, compare_naturally);
    for (guint i = 0; i < paths->len; i++) {
        if (flyway_kind(paths->pdata[i])) {
            order_as_flyway(paths);
            break;
        }
    }
    return g_steal_pointer(&paths);
}

/* goose and sql-migrate, dbmate, Play, tern, MyBatis; then the plain words of node-pg-migrate and others. */
static const char marker_pattern[] =
    "^[ \\t]*(?:--|#)[- \\t]*(?:"
    "(?<up>\\+(?:goose|migrate)[ \\t]+up\\b.*|migrate:up\\b.*|!ups|up(?: migration)?)|"
    "(?<down>\\+(?:goose|migrate)[ \\t]+down\\b.*|migrate:down\\b.*|!downs|create above / drop "
    "below.*|//@undo)|"
    "(?<plain>down(?: migration)?)"
    ")[ \\t\\r]*$";

static bool has_group(const GMatchInfo *match, const char *name)
{
    int start = -1;
    return g_match_info_fetch_named_pos(match, name, &start, NULL) && start >= 0;
}

void db_keep_up_part(char *text)
{
    g_autoptr(GRegex) marker = g_regex_new(marker_pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    bool seen_up = false, down = false;
    for (char *line = text; *line;) {
        size_t length = strcspn(line, "\n");
        char first = line[strspn(line, " \t")];
        g_autoptr(GMatchInfo) match = NULL;
        bool marked = (first == '-' || first == '#') &&
                      g_regex_match_full(marker, line, (gssize)length, 0, 0, &match, NULL);
        if (marked) {
            seen_up |= has_group(match, "up");
            down = has_group(match, "down") || (seen_up && has_group(match, "plain"));
        }
        if (down || (marked && first == '#'))
            memset(line, ' ', length);
        line += length + (line[length] == '\n');
    }
}
