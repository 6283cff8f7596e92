#include "xml/target.h"

#include "base/random.h"
#include "check/mask.h"
#include "sql/format.h"
#include "xml/document.h"

#include <curl/curl.h>

enum { DEFAULT_SECONDS = 10 };

#define CONTENT_TYPE "Content-Type: text/xml; charset=utf-8"

struct XmlTarget {
    const Settings *settings;
    Session *session; /* for a command */
    GPtrArray *command;
    CURL *curl;
    struct curl_slist *headers;
    Db *db; /* the one that the service behind the URL uses, or NULL */
    DbSchema *schema;
    uint64_t *digests; /* of each table */
    bool answered, down;
    Arena arena;
};

static double time_limit(const XmlTarget *target)
{
    return target->settings->timeout > 0 ? target->settings->timeout : DEFAULT_SECONDS;
}

static const char *valid_text(const GString *bytes, Arena *arena)
{
    return bytes ? arena_own(arena, xml_decode(bytes->str, bytes->len), g_free) : "";
}

typedef struct {
    GString *text;
    uint64_t sum;
} Digest;

static void digest_row(const SqlValue *row, size_t count, void *data)
{
    Digest *digest = data;
    g_string_truncate(digest->text, 0);
    for (size_t i = 0; i < count; i++)
        sql_append_literal(g_string_append_c(digest->text, ','), SQL_SQLITE, &row[i]);
    digest->sum += random_hash(0, digest->text->str, digest->text->len);
}

/* Appends the names of the tables that differ from the last time. */
static bool find_changes(XmlTarget *target, GString *names, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL), text = g_string_new(NULL);
    FOR_EACH(const DbTable, table, target->schema->tables) {
        g_autofree bool *masked = g_new0(bool, table->column_count + 1);
        if (table->unreadable || mask_columns(target->settings->mask, table, masked) == table->column_count)
            continue;
        g_string_assign(sql, "SELECT 1");
        for (size_t i = 0; i < table->column_count; i++)
            if (!masked[i])
                sql_append_name(g_string_append(sql, ", "), target->db->dialect, table->columns[i].name);
        g_string_append_printf(sql, " FROM %s", table->sql_rows);
        Digest digest = {text, 0};
        if (!db_query(target->db, sql->str, digest_row, &digest, error))
            return false;
        if (digest.sum != target->digests[table_at])
            g_string_append_printf(names, "%s: changed\n", table->label);
        target->digests[table_at] = digest.sum;
    }
    return true;
}

static bool watch_database(XmlTarget *target, GError **error)
{
    g_autoptr(DbUrl) url = db_url_parse(target->settings->db, error);
    if (!url || !(target->db = db_open(url, DB_READ, error)) ||
        !(target->schema = db_read_schema(target->db, error)))
        return false;
    FOR_EACH(const char, mask, target->settings->mask)
        if (!mask_check(mask, target->schema, error))
            return false;
    target->digests = arena_new(&target->arena, uint64_t, target->schema->tables->len + 1);
    g_autoptr(GString) names = g_string_new(NULL);
    return find_changes(target, names, error);
}

static size_t receive(char *bytes, size_t size, size_t count, void *data)
{
    GString *body = g_string_append_len(data, bytes, (gssize)(size * count));
    return body->len > DOCUMENT_LARGEST ? 0 : size * count;
}

static bool has_header(const Settings *settings, const char *name)
{
    FOR_EACH(const char, header, settings->headers)
        if (!g_ascii_strncasecmp(header, name, strlen(name)))
            return true;
    return false;
}

static bool open_url(XmlTarget *target, GError **error)
{
    const Settings *settings = target->settings;
    if (g_ascii_strncasecmp(settings->url, "http://", 7) && g_ascii_strncasecmp(settings->url, "https://", 8))
        return error_set(error, ERROR_INPUT, "--url must start with http:// or https://");
    FOR_EACH(const char, header, settings->headers) {
        if (!strchr(header, ':') || strpbrk(header, "\r\n"))
            return error_set(error, ERROR_INPUT, "--header takes one line, \"Name: value\"");
        target->headers = curl_slist_append(target->headers, header);
    }
    target->headers = curl_slist_append(target->headers, "Expect:");
    if (!has_header(settings, "Content-Type:"))
        target->headers = curl_slist_append(target->headers, CONTENT_TYPE);
    CURL *curl = target->curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, settings->url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, target->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "dbassay/" DBASSAY_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, MAX((long)(time_limit(target) * 1000), 1L));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    /* libcurl would send a message again if it killed a connection that had been used before. */
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    if (g_getenv("CURL_CA_BUNDLE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, g_getenv("CURL_CA_BUNDLE"));
    return !settings->db || watch_database(target, error);
}

XmlTarget *xml_target_open(const Settings *settings, GError **error)
{
    g_autoptr(XmlTarget) target = g_new0(XmlTarget, 1);
    target->settings = settings;
    target->command = arena_list(&target->arena);
    for (const char *const *word = settings->command; word && *word; word++)
        g_ptr_array_add(target->command, (void *)*word);
    bool opened = settings->command ? (target->session = session_open(settings, error)) != NULL
                                    : open_url(target, error);
    return opened ? g_steal_pointer(&target) : NULL;
}

void xml_target_free(XmlTarget *target)
{
    if (!target)
        return;
    session_free(target->session);
    curl_easy_cleanup(target->curl);
    curl_slist_free_all(target->headers);
    g_clear_pointer(&target->schema, db_schema_free);
    g_clear_pointer(&target->db, db_close);
    arena_clear(&target->arena);
    g_free(target);
}

Db *xml_target_database(XmlTarget *target, GError **error)
{
    Worker *worker = target->session ? session_worker(target->session, 0, error) : NULL;
    return worker ? db_open(db_copy_address(worker_copy(worker)), DB_READ, error) : NULL;
}

typedef struct {
    XmlTarget *target;
    XmlExchange *exchanges;
} Batch;

static bool run_command(Worker *worker, size_t index, void *data, GError **error)
{
    /* What Python, Java, Go, Ruby, Node and the sanitizers print as they die. */
    static const char *const deaths[] = {"Traceback (most recent call last)",
                                         "Exception in thread",
                                         "\ngoroutine ",
                                         "in `<main>'",
                                         "\nNode.js v",
                                         "Sanitizer: "};
    const Batch *batch = data;
    XmlExchange *exchange = &batch->exchanges[index];
    if (!exchange->request.head)
        return true;
    g_autofree char *request = xml_patch_text(&exchange->request);
    Case test = {"message", .command = batch->target->command, .input = request,
                 .timeout = time_limit(batch->target)};
    g_auto(CaseResult) result = {0};
    /* Expecting no change brings out the changed rows, whatever the command does. */
    test.expect.exit = CASE_ANY;
    if (!worker_run_case(worker, &test, NULL, &result, error))
        return false;
    if (result.outcome == OUTCOME_BROKEN)
        return error_set(error, ERROR_INPUT, "%s", g_strchomp((char *)result.message));
    exchange->body = valid_text(result.process.out, &exchange->arena);
    exchange->log = valid_text(result.process.err, &exchange->arena);
    exchange->status = result.process.status;
    exchange->changes = arena_strdup(&exchange->arena, result.diff);
    exchange->seconds = result.seconds;
    bool died = exchange->status > 128 && exchange->status <= 128 + SIGRTMAX;
    for (size_t i = 0; exchange->status && i < G_N_ELEMENTS(deaths); i++)
        died |= strstr(exchange->log, deaths[i]) != NULL;
    exchange->trouble = result.outcome == OUTCOME_TIMED_OUT ? TROUBLE_TIME_OUT
                        : died                              ? TROUBLE_CRASH
                                                            : TROUBLE_NONE;
    exchange->succeeded = !exchange->status && !exchange->trouble;
    return true;
}

static bool post(XmlTarget *target, XmlExchange *exchange, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL), changes = g_string_new(NULL);
    g_autofree char *request = xml_patch_text(&exchange->request);
    curl_easy_setopt(target->curl, CURLOPT_POSTFIELDS, request);
    curl_easy_setopt(target->curl, CURLOPT_WRITEDATA, body);
    CURLcode code = curl_easy_perform(target->curl);
    target->down = target->answered && code == CURLE_COULDNT_CONNECT;
    if (target->down)
        return true;
    if (code && !target->answered && code != CURLE_WRITE_ERROR)
        return error_set(error, ERROR_FAILURE, "--url: %s", curl_easy_strerror(code));
    target->answered = true;
    long status = 0;
    curl_easy_getinfo(target->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(target->curl, CURLINFO_TOTAL_TIME, &exchange->seconds);
    exchange->body = valid_text(body, &exchange->arena);
    exchange->log = code == CURLE_WRITE_ERROR ? "the response is too large"
                    : code                    ? curl_easy_strerror(code)
                                              : "";
    exchange->status = (int)status;
    exchange->succeeded = !code && status / 100 == 2;
    exchange->trouble = code == CURLE_OPERATION_TIMEDOUT ? TROUBLE_TIME_OUT
                        : code                           ? TROUBLE_CRASH
                        : status / 100 == 5              ? TROUBLE_SERVER_ERROR
                                                         : TROUBLE_NONE;
    if (target->db && !find_changes(target, changes, error))
        return false;
    exchange->changes = changes->len ? arena_strdup(&exchange->arena, changes->str) : NULL;
    return true;
}

bool xml_target_send(XmlTarget *target, XmlExchange *exchanges, size_t count, GError **error)
{
    if (target->session)
        return session_each(target->session, count, run_command, &(Batch){target, exchanges}, error);
    XmlExchange *last = NULL;
    for (size_t i = 0; i < count && !target->down; i++) {
        if (exchanges[i].request.head && !post(target, &exchanges[i], error))
            return false;
        last = exchanges[i].body ? &exchanges[i] : last;
    }
    if (target->down && last) {
        last->trouble = TROUBLE_CRASH;
        last->log = "the service stopped listening";
    }
    return true;
}

bool xml_target_is_down(const XmlTarget *target)
{
    return target->down;
}

GPtrArray *xml_target_command(const XmlTarget *target, const char *folder, Arena *arena)
{
    static const char *const curl[] = {
        "curl", "--silent", "--noproxy", "*", "--write-out", "\\nHTTP %{http_code}", "--data-binary", "@-"};
    const Settings *settings = target->settings;
    GPtrArray *words = arena_list(arena);
    g_autofree char *here = g_get_current_dir(), *there = g_canonicalize_filename(folder, NULL);
    FOR_EACH(const char, word, target->command) {
        bool is_path = (word_at || strchr(word, '/')) && g_file_test(word, G_FILE_TEST_EXISTS);
        g_ptr_array_add(words, is_path && !g_str_equal(here, there)
                                   ? arena_own(arena, g_canonicalize_filename(word, NULL), g_free)
                                   : (void *)word);
    }
    if (target->session)
        return words;
    for (size_t i = 0; i < G_N_ELEMENTS(curl); i++)
        g_ptr_array_add(words, (void *)curl[i]);
    /* Other headers may hold secrets. */
    for (const struct curl_slist *header = target->headers; header; header = header->next)
        if (!g_ascii_strncasecmp(header->data, "Content-Type:", 13) ||
            !g_ascii_strncasecmp(header->data, "SOAPAction:", 11))
            g_ptr_array_add(words, arena_printf(arena, "-H%s", header->data));
    g_ptr_array_add(words, arena_own(arena, store_without_passwords(settings->url), g_free));
    return words;
}
