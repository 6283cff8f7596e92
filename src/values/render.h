/* A compiled template, which template.c makes and render.c draws from. */
#pragma once

#include "values/drawer.h"
#include "values/words.h"

typedef enum {
    PIECE_WORD,
    PIECE_ROW_WORD,
    PIECE_NUMBER,
    PIECE_HEX,
    PIECE_CHARS,
    PIECE_SERIAL,
    PIECE_ROUND
} PieceKind;

typedef struct {
    PieceKind kind;
    bool refill;    /* the pieces before it have used up their random bits */
    char separator; /* ROUND; 0 for none */
    uint8_t tail_length;
    char tail[8];   /* the literal text after it */
    uint64_t count; /* of words, numbers or letters to choose from */
    uint64_t key;   /* ROW_WORD: an odd multiplier of the row's bits. NUMBER: the lowest. HEX: from 9 to a */
    int64_t width;  /* in characters; for a NUMBER, 0 unless it has leading zeros */
    const char *letters; /* CHARS; NULL for any byte */
    WordList list;
} Piece;

/* Serial numbers start here. */
enum { FIRST_SERIAL = 8 };

typedef struct {
    Drawer drawer;
    const Piece *pieces, *end;
    size_t longest;
    uint8_t value_kind;
    bool plain;
    bool serial;
    uint64_t seed;
    uint64_t combinations;        /* of the pieces before the first refill */
    uint64_t step_high, step_low; /* 2^128 / combinations, rounded up */
    bool in_order;                /* nth goes through a lone list from its start */
} Template;

/* Sets the drawer's functions. */
void render_choose(Template *template, bool distinct);
