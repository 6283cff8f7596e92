#include "values/render.h"

#include "base/random.h"
#include "sql/format.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

static inline const Word *row_word(const Piece *piece, const Draw *draw)
{
    return &piece->list.words[random_below(draw->row_bits * piece->key, piece->count)];
}

static inline char *put_word(char *out, const Word *word)
{
    memcpy(out, word, sizeof *word);
    return out + word->length;
}

static inline char *put_tail(char *out, const Piece *piece)
{
    memcpy(out, piece->tail, sizeof piece->tail);
    return out + piece->tail_length;
}

static inline char *put_hex(char *out, const Piece *piece, uint64_t *bits)
{
    uint64_t digits = *bits >> (64 - 4 * piece->width);
    *bits <<= 4 * piece->width;
    digits = (digits | digits << 16) & 0x0000ffff0000ffffU;
    digits = (digits | digits << 8) & 0x00ff00ff00ff00ffU;
    digits = (digits | digits << 4) & 0x0f * EACH_BYTE;
    uint64_t letters = (digits + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    uint64_t text = GUINT64_TO_LE(digits + '0' * EACH_BYTE + letters * piece->key);
    memcpy(out, &text, sizeof text);
    return out + piece->width;
}

static inline char *put_chars(char *out, const Piece *piece, uint64_t *bits)
{
    for (int64_t i = 0; i < piece->width; i++) {
        uint64_t pick = random_take(bits, piece->count);
        *out++ = (char)(piece->letters ? piece->letters[pick] : (char)pick);
    }
    return out;
}

static inline char *put_number(char *out, const Piece *piece, uint64_t *bits)
{
    uint64_t number = piece->key + random_take(bits, piece->count);
    return piece->width ? sql_write_padded(out, number, (int)piece->width) : sql_write_unsigned(out, number);
}

static inline void finish(const Template *template, char *start, char *end, const Draw *draw, SqlValue *out)
{
    arena_commit(draw->scratch, end);
    *out = (SqlValue){.kind = template->value_kind,
                      .plain = template->plain,
                      .length = (uint32_t)(end - start),
                      .bytes = start};
}

/* The pieces take their choices from the top of `bits`. `mark` is the serial number or the round, or 0. */
static void render(const Template *template, uint64_t bits, uint64_t mark, const Draw *draw, SqlValue *out)
{
    char *start = arena_reserve(draw->scratch, template->longest + SQL_SCALAR_ROOM), *at = start;
    uint64_t state = draw->bits;
    for (const Piece *piece = template->pieces, *end = template->end; piece < end; piece++) {
        if (piece->refill)
            bits = random_next(&state);
        if (piece->kind == PIECE_WORD)
            at = put_word(at, &piece->list.words[random_take(&bits, piece->count)]);
        else if (piece->kind == PIECE_ROW_WORD)
            at = put_word(at, row_word(piece, draw));
        else if (piece->kind == PIECE_HEX)
            at = put_hex(at, piece, &bits);
        else if (piece->kind == PIECE_NUMBER)
            at = put_number(at, piece, &bits);
        else if (piece->kind == PIECE_CHARS)
            at = put_chars(at, piece, &bits);
        else if (mark) {
            *at = piece->separator;
            at = sql_write_unsigned(at + (piece->separator != 0), mark);
        }
        at = put_tail(at, piece);
    }
    finish(template, start, at, draw, out);
}

static void draw_any(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    render((const Template *)drawer, draw->bits, 0, draw, out);
}

static inline const Word *pick_word(const Piece *piece, const Draw *draw, uint64_t *bits)
{
    return piece->kind == PIECE_ROW_WORD ? row_word(piece, draw)
                                         : &piece->list.words[random_take(bits, piece->count)];
}

static void draw_lone_word(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Template *template = (const Template *)drawer;
    uint64_t bits = draw->bits;
    const Word *word = pick_word(template->pieces, draw, &bits);
    *out = (SqlValue){
        .kind = template->value_kind, .plain = template->plain, .length = word->length, .bytes = word->text};
}

static void draw_words(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Template *template = (const Template *)drawer;
    char *start = arena_reserve(draw->scratch, template->longest + sizeof(Word)), *at = start;
    uint64_t bits = draw->bits;
    for (const Piece *piece = template->pieces, *end = template->end; piece < end; piece++)
        at = put_tail(put_word(at, pick_word(piece, draw, &bits)), piece);
    finish(template, start, at, draw, out);
}

/* Shuffles the numbers of each binary length among themselves, so that few rows get short ones. */
static void nth_serial(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Template *template = (const Template *)drawer;
    uint64_t number = index + FIRST_SERIAL;
    uint64_t mask = UINT64_MAX >> 1 >> __builtin_clzll(number);
    number = (number & ~mask) | ((number * 0x9e3779b97f4a7c15U + template->seed) & mask);
    render(template, draw->bits, number, draw, out);
}

/* As a fraction of all combinations, an index hands each piece its digit by multiplication alone. */
static void nth_combination(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Template *template = (const Template *)drawer;
    uint64_t round = 0;
    if (index >= template->combinations) {
        round = index / template->combinations + 1;
        index %= template->combinations;
    }
    if (!template->in_order)
        index = random_permute(template->seed, index, template->combinations);
    uint64_t fraction = index * template->step_high + random_below(index, template->step_low) + 1;
    render(template, fraction, round, draw, out);
}

void render_choose(Template *template, bool distinct)
{
    bool only_words = true;
    for (const Piece *piece = template->pieces; piece < template->end; piece++)
        only_words &= piece->kind <= PIECE_ROW_WORD && !piece->refill;
    template->drawer.draw = only_words ? draw_words : draw_any;
    if (only_words && template->end - template->pieces == 1 && !template->pieces->tail_length)
        template->drawer.draw = draw_lone_word;
    if (distinct)
        template->drawer.nth = template->serial ? nth_serial : nth_combination;
    Uint128 step = ~(Uint128)0 / template->combinations + 1;
    template->step_high = (uint64_t)(step >> 64);
    template->step_low = (uint64_t)step;
}
