#include "regress/matrix.h"

#include "base/random.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SLOTS = 1024,
    MOST_TESTS = 100000000,
    MOST_REQUIREMENTS = 1000000000,
    MOST_ORDER_BYTES = 1 << 30
};
#define MOST_COST 1e15

struct MatrixSlot {
    uint64_t key;
    uint32_t requirement;
    uint32_t last_test; /* the last that covered it, plus 1; 0 in an empty slot */
};

Matrix *matrix_new(void)
{
    Matrix *matrix = g_new0(Matrix, 1);
    matrix->names = arena_list(&matrix->arena);
    matrix->problem.covers.starts = g_new0(size_t, 1);
    matrix->problem.covers.items = g_new(uint32_t, 1);
    matrix->slots = g_new0(MatrixSlot, matrix->slot_count = FIRST_SLOTS);
    return matrix;
}

void matrix_free(Matrix *matrix)
{
    if (!matrix)
        return;
    g_free(matrix->problem.covers.starts);
    g_free(matrix->problem.covers.items);
    g_free(matrix->problem.costs);
    g_free(matrix->slots);
    arena_clear(&matrix->arena);
    g_free(matrix);
}

static size_t home_of(const Matrix *matrix, uint64_t key)
{
    return random_at(0, key) & (matrix->slot_count - 1);
}

static MatrixSlot *slot_of(const Matrix *matrix, uint64_t key)
{
    size_t at = home_of(matrix, key);
    while (matrix->slots[at].last_test && matrix->slots[at].key != key)
        at = (at + 1) & (matrix->slot_count - 1);
    return &matrix->slots[at];
}

static void make_room(Matrix *matrix, size_t count)
{
    Problem *problem = &matrix->problem;
    if (problem->covers.count == matrix->test_room) {
        matrix->test_room = 2 * matrix->test_room + 64;
        problem->covers.starts = g_renew(size_t, problem->covers.starts, matrix->test_room + 1);
        problem->costs = g_renew(double, problem->costs, matrix->test_room);
    }
    if (sets_total(&problem->covers) + count > matrix->item_room) {
        matrix->item_room = 2 * matrix->item_room + count;
        problem->covers.items = g_renew(uint32_t, problem->covers.items, matrix->item_room);
    }
    while (2 * (problem->coverers.count + count) > matrix->slot_count) {
        g_autofree MatrixSlot *old = matrix->slots;
        matrix->slots = g_new0(MatrixSlot, matrix->slot_count *= 2);
        for (size_t i = 0; i < matrix->slot_count / 2; i++)
            if (old[i].last_test)
                *slot_of(matrix, old[i].key) = old[i];
    }
}

void matrix_add(Matrix *matrix, const char *name, double cost, const uint64_t *keys, size_t count)
{
    make_room(matrix, count);
    Problem *problem = &matrix->problem;
    size_t total = sets_total(&problem->covers);
    problem->costs[problem->covers.count++] = cost;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&matrix->slots[home_of(matrix, keys[i])]);
    for (size_t i = 0; i < count; i++) {
        MatrixSlot *slot = slot_of(matrix, keys[i]);
        if (!slot->last_test)
            *slot = (MatrixSlot){keys[i], problem->coverers.count++, 0};
        if (slot->last_test != problem->covers.count)
            problem->covers.items[total++] = slot->requirement;
        slot->last_test = problem->covers.count;
    }
    problem->covers.starts[problem->covers.count] = total;
    g_ptr_array_add(matrix->names, arena_strdup(&matrix->arena, name));
}

GHashTable *matrix_index(const Matrix *matrix)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(char, name, matrix->names)
        g_hash_table_insert(index, name, GUINT_TO_POINTER(name_at + 1));
    return index;
}

bool matrix_parse_cost(const char *text, double *cost)
{
    char *end;
    *cost = g_ascii_strtod(text, &end) + 0.0; /* not -0 */
    return end > text && !*end && *cost >= 0 && *cost <= MOST_COST;
}

/* A name of up to 8 bytes is its own key. A longer one is known by its 64-bit hash. */
static size_t read_keys(const char *text, uint64_t *keys)
{
    size_t count = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at += *at != 0) {
        const unsigned char *start = at;
        uint64_t key = 0;
        for (; *at > ' '; at++)
            key = key << 8 | *at;
        if (at > start)
            keys[count++] = at - start <= 8 ? key : random_hash(0, start, (size_t)(at - start));
    }
    return count;
}

static bool read_line(Matrix *matrix, char *line, GHashTable *seen, uint64_t *keys, GError **error)
{
    char *cost_text = strchr(line, '\t');
    if (!cost_text)
        return error_set(error, ERROR_INPUT, "expected a name, a tab, a cost, a tab, and requirements");
    const char *ending = strchr(line, '\r');
    if (ending && ending[strspn(ending, "\r\n")])
        return error_set(error, ERROR_INPUT,
                         "a carriage return stands within the line; end lines with LF or CRLF");
    *cost_text++ = '\0';
    char *rest = cost_text + strcspn(cost_text, "\t");
    if (*line == '"' && g_str_has_prefix(rest, "\t\""))
        return error_set(error, ERROR_INPUT, "the fields are in quotes; save the matrix without them");
    size_t count = read_keys(rest, keys);
    *rest = '\0';
    double cost;
    if (!g_utf8_validate(g_strstrip(line), -1, NULL) || !*line)
        return error_set(error, ERROR_INPUT, "the test's name is empty, or is not UTF-8");
    if (!matrix_parse_cost(g_strstrip(cost_text), &cost))
        return error_set(error, ERROR_INPUT, "the cost \"%.40s\" is not a number from 0 to 10^15", cost_text);
    if (matrix->names->len == MOST_TESTS || matrix->problem.coverers.count + count > MOST_REQUIREMENTS)
        return error_set(error, ERROR_INPUT, "the limit is 100 million tests and a billion requirements");
    matrix_add(matrix, line, cost, keys, count);
    return g_hash_table_add(seen, matrix->names->pdata[matrix->names->len - 1]) ||
           error_set(error, ERROR_INPUT, "\"%s\" is there twice; give each test one line", line);
}

/* Line by line, so that the text is never in memory. */
Matrix *matrix_parse(FILE *file, const char *name, GError **error)
{
    g_autoptr(Matrix) matrix = matrix_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *buffer = NULL;
    size_t room = 0, number = 1;
    for (ssize_t length; (length = getline(&buffer, &room, file)) > 0; number++) {
        char *line = buffer + (g_str_has_prefix(buffer, "\xef\xbb\xbf") ? 3 : 0);
        g_array_set_size(keys, (guint)MIN(length / 2 + 1, G_MAXINT));
        bool is_text = length < G_MAXINT && strlen(buffer) == (size_t)length;
        if (is_text
                ? line[strspn(line, " \t\r\n")] && !read_line(matrix, line, seen, (void *)keys->data, error)
                : !error_set(error, ERROR_INPUT, "this is not a line of text; save the file as UTF-8")) {
            g_prefix_error(error, "%s:%zu: ", name, number);
            return NULL;
        }
    }
    if (!feof(file)) /* also when a line is too long for the memory that is left */
        error_set(error, ERROR_INPUT, "%s: cannot be read: %s", name, g_strerror(errno));
    else if (!matrix->names->len)
        error_set(error, ERROR_INPUT, "%s holds no test", name);
    else
        return g_steal_pointer(&matrix);
    return NULL;
}

Matrix *matrix_read(const char *path, GError **error)
{
    if (g_str_equal(path, "-"))
        return matrix_parse(stdin, "standard input", error);
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, ERROR_INPUT, "%s: cannot be read: %s", path, g_strerror(errno));
        return NULL;
    }
    Matrix *matrix = matrix_parse(file, path, error);
    fclose(file);
    return matrix;
}

GArray *matrix_read_order(const Matrix *matrix, const char *path, GError **error)
{
    g_autofree char *text = text_read_file(path, MOST_ORDER_BYTES, error);
    if (!text)
        return NULL;
    g_autoptr(GHashTable) index = matrix_index(matrix);
    g_autofree bool *seen = g_new0(bool, matrix->names->len + 1);
    g_autoptr(GArray) order = list_new();
    size_t number = 1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); number++) {
        uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(index, g_strstrip(line)));
        if (!*line)
            continue;
        if (!place || seen[place]) {
            error_set(error, ERROR_INPUT, "%s:%zu: \"%s\" is %s", path, number, line,
                      place ? "there twice" : "not a test of the matrix");
            return NULL;
        }
        seen[place] = true;
        list_add(order, place - 1);
    }
    return order->len || error_set(error, ERROR_INPUT, "%s names no test", path) ? g_steal_pointer(&order)
                                                                                 : NULL;
}

Matrix *matrix_read_faults(const Matrix *suite, const char *path, GString *notes, GError **error)
{
    g_autoptr(Matrix) given = matrix_read(path, error);
    if (!given)
        return NULL;
    g_autoptr(GHashTable) index = matrix_index(given);
    g_autoptr(Matrix) faults = matrix_new();
    g_autofree uint64_t *keys = g_new(uint64_t, given->problem.coverers.count + 1);
    FOR_EACH(const char, name, suite->names) {
        uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(index, name)), count = 0;
        if (place)
            SET_EACH(fault, &given->problem.covers, place - 1)
                keys[count++] = *fault;
        matrix_add(faults, name, 1, keys, count);
    }
    g_autoptr(GHashTable) known = matrix_index(suite);
    size_t strangers = 0;
    const char *stranger = NULL;
    FOR_EACH(const char, name, given->names)
        if (!g_hash_table_contains(known, name) && !strangers++)
            stranger = name;
    if (strangers)
        g_string_append_printf(
            notes, "note: tests of --faults that are not among these, and do not count: %zu, such as %s\n",
            strangers, stranger);
    if (faults->problem.coverers.count)
        return g_steal_pointer(&faults);
    error_set(error, ERROR_INPUT, "%s: no test of the suite finds a fault; check that the names agree", path);
    return NULL;
}
