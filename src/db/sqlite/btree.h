/* The pages, cells and records of a b-tree, by SQLite's documented file format. A buffer that these functions
 * read must have SLACK bytes to spare at its end. */
#pragma once

#include "db/pages.h"

enum { INTERIOR_INDEX = 2, INTERIOR_TABLE = 5, LEAF_INDEX = 10, LEAF_TABLE = 13 };
enum { MAX_DEPTH = 24, RESERVED_OFFSET = 20, SLACK = 32 };
enum { LOG_HEADER_SIZE = 32, FRAME_HEADER_SIZE = 24 }; /* of the write-ahead log */

typedef struct {
    uint32_t child, overflow; /* or 0 */
    int64_t rowid;
    const uint8_t *payload; /* the part on this page, or NULL */
    size_t size;
    uint64_t whole_size;
} Cell;

static inline uint64_t read_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

static inline size_t big_endian_16(const uint8_t *at)
{
    return (size_t)at[0] << 8 | at[1];
}

static inline bool is_interior(const uint8_t *page)
{
    return page[0] == INTERIOR_INDEX || page[0] == INTERIOR_TABLE;
}

static inline size_t header_size(const uint8_t *page)
{
    return is_interior(page) ? 12 : 8;
}

static inline size_t count_cells(const uint8_t *page)
{
    return big_endian_16(page + 3);
}

static inline bool is_tree_page(const uint8_t *page, size_t size)
{
    return (is_interior(page) || page[0] == LEAF_INDEX || page[0] == LEAF_TABLE) &&
           header_size(page) + 2 * count_cells(page) <= size;
}

static inline bool read_cell(const uint8_t *page, size_t usable, size_t index, Cell *cell)
{
    size_t offset = big_endian_16(page + header_size(page) + 2 * index);
    const uint8_t *at = page + MIN(offset, usable);
    if (page[0] < LEAF_INDEX) {
        cell->child = big_endian_32(at);
        at += 4;
    }
    if (page[0] == INTERIOR_TABLE)
        return true;
    uint64_t size = read_varint(&at);
    if (page[0] == LEAF_TABLE)
        cell->rowid = (int64_t)read_varint(&at);
    size_t most = page[0] == LEAF_TABLE ? usable - 35 : (usable - 12) * 64 / 255 - 23;
    size_t least = (usable - 12) * 32 / 255 - 23;
    size_t local = size <= most ? size : least + (size - least) % (usable - 4);
    cell->payload = at;
    cell->whole_size = size;
    cell->size = local <= most ? local : least;
    if ((size_t)(at - page) + cell->size > usable)
        return false;
    cell->overflow = size > most ? big_endian_32(at + cell->size) : 0;
    return true;
}

/* Reads the record's field of that serial type, and moves past it. Text is in the database's encoding. */
static inline bool read_field(uint64_t type, const uint8_t **at, const uint8_t *end, SqlValue *value)
{
    static const uint8_t sizes[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0};
    uint64_t size = type < sizeof sizes ? sizes[type] : (type - sizeof sizes) / 2;
    if (size > (uint64_t)(end - *at))
        return false;
    if (type < sizeof sizes) {
        uint64_t bits = size && **at >= 0x80 ? UINT64_MAX : type == 9;
        for (size_t i = 0; i < size; i++)
            bits = bits << 8 | (*at)[i];
        *value = sql_counted(type == 7               ? SQL_REAL
                             : type == 0 || type > 9 ? SQL_NULL
                                                     : SQL_INT,
                             (int64_t)bits);
    } else {
        *value = sql_bytes(type % 2 ? SQL_TEXT : SQL_BLOB, (const char *)*at, size);
    }
    *at += size;
    return true;
}
