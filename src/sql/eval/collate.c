/* What can be said of the order of two texts without the engine's collation tables. */
#include "sql/eval/text.h"

static uint32_t common_prefix_ignoring_case(const SqlValue *a, const SqlValue *b)
{
    uint32_t length = 0;
    while (length < MIN(a->length, b->length) &&
           g_ascii_tolower(a->bytes[length]) == g_ascii_tolower(b->bytes[length]))
        length++;
    return length;
}

/* The folded byte, or -1 past the end. */
static int folded_at(const SqlValue *text, uint32_t position)
{
    return position < text->length ? (uint8_t)g_ascii_tolower(text->bytes[position]) : -1;
}

static bool has_graphic_from(const SqlValue *text, uint32_t position)
{
    while (position < text->length && !g_ascii_isgraph(text->bytes[position]))
        position++;
    return position < text->length;
}

/* Any letter outside ASCII may equal an ASCII one, and control characters may be ignored. */
static unsigned order_loosely(Collation collation, const SqlValue *a, const SqlValue *b)
{
    uint32_t at = common_prefix_ignoring_case(a, b);
    int x = folded_at(a, at), y = folded_at(b, at);
    if (x < 0 && y < 0)
        return collation != BY_UNSURE || sql_value_compare(a, b) == 0 ? ORDER_EQUAL : ORDER_ANY;
    if (x < 0 || y < 0) {
        if (collation != BY_CITEXT && !has_graphic_from(x < 0 ? b : a, at))
            return ORDER_ANY;
        return (collation == BY_FOLDING || at == 0) && MAX(x, y) > ' ' ? order_of(x, y) : ORDER_UNEQUAL;
    }
    if (collation == BY_FOLDING && g_ascii_isalnum(x) && g_ascii_isalnum(y))
        return order_of(x, y);
    if (g_ascii_isprint(x) && g_ascii_isprint(y))
        return ORDER_UNEQUAL;
    return ORDER_ANY;
}

/* Whether trailing spaces count depends on the collation, so we tell only what holds either way. */
static unsigned order_in_mysql(Collation collation, const SqlValue *a, const SqlValue *b)
{
    SqlValue x = eval_without_padding(*a), y = eval_without_padding(*b);
    unsigned orders =
        collation == BY_BYTES ? order_of(sql_value_compare(&x, &y), 0) : order_loosely(collation, &x, &y);
    if (orders == ORDER_EQUAL)
        return a->length == b->length ? ORDER_EQUAL : ORDER_ANY;
    const SqlValue *longer = x.length > y.length ? &x : &y;
    uint32_t common = MIN(x.length, y.length);
    bool padding_decides = common < longer->length && (uint8_t)longer->bytes[common] <= ' ' &&
                           common_prefix_ignoring_case(&x, &y) == common;
    return padding_decides ? orders | ORDER_UNEQUAL : orders;
}

unsigned eval_order_text(const Node *node, Collation collation, const SqlValue *a, const SqlValue *b)
{
    if (sql_is_mysql_family(node->dialect))
        return order_in_mysql(collation, a, b);
    if (collation == BY_BYTES || (collation == BY_LOCALE && (a->length == 0 || b->length == 0)))
        return order_of(sql_value_compare(a, b), 0);
    if (collation == BY_LOCALE)
        return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0 ? ORDER_EQUAL
                                                                                    : ORDER_UNEQUAL;
    if (collation != BY_NOCASE)
        return order_loosely(collation, a, b);
    uint32_t at = common_prefix_ignoring_case(a, b);
    return memchr(a->bytes, '\0', at) ? ORDER_ANY : order_of(folded_at(a, at), folded_at(b, at));
}
