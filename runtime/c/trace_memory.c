/* Which byte of which Node each byte of memory holds. The byte is kept as well, so that a write by code that
 * is not traced ends the claim. */
#include "runtime/c/trace.h"

enum { PAGE_BITS = 12, PAGE_SIZE = 1 << PAGE_BITS, PAGE_SLOTS = 1 << 15, PROBES = 64, WIDEST = 32 };

typedef struct {
    Node node;
    uint32_t offset : 24, byte : 8;
} Shadow;

static struct {
    uintptr_t number;
    Shadow *shadows;
} pages[PAGE_SLOTS];

static Shadow *find(const void *address, bool create)
{
    uintptr_t number = ((uintptr_t)address >> PAGE_BITS) + 1;
    for (size_t i = 0; i < PROBES; i++) {
        size_t slot = (number + i) % PAGE_SLOTS;
        if (!pages[slot].number && create && __sync_bool_compare_and_swap(&pages[slot].number, 0, number))
            pages[slot].shadows = dbt_allocate(PAGE_SIZE * sizeof(Shadow));
        if (pages[slot].number == number)
            return pages[slot].shadows ? &pages[slot].shadows[(uintptr_t)address % PAGE_SIZE] : NULL;
        if (!pages[slot].number)
            break;
    }
    return NULL;
}

static Shadow get(const char *address)
{
    const Shadow *shadow = find(address, false);
    return shadow && shadow->node && shadow->byte == (unsigned char)*address ? *shadow : (Shadow){0};
}

static void set(const char *address, Node node, size_t offset)
{
    Shadow *shadow = find(address, node);
    if (shadow)
        *shadow = (Shadow){node, (uint32_t)offset, node ? (unsigned char)*address : 0};
}

bool dbt_is_marked(const void *address)
{
    const Shadow *shadow = find(address, false);
    return shadow && shadow->node && dbt_at(shadow->node)->width == TRACE_TEXT;
}

static size_t left_in_page(const char *address)
{
    return PAGE_SIZE - (uintptr_t)address % PAGE_SIZE;
}

void dbt_forget(const void *address, size_t size)
{
    for (const char *at = address; size;) {
        size_t part = size < left_in_page(at) ? size : left_in_page(at);
        Shadow *shadow = find(at, false);
        if (shadow)
            memset(shadow, 0, part * sizeof *shadow);
        at += part;
        size -= part;
    }
}

/* It does not read `from`, which may be gone. */
void dbt_copy(const void *to, const void *from, size_t size)
{
    bool backwards = (uintptr_t)to - (uintptr_t)from < size;
    for (size_t done = 0; done < size; done++) {
        size_t i = backwards ? size - 1 - done : done;
        const char *target = (const char *)to + i, *source = (const char *)from + i;
        const Shadow *shadow = find(source, false);
        if (shadow || backwards) {
            set(target, shadow && shadow->byte == (unsigned char)*target ? shadow->node : 0,
                shadow ? shadow->offset : 0);
        } else {
            size_t part = size - i < left_in_page(source) ? size - i : left_in_page(source);
            dbt_forget(target, part);
            done += part - 1;
        }
    }
}

void dbt_mark(const char *text, size_t length, Node node)
{
    for (size_t i = 0; i < length; i++)
        set(text + i, node, i);
}

/* A number if the bytes are all of one; else a bundle, as when a small structure is passed in a register. */
static Node gather(const Shadow *shadows, uint32_t size)
{
    const TraceRecord *first = dbt_at(shadows->node);
    if (size == 1 && first->width == TRACE_TEXT && first->op == TRACE_CHOICE && first->b && first->c)
        return dbt_either(first->a, 8, dbt_bytes(first->b)[shadows->offset],
                          dbt_bytes(first->c)[shadows->offset]);
    if (size == 1 && first->width == TRACE_TEXT)
        return dbt_add((TraceRecord){TRACE_CHARACTER, 8, .a = shadows->node, .x = shadows->offset,
                                     .value = (int8_t)shadows->byte});
    bool is_whole = first->width == size * 8 || first->width == TRACE_REAL, any = false;
    for (uint32_t i = 0; i < size; i++) {
        is_whole &= shadows[i].node == shadows->node && shadows[i].offset == i;
        any |= shadows[i].node != 0;
    }
    return is_whole ? shadows->node
           : any    ? dbt_add_bytes((TraceRecord){.op = TRACE_BUNDLE, .width = TRACE_BYTES}, shadows,
                                    size * sizeof *shadows)
                    : 0;
}

Node dbassay_trace_load(const void *address, uint32_t size)
{
    Shadow shadows[WIDEST];
    if (!size || size > WIDEST || (!find(address, false) && size <= left_in_page(address)))
        return 0;
    for (uint32_t i = 0; i < size; i++)
        shadows[i] = get((const char *)address + i);
    return gather(shadows, size);
}

static const Shadow *bundled(Node node, uint32_t size)
{
    const TraceRecord *record = dbt_at(node);
    return record->op == TRACE_BUNDLE && record->length >= size * sizeof(Shadow)
               ? (const Shadow *)(record + 1)
               : NULL;
}

Node dbassay_trace_part(Node whole, uint32_t offset, uint32_t size)
{
    const Shadow *shadows = bundled(whole, offset + size);
    return shadows && size ? gather(shadows + offset, size) : 0;
}

void dbassay_trace_store(const void *address, uint32_t size, Node node)
{
    const Shadow *shadows = bundled(node, size);
    const TraceRecord *record = dbt_at(node);
    if (record->op == TRACE_CHARACTER && size == 1)
        set(address, record->a, record->x);
    else if (!node || (record->op == TRACE_BUNDLE && !shadows))
        dbt_forget(address, size);
    else
        for (uint32_t i = 0; i < size; i++)
            set((const char *)address + i, shadows ? shadows[i].node : node, shadows ? shadows[i].offset : i);
}

static Shadow text_shadow(const char *address)
{
    Shadow shadow = get(address);
    return dbt_at(shadow.node)->width == TRACE_TEXT ? shadow : (Shadow){0};
}

/* The first stretch that comes from one text, or from none. */
static Node first_piece(const char *text, size_t length, size_t *taken)
{
    Shadow first = text_shadow(text);
    size_t count = length > 0;
    for (; count < length; count++) {
        Shadow next = text_shadow(text + count);
        if (next.node != first.node || (first.node && next.offset != first.offset + count))
            break;
    }
    *taken = count;
    if (!first.node)
        return dbt_add_bytes((TraceRecord){.op = TRACE_CONSTANT, .width = TRACE_TEXT}, text, count);
    bool reaches_end = first.offset + count == dbt_at(first.node)->length;
    if (reaches_end && first.offset == 0)
        return first.node;
    return dbt_add_bytes((TraceRecord){TRACE_SLICE, TRACE_TEXT, .a = first.node, .x = first.offset,
                                       .y = reaches_end ? TRACE_TO_END : (uint32_t)count},
                         text, count);
}

Node dbt_any_text(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit), taken;
    Node node = first_piece(text, length, &taken);
    /* A join holds no bytes of its own. */
    for (size_t at = taken; at < length; at += taken)
        node = dbt_add((TraceRecord){TRACE_JOIN, TRACE_TEXT, .a = node,
                                     .b = first_piece(text + at, length - at, &taken)});
    return node;
}

Node dbt_text(const char *text, size_t limit)
{
    for (size_t i = 0; i < limit && (text[i] || i == 0); i++)
        if (text_shadow(text + i).node)
            return dbt_any_text(text, limit);
    return 0;
}
