#include "values/template.h"

#include "base/random.h"
#include "sql/format.h"
#include "values/parts.h"
#include "values/render.h"

enum { MOST_SLOTS = 40, MOST_MARK_DIGITS = 18 };
#define MOST_COMBINATIONS (UINT64_C(1) << 62)

/* A piece while its length is being settled. */
typedef struct {
    Piece piece;
    int64_t shortest, longest; /* without the tail */
    bool flexible;
} Slot;

typedef struct {
    const TemplateSpec *spec;
    Arena *arena;
    Slot slots[MOST_SLOTS];
    size_t count;
    Slot *mark; /* the serial number or the round, if there is one */
    bool plain;
} Compiler;

static const struct {
    char name;
    const char *lower, *upper;
} alphabets[] = {
    {'x', "0123456789abcdef", "0123456789ABCDEF"},
    {'9', "0123456789", "0123456789"},
    {'2', "01", "01"},
    {'a', "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
    {'z', "abcdefghijklmnopqrstuvwxyz0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"},
    {'p', "abcdefghijklmnopqrstuvwxyz0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
     "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"},
};

static WordStyle style_within(const Compiler *compiler, WordStyle style)
{
    SqlLetterCase letter_case = compiler->spec->domain->letter_case;
    if (letter_case == SQL_CASE_ANY)
        return style;
    return letter_case == SQL_CASE_LOWER ? WORD_LOWER : WORD_UPPER;
}

static Slot *add_slot(Compiler *compiler, PieceKind kind, int64_t shortest, int64_t longest)
{
    g_assert(compiler->count < MOST_SLOTS);
    Slot *slot = &compiler->slots[compiler->count++];
    *slot = (Slot){.piece.kind = kind, .shortest = shortest, .longest = longest};
    return slot;
}

static void add_words(Compiler *compiler, WordList list)
{
    if (list.topic == TOPIC_PLACE && compiler->spec->domestic)
        list.count = DOMESTIC_PLACES;
    add_slot(compiler, PIECE_WORD, list.shortest, list.longest)->piece.list = list;
    compiler->plain &= list.plain;
}

static void add_literal(Compiler *compiler, const char *text, size_t length)
{
    while (length) {
        Piece *last = compiler->count ? &compiler->slots[compiler->count - 1].piece : NULL;
        size_t taken = MIN(length, sizeof(Word) - 2);
        Word word = word_of(text, taken, style_within(compiler, WORD_AS_WRITTEN));
        compiler->plain &= text_is_plain(text, taken);
        if (last && last->tail_length + taken <= sizeof last->tail) {
            memcpy(last->tail + last->tail_length, word.text, taken);
            last->tail_length += word.length;
        } else {
            const Word *kept = arena_copy(compiler->arena, &word, sizeof word);
            add_words(compiler, (WordList){kept, 1, word.length, word.length, true, TOPIC_NONE});
        }
        text += taken;
        length -= taken;
    }
}

static void add_chars(Compiler *compiler, const char *text)
{
    int64_t width = g_ascii_strtoll(text + 2, NULL, 10);
    Slot *slot = add_slot(compiler, text[0] == 'x' ? PIECE_HEX : PIECE_CHARS, width, width);
    bool upper = style_within(compiler, g_ascii_isupper(text[0]) ? WORD_UPPER : WORD_LOWER) == WORD_UPPER;
    slot->flexible = text[1] == '~';
    slot->piece.key = (upper ? 'A' : 'a') - '9' - 1;
    slot->piece.count = 256;
    for (size_t i = 0; i < G_N_ELEMENTS(alphabets); i++)
        if (alphabets[i].name == g_ascii_tolower(text[0])) {
            slot->piece.letters = upper ? alphabets[i].upper : alphabets[i].lower;
            slot->piece.count = strlen(slot->piece.letters);
        }
    compiler->plain &= slot->piece.letters && text_is_plain(slot->piece.letters, slot->piece.count);
}

static int count_digits(uint64_t number)
{
    char text[SQL_SCALAR_ROOM];
    return (int)(sql_write_unsigned(text, number) - text);
}

static void add_number(Compiler *compiler, const char *text)
{
    char *dash;
    uint64_t low = g_ascii_strtoull(text, &dash, 10), high = g_ascii_strtoull(dash + 1, NULL, 10);
    Slot *slot = add_slot(compiler, PIECE_NUMBER, dash - text, count_digits(high));
    slot->piece.key = low;
    slot->piece.count = high - low + 1;
    slot->piece.width = slot->shortest > count_digits(low) ? slot->shortest : 0;
}

static void add_named(Compiler *compiler, const char *text, size_t length)
{
    WordStyle style = *text == '^' ? WORD_CAPITAL : *text == '_' ? WORD_LOWER : WORD_AS_WRITTEN;
    size_t skip = style != WORD_AS_WRITTEN;
    const WordList *list = words_named(text + skip, length - skip, style_within(compiler, style));
    g_assert(list);
    add_words(compiler, *list);
}

static void add_choice(Compiler *compiler, const char *text, size_t length)
{
    if (memchr(text, '|', length)) {
        add_words(compiler,
                  words_split(text, length, style_within(compiler, WORD_AS_WRITTEN), compiler->arena));
    } else if (*text == '#' || *text == '+') {
        if (!compiler->spec->wanted)
            return;
        compiler->mark = add_slot(compiler, *text == '#' ? PIECE_SERIAL : PIECE_ROUND, 0, 0);
        if (length > 1)
            compiler->mark->piece.separator = text[1];
    } else if (text[1] == '*' || text[1] == '~') {
        add_chars(compiler, text);
    } else if (g_ascii_isdigit(*text)) {
        add_number(compiler, text);
    } else {
        add_named(compiler, text, length);
    }
}

static void parse(Compiler *compiler, const char *text, const char *end)
{
    while (text < end) {
        const char *open = memchr(text, '{', (size_t)(end - text));
        add_literal(compiler, text, (size_t)((open ? open : end) - text));
        if (!open)
            return;
        const char *close = strchr(open, '}');
        add_choice(compiler, open + 1, (size_t)(close - open - 1));
        text = close + 1;
    }
}

static int64_t total_length(const Compiler *compiler, bool longest)
{
    int64_t total = 0;
    for (const Slot *slot = compiler->slots; slot < compiler->slots + compiler->count; slot++)
        total += (longest ? slot->longest : slot->shortest) + slot->piece.tail_length;
    return total;
}

static uint32_t count_words(const WordList *list, int64_t shortest, int64_t longest)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++)
        count += list->words[i].length >= shortest && list->words[i].length <= longest;
    return count;
}

/* Takes a character from the longest list that keeps a third of its words without it. */
static bool shorten_a_list(Compiler *compiler)
{
    Slot *best = NULL;
    for (Slot *slot = compiler->slots; slot < compiler->slots + compiler->count; slot++) {
        const WordList *list = &slot->piece.list;
        if (list->count && (!best || slot->longest > best->longest) &&
            3 * count_words(list, slot->shortest, slot->longest - 1) >= list->count)
            best = slot;
    }
    if (best)
        best->longest--;
    return best;
}

static bool fit_longest(Compiler *compiler)
{
    const SqlDomain *domain = compiler->spec->domain;
    for (Slot *slot = compiler->slots; slot < compiler->slots + compiler->count; slot++) {
        if (!slot->flexible)
            continue;
        int64_t width = slot->longest + MAX(0, domain->min_length - total_length(compiler, false));
        width = MIN(width, domain->max_length - (total_length(compiler, true) - slot->longest));
        slot->shortest = slot->longest = MAX(width, 1);
    }
    while (total_length(compiler, true) > domain->max_length)
        if (!shorten_a_list(compiler))
            return false;
    return true;
}

/* Only a lone list can be cut down to its long words. */
static void fit_shortest(Compiler *compiler)
{
    Slot *slot = compiler->slots;
    int64_t needed = compiler->spec->domain->min_length - total_length(compiler, false);
    if (needed > 0 && compiler->count - (compiler->mark != NULL) == 1 && slot->piece.list.count &&
        3 * count_words(&slot->piece.list, slot->shortest + needed, slot->longest) >= slot->piece.list.count)
        slot->shortest += needed;
}

static uint64_t choices_of(const Piece *piece)
{
    if (piece->kind == PIECE_WORD || piece->kind == PIECE_NUMBER)
        return piece->count;
    uint64_t choices = 1;
    for (int64_t i = 0; i < piece->width; i++)
        choices *= piece->count;
    return choices;
}

/* How many characters of a run one piece takes: few enough to leave bits for others. */
static int64_t run_width(const Piece *piece)
{
    return piece->kind == PIECE_HEX ? 8 : piece->count <= 36 ? 4 : 3;
}

static Piece *append_slot(const Compiler *compiler, const Slot *slot, Piece *next)
{
    const TemplateSpec *spec = compiler->spec;
    Piece piece = slot->piece;
    if (piece.kind == PIECE_WORD) {
        bool numbered = spec->wanted && !(compiler->mark && compiler->mark->piece.kind == PIECE_SERIAL);
        piece.list =
            words_narrow(&piece.list, (int)slot->shortest, (int)slot->longest, numbered, compiler->arena);
        piece.count = piece.list.count;
        if (piece.list.topic != TOPIC_NONE && !numbered) {
            piece.kind = PIECE_ROW_WORD;
            piece.key = random_at(piece.list.topic, spec->sibling) | 1;
        }
    } else if (piece.kind == PIECE_HEX || piece.kind == PIECE_CHARS) {
        for (piece.width = slot->longest; piece.width > run_width(&piece); piece.width -= run_width(&piece)) {
            *next = piece;
            next->width = run_width(&piece);
            next++->tail_length = 0;
        }
    }
    *next = piece;
    return next + 1;
}

static void lay_out(const Compiler *compiler, Template *template)
{
    size_t room = compiler->count;
    for (const Slot *slot = compiler->slots; slot < compiler->slots + compiler->count; slot++)
        if (slot->piece.kind == PIECE_HEX || slot->piece.kind == PIECE_CHARS)
            room += (size_t)(slot->longest / run_width(&slot->piece));
    Piece *pieces = arena_new(compiler->arena, Piece, room), *end = pieces;
    for (size_t i = 0; i < compiler->count; i++)
        end = append_slot(compiler, &compiler->slots[i], end);

    Uint128 used = 1;
    bool refilled = false;
    template->combinations = 1;
    for (Piece *piece = pieces; piece < end; piece++) {
        used *= choices_of(piece);
        if (used > MOST_COMBINATIONS) {
            used = choices_of(piece);
            refilled = piece->refill = true;
        }
        if (!refilled)
            template->combinations = (uint64_t)used;
    }
    template->pieces = pieces;
    template->end = end;
    template->in_order =
        end > pieces && pieces->kind == PIECE_WORD && pieces->count == template->combinations;
}

static uint64_t capacity_with(const Template *template, int64_t mark_digits)
{
    if (!mark_digits)
        return template->combinations;
    uint64_t marks = sql_powers_of_ten[MIN(mark_digits, MOST_MARK_DIGITS)];
    if (template->serial)
        return (UINT64_C(1) << (63 - __builtin_clzll(marks))) - FIRST_SERIAL;
    return (uint64_t)MIN((Uint128) template->combinations * (marks - 1), INT64_MAX);
}

/* Makes room for a mark long enough for the values wanted, and then lets it use any room that is left. */
static bool fit_mark(Compiler *compiler, Template *template)
{
    Slot *mark = compiler->mark;
    int64_t separator = mark->piece.separator != 0;
    for (int64_t digits = template->serial ? 2 : 0;; digits++) {
        if (template->serial && digits < MOST_MARK_DIGITS &&
            capacity_with(template, digits) < compiler->spec->wanted)
            continue;
        mark->longest = digits ? digits + separator : 0;
        if (!fit_longest(compiler))
            return template->pieces;
        lay_out(compiler, template);
        int64_t others = total_length(compiler, true) - mark->longest;
        int64_t room = MIN(compiler->spec->domain->max_length - others - separator, MOST_MARK_DIGITS);
        template->longest = (size_t)(others + separator + MOST_MARK_DIGITS);
        template->drawer.capacity = capacity_with(template, MAX(room, 0));
        if (template->drawer.capacity >= compiler->spec->wanted || digits == MOST_MARK_DIGITS)
            return true;
    }
}

static Drawer *compile(const char *text, size_t length, const TemplateSpec *spec, Arena *arena)
{
    Compiler compiler = {.spec = spec, .arena = arena, .plain = spec->domain->kind == SQL_TEXT};
    parse(&compiler, text, text + length);
    fit_shortest(&compiler);
    Template template = {.value_kind = (uint8_t)spec->domain->kind,
                         .plain = compiler.plain,
                         .serial = compiler.mark && compiler.mark->piece.kind == PIECE_SERIAL,
                         .seed = spec->seed};
    if (compiler.mark) {
        if (!fit_mark(&compiler, &template))
            return NULL;
    } else {
        if (!fit_longest(&compiler))
            return NULL;
        lay_out(&compiler, &template);
        template.longest = (size_t)total_length(&compiler, true);
        template.drawer.capacity = template.combinations;
        for (const Piece *piece = template.pieces; piece < template.end; piece++)
            if (piece->kind == PIECE_ROW_WORD)
                template.drawer.capacity =
                    (uint64_t)MIN((Uint128) template.drawer.capacity * piece->count, INT64_MAX);
    }
    template.drawer.exact = total_length(&compiler, false) >= spec->domain->min_length;
    render_choose(&template, spec->wanted);
    return arena_copy(arena, &template, sizeof template);
}

Drawer *template_drawer_next(const char **templates, const TemplateSpec *spec, Arena *arena)
{
    const char *text = *templates, *end = strchrnul(text, '\n');
    *templates = *end ? end + 1 : NULL;
    return compile(text, (size_t)(end - text), spec, arena);
}
