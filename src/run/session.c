#include "generate/given.h"
#include "run/worker.h"

/* A starting state may hold the time at which it was made, so none is kept for long. */
enum { MEMORY_SECONDS = 10, MOST_MEMORIES = 32 };

struct Session {
    const Settings *settings;
    DbPristine *pristine;
    Worker *workers;
};

static DbPristine *generate_pristine(const Settings *settings, const DbUrl *scratch, GError **error)
{
    SqlDialect dialect = scratch ? scratch->dialect : SQL_SQLITE;
    if (settings->engine && !db_dialect_parse(settings->engine, &dialect, error))
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_extend(paths, settings->schema, NULL, NULL);
    g_ptr_array_add(paths, NULL);
    g_autoptr(Db) db = db_open_files((const char *const *)paths->pdata,
                                     scratch || settings->engine ? &dialect : NULL, scratch, error);
    if (!db || (settings->schema->len > 0 && !generate_state(db, settings, error)))
        return NULL;
    return db_pristine_of_scratch(g_steal_pointer(&db), error);
}

static void memory_free(void *memory)
{
    db_snapshot_free(((Memory *)memory)->start);
    g_free(memory);
}

Session *session_open(const Settings *settings, GError **error)
{
    g_autoptr(DbUrl) url = NULL, scratch = NULL;
    if ((settings->db && !(url = db_url_parse(settings->db, error))) ||
        (settings->scratch && !(scratch = db_url_parse(settings->scratch, error))))
        return NULL;
    DbPristine *pristine =
        url ? db_pristine_of_url(url, scratch, error) : generate_pristine(settings, scratch, error);
    if (!pristine)
        return NULL;
    Session *session = g_new(Session, 1);
    *session = (Session){settings, pristine, g_new(Worker, settings->jobs)};
    for (int i = 0; i < settings->jobs; i++)
        session->workers[i] =
            (Worker){session, settings, i, .memories = g_hash_table_new_full(NULL, NULL, NULL, memory_free)};
    return session;
}

void session_free(Session *session)
{
    if (!session)
        return;
    for (int i = 0; i < session->settings->jobs; i++) {
        db_copy_free(session->workers[i].copy);
        g_hash_table_unref(session->workers[i].memories);
    }
    db_pristine_free(session->pristine);
    g_free(session->workers);
    g_free(session);
}

SqlDialect session_dialect(const Session *session)
{
    return db_pristine_dialect(session->pristine);
}

DbCopy *session_new_copy(Session *session, GError **error)
{
    return db_copy_new(session->pristine, error);
}

bool worker_renew(Worker *worker, GError **error)
{
    db_copy_free(worker->copy);
    g_hash_table_remove_all(worker->memories);
    worker->is_used = false;
    worker->copy = db_copy_new(worker->session->pristine, error);
    return worker->copy != NULL;
}

bool worker_reset(Worker *worker, GError **error)
{
    bool was_used = worker->is_used;
    worker->is_used = false;
    return !was_used || db_copy_reset(worker->copy, error);
}

Memory *worker_memory(Worker *worker, const Case *test, GError **error)
{
    int64_t now = g_get_monotonic_time();
    Memory *memory = g_hash_table_lookup(worker->memories, test);
    if (now < worker->forgets_at && memory)
        return memory;
    if (now >= worker->forgets_at || g_hash_table_size(worker->memories) >= MOST_MEMORIES) {
        if (!worker_reset(worker, error))
            return NULL;
        g_hash_table_remove_all(worker->memories);
        worker->forgets_at = now + MEMORY_SECONDS * G_TIME_SPAN_SECOND;
    }
    g_hash_table_insert(worker->memories, (void *)test, memory = g_new0(Memory, 1));
    return memory;
}

Worker *session_worker(Session *session, int index, GError **error)
{
    Worker *worker = &session->workers[index];
    return worker->copy || worker_renew(worker, error) ? worker : NULL;
}

typedef struct {
    Session *session;
    SessionTask task;
    void *data;
    GMutex lock; /* for what follows */
    size_t next, count;
    GError *failure;
} Queue;

typedef struct {
    Queue *queue;
    int worker;
    GThread *thread;
} Lane;

static void *drain(void *data)
{
    const Lane *lane = data;
    Queue *queue = lane->queue;
    g_mutex_lock(&queue->lock);
    while (queue->next < queue->count) {
        size_t index = queue->next++;
        g_mutex_unlock(&queue->lock);
        g_autoptr(GError) failure = NULL;
        Worker *worker = session_worker(queue->session, lane->worker, &failure);
        bool goes_on = worker && queue->task(worker, index, queue->data, &failure);
        g_mutex_lock(&queue->lock);
        if (!goes_on)
            queue->count = 0;
        if (!queue->failure)
            queue->failure = g_steal_pointer(&failure);
    }
    g_mutex_unlock(&queue->lock);
    return NULL;
}

bool session_each(Session *session, size_t count, SessionTask task, void *data, GError **error)
{
    Queue queue = {session, task, data, .count = count};
    g_mutex_init(&queue.lock);
    int threads = (int)CLAMP(count, 1, (size_t)session->settings->jobs);
    g_autofree Lane *lanes = g_new0(Lane, threads);
    for (int i = 1; i < threads; i++) {
        lanes[i] = (Lane){&queue, i, NULL};
        lanes[i].thread = g_thread_new("worker", drain, &lanes[i]);
    }
    drain(&(Lane){&queue, 0, NULL});
    for (int i = 1; i < threads; i++)
        g_thread_join(lanes[i].thread);
    g_mutex_clear(&queue.lock);
    return error_pass(error, queue.failure);
}

int worker_index(const Worker *worker)
{
    return worker->index;
}

DbCopy *worker_copy(Worker *worker)
{
    return worker->copy;
}

GStrv worker_environment(Worker *worker, const DbUrl *address, GError **error)
{
    return db_address_environment(address ? address : db_copy_address(worker->copy), worker->settings->db,
                                  worker->settings->env, error);
}
