/* Values of a wrong type, and values just past one facet. */
#include "xml/mutator.h"

#include <string.h>

enum { MOST_DIGITS = 60, MOST_OFFERS = 4, DRAWS = 4 };

const char *mutator_resize(const char *text, int64_t length, Arena *arena)
{
    g_autoptr(GString) resized = g_string_new(NULL);
    gunichar filler = 'x';
    for (int64_t i = 0; i < length; i++) {
        gunichar letter = *text ? g_utf8_get_char(text) : filler;
        text = *text ? g_utf8_next_char(text) : text;
        filler = g_unichar_isalnum(letter) ? letter : filler;
        /* A space at the end may not count. */
        g_string_append_unichar(resized, i + 1 == length && g_unichar_isspace(letter) ? filler : letter);
    }
    return arena_strdup(arena, resized->str);
}

void mutator_add_near(const char *text, GPtrArray *texts, Arena *arena)
{
    static const char *const rings[] = {G_CSET_DIGITS "0", G_CSET_a_2_z "a", G_CSET_A_2_Z "A"};
    char *next = arena_strdup(arena, text), *last = next + strlen(next);
    while (last > next && !g_ascii_isalnum(*--last))
        continue;
    for (size_t i = 0; *last && i < G_N_ELEMENTS(rings); i++) {
        for (int step = 0; step < 9 && strchr(rings[i], *last); step++) {
            *last = strchr(rings[i], *last)[1];
            g_ptr_array_add(texts, arena_strdup(arena, next));
        }
    }
    for (const char *first = "a9A!"; *first; first++)
        g_ptr_array_add(texts, arena_printf(arena, "%c%s", *first, *text ? g_utf8_next_char(text) : ""));
    for (const char *end = "x0!"; *end; end++)
        g_ptr_array_add(texts, arena_printf(arena, "%s%c", text, *end));
    g_ptr_array_add(texts, arena_printf(arena, "0%s", text));
}

static void add_digits(const XmlSimple *type, XmlFacet facet, const char *text, GPtrArray *texts,
                       Arena *arena)
{
    int digits = (int)MIN(xml_simple_count(type, facet, 0), MOST_DIGITS) + 1;
    const char *ones = mutator_resize("1", digits, arena), *small = mutator_resize("0", digits - 1, arena);
    const char *wholes[] = {text, type->facets[FACET_MIN_INCLUSIVE], "0", "1"};
    for (size_t i = 0; facet == FACET_FRACTION_DIGITS && i < G_N_ELEMENTS(wholes); i++)
        if (wholes[i])
            g_ptr_array_add(texts,
                            arena_printf(arena, "%.*s.%s1", (int)strcspn(wholes[i], "."), wholes[i], small));
    for (int whole = digits; facet == FACET_TOTAL_DIGITS && whole > 0; whole--)
        g_ptr_array_add(
            texts, arena_printf(arena, "%.*s%s%s", whole, ones, whole < digits ? "." : "", ones + whole));
}

/* A union is broken by what breaks all its members, and a list by one bad item. */
static void add_wrong(const XmlSimple *type, GPtrArray *texts, Arena *arena)
{
    if (type->item)
        add_wrong(type->item, texts, arena);
    const char *wrong = type->builtin->wrong ? type->builtin->wrong : "not one of these!";
    g_ptr_array_add(texts, arena_strndup(arena, wrong, strcspn(wrong, "|")));
}

/* A place's type, or the type of an item or a member within that. */
typedef struct {
    const XmlSimple *type;
    const char *name; /* such as "item's member 2's " */
    const char *text; /* a valid value of it */
    const char *rest; /* the items that follow it in the place's value */
} Part;

static GPtrArray *candidates(XmlMutator *mutator, const XmlPlace *place, const Part *part, XmlFacet facet,
                             int direction)
{
    Arena *arena = mutator->arena;
    const XmlSimple *type = part->type;
    const char *text = part->text, *bound = type->facets[facet];
    GPtrArray *texts = arena_list(arena);
    int64_t length = xml_simple_count(type, facet, 0) + direction;
    if (facet == FACET_TYPE) {
        add_wrong(type, texts, arena);
    } else if (facet == FACET_ENUMERATION || facet == FACET_PATTERN) {
        mutator_add_near(text, texts, arena);
        g_ptr_array_add(texts, arena_printf(arena, "%sZ", text));
        g_ptr_array_add(texts, (void *)mutator_resize(text, g_utf8_strlen(text, -1) - 1, arena));
        g_ptr_array_add(texts, (void *)"");
        if (xml_simple_is(type, "boolean"))
            g_ptr_array_add(texts, (void *)(g_ascii_isdigit(*text) ? "true" : "1"));
    } else if (facet <= FACET_MAX_LENGTH && length >= 0 && length <= LONGEST_MUTANT) {
        bool counts_characters = !type->item && type->builtin->kind != SQL_TYPE_BINARY;
        if (counts_characters)
            g_ptr_array_add(texts, (void *)mutator_resize(text, length, arena));
        for (int i = 0;
             i < DRAWS && (!counts_characters || xml_simple_faults(type, texts->pdata[0]) != 1U << facet);
             i++)
            g_ptr_array_add(texts, (void *)xml_value_of_length(mutator->values, type, place->element->name,
                                                               length, &mutator->draw));
    } else if (facet == FACET_MIN_INCLUSIVE || facet == FACET_MAX_INCLUSIVE) {
        g_ptr_array_add(texts, (void *)xml_value_beside(type, bound, direction, arena));
        xml_add_steps(bound, texts, arena);
    } else if (facet == FACET_MIN_EXCLUSIVE || facet == FACET_MAX_EXCLUSIVE) {
        g_ptr_array_add(texts, (void *)bound);
    } else if (facet >= FACET_TOTAL_DIGITS) {
        add_digits(type, facet, text, texts, arena);
    }
    return texts;
}

static void offer(XmlMutator *mutator, Aim *aim, const XmlPlace *place, const GPtrArray *texts,
                  unsigned faults)
{
    for (int lenient = 0; lenient < 2; lenient++) {
        int offers = 0;
        aim->lenient = lenient;
        FOR_EACH(const char, text, texts)
            if (text && xml_simple_faults(place->type->simple, text) == faults && offers++ < MOST_OFFERS &&
                mutator_offer_value(mutator, aim, place->node, text))
                return;
    }
}

/* The place's value with the part replaced by each of the texts that break only that facet of it. */
static GPtrArray *in_place_of(const Part *part, const GPtrArray *texts, XmlFacet facet, Arena *arena)
{
    GPtrArray *values = arena_list(arena);
    FOR_EACH(const char, text, texts)
        if (text && xml_simple_faults(part->type, text) == 1U << facet)
            g_ptr_array_add(values, arena_printf(arena, "%s%s", text, part->rest));
    return values;
}

static void break_facet(XmlMutator *mutator, const XmlPlace *place, const Part *part, XmlFacet facet,
                        int direction)
{
    const XmlSimple *type = part->type;
    const char *limit = facet != FACET_TYPE ? type->facets[facet]
                        : type->item        ? "list"
                        : type->members     ? "union"
                                            : type->builtin->name;
    g_autofree char *name = g_strconcat(part->name, xml_facet_names[facet], limit ? " " : NULL, limit, NULL);
    Aim aim = {0};
    if (!mutator_aim(mutator, &aim, place->node, name, direction < 0 ? "under" : "over"))
        return;
    const GPtrArray *texts = candidates(mutator, place, part, facet, direction);
    offer(mutator, &aim, place, in_place_of(part, texts, facet, mutator->arena),
          1U << (type == place->type->simple ? facet : FACET_TYPE));
}

static void break_facets(XmlMutator *mutator, const XmlPlace *place, const Part *part)
{
    Arena *arena = mutator->arena;
    const XmlSimple *type = part->type;
    for (XmlFacet facet = FACET_ENUMERATION; facet < FACET_WHITE_SPACE; facet++) {
        bool is_least = facet == FACET_MIN_LENGTH || facet == FACET_MIN_INCLUSIVE;
        if (facet == FACET_ENUMERATION ? !type->enumeration : !type->facets[facet])
            continue;
        if (is_least || facet == FACET_LENGTH)
            break_facet(mutator, place, part, facet, -1);
        if (!is_least)
            break_facet(mutator, place, part, facet, 1);
    }
    if (type->item) {
        const char *list = g_strstrip(arena_strdup(arena, part->text)),
                   *end = list + strcspn(list, " \t\r\n");
        break_facets(mutator, place,
                     &(Part){type->item, arena_printf(arena, "%sitem's ", part->name),
                             arena_strndup(arena, list, (size_t)(end - list)), end});
    }
    for (guint i = 0; type->members && i < type->members->len; i++) {
        Part member = {type->members->pdata[i], arena_printf(arena, "%smember %u's ", part->name, i + 1),
                       part->text, part->rest};
        if (xml_simple_faults(member.type, member.text))
            member.text = xml_value(mutator->values, member.type, place->element->name, &mutator->draw);
        if (member.text)
            break_facets(mutator, place, &member);
    }
}

/* Texts that look more like the type than the first wrong one does, such as a number out of its range. */
static void break_range(XmlMutator *mutator, const XmlPlace *place)
{
    const XmlSimple *type = place->type->simple;
    g_auto(GStrv) wrong = g_strsplit(type->builtin->wrong, "|", -1);
    g_autofree char *name = g_strconcat("type ", type->builtin->name, NULL);
    for (XmlFacet facet = FACET_LENGTH; facet < FACET_FRACTION_DIGITS; facet++)
        if (type->facets[facet] || type->enumeration || type->patterns)
            return;
    for (char **text = wrong + 1; *text; text++) {
        Aim aim = {0};
        g_autoptr(GPtrArray) texts = g_ptr_array_new();
        g_ptr_array_add(texts, *text);
        if (mutator_aim(mutator, &aim, place->node, name, *text))
            offer(mutator, &aim, place, texts, 1U << FACET_TYPE);
    }
}

static void break_fixed(XmlMutator *mutator, const XmlPlace *place)
{
    Aim aim = {0};
    if (!mutator_aim(mutator, &aim, place->node, "fixed", ""))
        return;
    GPtrArray *texts = arena_list(mutator->arena);
    mutator_add_near(place->element->fixed, texts, mutator->arena);
    for (int i = 0; i < DRAWS; i++)
        g_ptr_array_add(texts, (void *)xml_value(mutator->values, place->type->simple, place->element->name,
                                                 &mutator->draw));
    offer(mutator, &aim, place, texts, 0);
}

void mutate_value(XmlMutator *mutator, const XmlPlace *place)
{
    const XmlSimple *type = place->type->simple;
    if (!type ||
        (!place->element->is_attribute && xmlHasNsProp(place->node, BAD_CAST "nil", BAD_CAST XSI_NAMESPACE)))
        return;
    if (place->element->fixed) {
        break_fixed(mutator, place);
        return;
    }
    Part whole = {type, "", xml_text(place->node, mutator->arena), ""};
    if (type->item || type->members || (type->builtin->wrong && !type->enumeration))
        break_facet(mutator, place, &whole, FACET_TYPE, 1);
    if (type->builtin->wrong)
        break_range(mutator, place);
    break_facets(mutator, place, &whole);
}
