/* The trace file, calls and branches. */
#include "runtime/c/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_TEXT = 1 << 20, EDGE_SLOTS = 1 << 17, MODEL_SLOTS = 256, THREAD_SLOTS = 61 };

bool dbassay_tracing;
TraceFile *dbt_file;
_Thread_local Node dbt_control;

static _Thread_local TraceFrame *current;
static const char *target;
static uint64_t *edges;
static TraceValue thread_arguments[THREAD_SLOTS]; /* by their bits */

void *dbt_allocate(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

/* The first process to come gets the trace, and shares it with its forks. */
static TraceFile *claim(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    TraceFile *file = lseek(descriptor, 0, SEEK_END) == (off_t)TRACE_FILE_SIZE
                          ? mmap(NULL, TRACE_FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                          : MAP_FAILED;
    close(descriptor);
    return file != MAP_FAILED && __sync_bool_compare_and_swap(&file->version, 0, TRACE_VERSION) ? file : NULL;
}

static void start(void)
{
    int saved = errno;
    const char *path = secure_getenv(TRACE_FILE_VARIABLE);
    target = secure_getenv(TRACE_FUNCTION_VARIABLE);
    dbt_file = path ? claim(path) : target ? dbt_allocate(TRACE_FILE_SIZE) : NULL;
    if (dbt_file) {
        dbt_file->used = 1;
        edges = dbt_allocate(EDGE_SLOTS * sizeof *edges);
        dbassay_tracing = true;
    }
    errno = saved;
}

uint32_t dbassay_trace_unit(const char *sites, uint32_t count)
{
    static uint32_t next;
    if (!next++)
        start();
    uint32_t first = next;
    next += count;
    if (dbt_file && first >= dbt_file->known_sites)
        dbt_add_bytes((TraceRecord){TRACE_UNIT, .x = first}, sites, strlen(sites));
    return first;
}

Node dbt_add_bytes(TraceRecord record, const void *bytes, size_t length)
{
    bool is_coverage = record.op == TRACE_EDGE || record.op == TRACE_UNIT;
    uint32_t span = trace_record_span((uint32_t)length);
    if (!is_coverage && (length > LONGEST_TEXT || dbt_file->used >= TRACE_VALUE_ROOM))
        return 0;
    Node node = __atomic_fetch_add(&dbt_file->used, span, __ATOMIC_RELAXED);
    if (node + span > TRACE_CAPACITY)
        return 0;
    record.length = (uint32_t)length;
    record.from_rows |=
        dbt_at(record.a)->from_rows | dbt_at(record.b)->from_rows | dbt_at(record.c)->from_rows;
    if (length)
        memcpy(dbt_at(node) + 1, bytes, length);
    *dbt_at(node) = record;
    return node;
}

Node dbt_add(TraceRecord record)
{
    return dbt_add_bytes(record, NULL, 0);
}

Node dbt_input(TraceSource source, uint32_t index, const char *text, size_t length)
{
    Node node = dbt_add_bytes((TraceRecord){TRACE_INPUT, TRACE_TEXT, .x = source, .y = index}, text, length);
    dbt_mark(text, length + !text[length], node);
    return node;
}

Node dbt_count(TraceSource source, uint32_t index, int64_t count)
{
    return dbt_add((TraceRecord){TRACE_COUNT, 32, .x = source, .y = index, .value = count});
}

void dbassay_trace_enter(TraceFrame *frame, const void *function, const char *name)
{
    TraceFrame *outer = current;
    *frame = (TraceFrame){outer, function, .is_called_by_outer = outer && outer->callee == function,
                          .is_main = !outer && strcmp(name, "main") == 0, .control = dbt_control};
    if (outer)
        frame->context = outer->site << 16 ^ outer->site >> 16 ^ outer->context >> 16;
    frame->is_target = target && strcmp(name, target) == 0;
    if (frame->is_target) {
        target = NULL;
        dbt_count(TRACE_PARAMETER, 0, 0);
    }
    current = frame;
}

static Node main_parameter(uint32_t index, TraceValue value)
{
    static Node count;
    if (index == 0)
        return dbassay_trace_binary(TRACE_ADD, 32, value.bits - 1,
                                    count = dbt_count(TRACE_ARGUMENT, 0, value.bits - 1), 1, 0, value.bits);
    char **arguments = value.pointer;
    for (uint32_t i = 1; index == 1 && arguments[i - 1]; i++) {
        if (arguments[i])
            dbt_input(TRACE_ARGUMENT, i - 1, arguments[i], strlen(arguments[i]));
        dbassay_trace_store(
            &arguments[i], sizeof *arguments,
            dbt_either(dbt_compare(TRACE_GE, count, i), 64, arguments[i] ? (intptr_t)arguments[i] : 1, 0));
    }
    return 0;
}

static TraceValue target_parameter(const TraceFrame *frame, uint32_t index, TraceValue value)
{
    char name[sizeof TRACE_PARAMETER_PREFIX + 10], spelled[32];
    snprintf(name, sizeof name, TRACE_PARAMETER_PREFIX "%" PRIu32, index + 1);
    char *given = getenv(name);
    if (value.width == TRACE_STRING) {
        value = (TraceValue){.text = given ? given : value.text};
        if (value.text)
            dbt_input(TRACE_PARAMETER, index, value.text, strlen(value.text));
        return value;
    }
    if (value.width == TRACE_REAL) {
        value.real = given ? strtod(given, NULL) : value.real;
        snprintf(spelled, sizeof spelled, "%.17g", value.real);
    } else {
        value.bits = given ? strtoll(given, NULL, 10) : value.bits;
        snprintf(spelled, sizeof spelled, "%" PRId64, value.bits);
    }
    dbt_input(TRACE_PARAMETER, index, spelled, strlen(spelled));
    value.node = dbt_number(frame, spelled, strlen(spelled), 10,
                            (TraceValue){.bits = value.bits, .width = value.width == 1 ? 8 : value.width});
    if (value.width == 1)
        value.node = dbt_compare(TRACE_NE, value.node, 0);
    dbt_forget(spelled, sizeof spelled);
    return value;
}

int64_t dbassay_trace_parameter(TraceFrame *frame, int64_t bits, uint32_t width)
{
    uint32_t index = frame->parameters++;
    TraceFrame *outer = frame->outer;
    TraceValue value = {.bits = bits, .width = width};
    if (frame->is_main) {
        value.node = main_parameter(index, value);
    } else if (frame->is_called_by_outer && index < outer->count) {
        value.node = outer->arguments[index].node;
        if (width >= TRACE_BY_VALUE)
            dbt_copy(value.pointer, outer->arguments[index].pointer, width - TRACE_BY_VALUE);
    } else if (outer && outer->model && outer->model->callback) {
        outer->model->callback(outer, frame, value);
    } else if (!outer && thread_arguments[(uint64_t)bits % THREAD_SLOTS].bits == bits) {
        value.node = thread_arguments[(uint64_t)bits % THREAD_SLOTS].node;
    }
    if (frame->is_target && !frame->is_main && width && (width <= TRACE_REAL || width == TRACE_STRING))
        value = target_parameter(frame, index, value);
    frame->parameter = value.node;
    return value.bits;
}

Node dbassay_trace_parameter_node(TraceFrame *frame)
{
    return frame->parameter;
}

void dbassay_trace_leave(TraceFrame *frame, Node result)
{
    if (frame->is_called_by_outer) {
        frame->outer->result = result;
        frame->outer->callee = NULL;
    }
    dbt_control = frame->control;
    current = frame->outer;
}

void dbassay_trace_argument(TraceFrame *frame, uint32_t index, int64_t bits, Node node, uint32_t width)
{
    frame->arguments[index] = (TraceValue){.bits = bits, .node = node, .width = width};
}

/* A number may travel to a thread as its pointer. */
static void starting_thread(TraceFrame *call)
{
    TraceValue argument = call->arguments[call->count - 1];
    thread_arguments[(uint64_t)argument.bits % THREAD_SLOTS] = argument;
}

static const TraceModel *search_models(const char *name)
{
    static const TraceModel thread_models[] = {{"pthread_create thrd_create ", .before = starting_thread},
                                               {0}};
    static const TraceModel *const lists[] = {dbt_string_models,
                                              dbt_format_models,
                                              dbt_input_models,
                                              dbt_sqlite_models,
                                              dbt_postgres_models,
                                              thread_models,
                                              NULL};
    /* Glibc renames some functions by standard, and LLVM's own carry their types. */
    name += strncmp(name, "__isoc", 6) == 0 ? strlen("__isoc99_") : strncmp(name, "llvm.", 5) == 0 ? 5 : 0;
    size_t length = strcspn(name, ".");
    for (size_t i = 0; lists[i]; i++)
        for (const TraceModel *model = lists[i]; model->names; model++)
            for (const char *known = model->names; *known; known = strchr(known, ' ') + 1)
                if (strncmp(known, name, length) == 0 && known[length] == ' ')
                    return model;
    return NULL;
}

static const TraceModel *find_model(const char *name)
{
    static _Thread_local struct {
        const char *name;
        const TraceModel *model;
    } cache[MODEL_SLOTS];
    size_t slot = (uintptr_t)name % MODEL_SLOTS;
    if (cache[slot].name != name) {
        cache[slot].name = name;
        cache[slot].model = search_models(name);
    }
    return cache[slot].model;
}

void dbassay_trace_call(TraceFrame *frame, uint32_t site, const void *callee, const char *name,
                        uint32_t count)
{
    const TraceModel *model = name ? find_model(name) : NULL;
    dbt_file->last_site = frame->site = site;
    frame->callee = callee;
    frame->model = model;
    frame->count = count;
    frame->rows = frame->result = 0;
    for (uint32_t i = 0; model && i < count && i < 2; i++) {
        Node node = frame->arguments[i].node;
        if (model->strings >> i & 1 && dbt_at(node)->from_rows)
            dbassay_trace_nonzero(site, node);
    }
    if (model && model->before)
        model->before(frame);
}

static void note_loss(const TraceFrame *call)
{
    for (uint32_t i = 0; i < call->count; i++) {
        TraceValue argument = call->arguments[i];
        bool is_pointer = argument.width == TRACE_POINTER;
        if (is_pointer ? dbt_is_marked(argument.pointer) : argument.node) {
            dbt_add((TraceRecord){TRACE_LOST,
                                  .a = is_pointer ? dbassay_trace_load(argument.pointer, 1) : argument.node,
                                  .site = call->site});
            return;
        }
    }
}

Node dbassay_trace_result(TraceFrame *frame, int64_t bits, uint32_t width)
{
    int saved = errno;
    current = frame; /* there may have been a longjmp */
    if (frame->model && frame->model->after)
        frame->result =
            frame->model->after(frame, (TraceValue){.bits = bits, .width = width}, frame->model->how);
    else if (frame->callee && !frame->model && width != TRACE_NO_VALUE)
        note_loss(frame);
    frame->callee = NULL;
    frame->model = NULL;
    errno = saved;
    return frame->result;
}

static void note_edge(const TraceFrame *frame, uint32_t site, int64_t outcome)
{
    static uint32_t count;
    dbt_file->last_site = site;
    uint64_t key =
        (((uint64_t)frame->context << 32 | site) * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)outcome * 2) | 1;
    size_t slot = (key ^ key >> 40) % EDGE_SLOTS;
    while (edges[slot] && edges[slot] != key)
        slot = (slot + 1) % EDGE_SLOTS;
    if (edges[slot] || count > EDGE_SLOTS / 4 * 3)
        return;
    count++;
    edges[slot] = key;
    dbt_add((TraceRecord){TRACE_EDGE, .x = frame->context, .site = site, .value = outcome});
}

static bool finds_row(const TraceRecord *branch)
{
    const TraceRecord *condition = dbt_at(branch->a);
    return condition->op == TRACE_NOT ? dbt_at(condition->a)->op == TRACE_HAS_ROW && !branch->value
           : condition->op == TRACE_CHOICE
               ? dbt_at(condition->a)->op == TRACE_HAS_ROW && dbt_at(condition->a)->value
               : condition->op == TRACE_HAS_ROW && branch->value;
}

Node dbt_current_row(void)
{
    return finds_row(dbt_at(dbt_control)) ? dbt_control : dbt_at(dbt_control)->c;
}

void dbt_enter_branch(uint32_t site, uint32_t context, uint32_t join, Node condition, int64_t outcome)
{
    if (!dbt_varies(condition))
        return;
    Node branch =
        dbt_add((TraceRecord){TRACE_BRANCH, .a = condition, .b = dbt_control, .c = dbt_current_row(),
                              .x = context, .y = join, .site = site, .value = outcome});
    if (branch && join)
        dbt_control = branch;
}

void dbassay_trace_branch(TraceFrame *frame, uint32_t site, uint32_t join, int64_t bits, Node node)
{
    note_edge(frame, site, bits);
    if (dbt_at(node)->width == 1 && dbt_at(node)->value == bits)
        dbt_enter_branch(site, frame->context, join, node, bits);
}

void dbassay_trace_switch(TraceFrame *frame, uint32_t site, uint32_t join, int64_t bits, Node node,
                          const int64_t *cases, uint32_t count)
{
    uint32_t outcome = 0;
    while (outcome < count && cases[outcome] != bits)
        outcome++;
    note_edge(frame, site, outcome);
    if (dbt_at(node)->width <= 64 && dbt_at(node)->value == bits)
        dbt_enter_branch(site, frame->context, join, node, outcome);
}

void dbassay_trace_lookup(TraceFrame *frame, uint32_t site, Node index, uint32_t count)
{
    const TraceRecord *record = dbt_at(index);
    bool is_counter = record->op == TRACE_ACCUMULATE || dbt_at(record->a)->op == TRACE_ACCUMULATE;
    for (uint32_t i = 0; index && !is_counter && i < count; i++)
        dbt_enter_branch(site, frame->context + i, 0, dbt_compare(TRACE_EQ, index, i), record->value == i);
}

void dbassay_trace_join(TraceFrame *frame, uint32_t join)
{
    while (dbt_control != frame->control && dbt_at(dbt_control)->y == join)
        dbt_control = dbt_at(dbt_control)->b;
}
