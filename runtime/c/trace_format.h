/* A trace: what a run computed from its inputs and from rows, and the branches that depended on that. It is a
 * file that the explorer and the program both map, so it survives a crash. */
#pragma once

#include <stdint.h>

#define TRACE_FILE_VARIABLE "DBASSAY_TRACE"
#define TRACE_STDIN_VARIABLE "DBASSAY_TRACE_STDIN"     /* a copy of standard input, if that is an input */
#define TRACE_NAMES_VARIABLE "DBASSAY_TRACE_VARIABLES" /* the variables that are inputs: ",NAME,NAME," */
#define TRACE_FUNCTION_VARIABLE "DBASSAY_FUNCTION"     /* at its first call, its parameters are inputs */
#define TRACE_PARAMETER_PREFIX "DBASSAY_PARAMETER_"    /* and a number from 1: a value to pass instead */

enum {
    TRACE_VERSION = 1,
    TRACE_CAPACITY = 1 << 20,   /* records */
    TRACE_VALUE_ROOM = 3 << 17, /* after so many, only coverage is noted */
    TRACE_ROWS_FOLLOWED = 1000, /* of each result */
    TRACE_TO_END = 0x7fffffff,  /* as a length */
};

/* Other widths are an integer's bits: 1, 8, 16, 32 or 64. */
enum { TRACE_NO_VALUE = 0, TRACE_REAL = 100, TRACE_TEXT, TRACE_BYTES };

typedef enum { TRACE_ARGUMENT, TRACE_LINE, TRACE_VARIABLE, TRACE_PARAMETER, TRACE_SOURCES } TraceSource;

/* a, b and c are earlier records, and x and y are numbers. */
typedef enum {
    TRACE_UNWRITTEN,
    TRACE_CONSTANT,

    /* a op b */
    TRACE_ADD,
    TRACE_SUBTRACT,
    TRACE_MULTIPLY,
    TRACE_DIVIDE,
    TRACE_UNSIGNED_DIVIDE,
    TRACE_REMAINDER,
    TRACE_UNSIGNED_REMAINDER,
    TRACE_AND,
    TRACE_OR,
    TRACE_XOR,
    TRACE_SHIFT_LEFT,
    TRACE_SHIFT_RIGHT,
    TRACE_UNSIGNED_SHIFT_RIGHT,
    TRACE_EQ,
    TRACE_NE,
    TRACE_LT,
    TRACE_GE,
    TRACE_GT,
    TRACE_LE,
    TRACE_BELOW,
    TRACE_NOT_BELOW,
    TRACE_ABOVE,
    TRACE_NOT_ABOVE,

    TRACE_NOT,
    TRACE_CAST, /* a, with its sign, in another width */
    TRACE_UNSIGNED_CAST,
    TRACE_CHOICE,     /* a ? b : c */
    TRACE_ACCUMULATE, /* a = a op b, where x is the op, within the branch c, which a row led to */

    TRACE_INPUT,   /* the text of input y of the TraceSource x */
    TRACE_COUNT,   /* how many the source x has; of variables, whether y is set */
    TRACE_SLICE,   /* y bytes of a, from x */
    TRACE_JOIN,    /* a and then b */
    TRACE_WRITTEN, /* the number a as text */
    TRACE_ESCAPED, /* a, for use between quotes */
    TRACE_UPPER,
    TRACE_LOWER,
    TRACE_NUMBER,    /* that the text a spells, in the base x */
    TRACE_CHARACTER, /* byte x of a */
    TRACE_LENGTH,
    TRACE_ORDER,    /* strncmp(a, b, x) */
    TRACE_CONTAINS, /* strstr(a, b) */

    TRACE_BINDING,  /* a is the value of parameter x, or NULL if it is 0; b is the binding before */
    TRACE_QUERY,    /* one execution of the text a, with the bindings b, in the branch c; x if it failed */
    TRACE_HAS_ROW,  /* the query a has a row x, counting from 0 */
    TRACE_ROWS,     /* that a returned or changed */
    TRACE_ACCEPTED, /* the engine did not refuse a */
    TRACE_CELL,     /* column y of a's row x */
    TRACE_IS_NULL,  /* likewise */

    TRACE_UNIT,    /* the sites from x on, a line each: see instrument/trace_sites.h */
    TRACE_EDGE,    /* the site first had the outcome `value` in the calling context x */
    TRACE_BRANCH,  /* the same, for each time that it depended on a; b is the enclosing branch */
    TRACE_HAZARD,  /* the program would crash at the site if a were true */
    TRACE_LOST,    /* the site passed a to a function that we cannot follow */
    TRACE_OPTION,  /* getopt takes this text before argument x, and with a value if y */
    TRACE_PATTERN, /* a was expected to fit this format of scanf */
    TRACE_BUNDLE,  /* the runtime's own */
    TRACE_OPS,
} TraceOp;

/* Records are named by their index, and 0 is none. One with bytes is followed by them and a NUL. */
typedef struct {
    uint8_t op, width;
    uint8_t from_rows;
    uint32_t a, b, c, x, y;
    uint32_t site, length;
    union {
        int64_t value; /* in this run: an integer with its sign extended, but 0 or 1 for one bit */
        double real;
    };
} TraceRecord;

typedef struct {
    uint32_t version;     /* the runtime's; 0 until a process has claimed the trace */
    uint32_t known_sites; /* the explorer has the units below this */
    uint32_t used, last_site;
    TraceRecord records[];
} TraceFile;

#define TRACE_FILE_SIZE (sizeof(TraceFile) + TRACE_CAPACITY * sizeof(TraceRecord))

static inline uint32_t trace_record_span(uint32_t length)
{
    return 1 + (length ? length / (uint32_t)sizeof(TraceRecord) + 1 : 0);
}

static inline int trace_is_comparison(unsigned op)
{
    return op >= TRACE_EQ && op <= TRACE_NOT_ABOVE;
}

/* Whether a comparison of two integers holds. */
static inline int trace_compare(unsigned op, int64_t a, int64_t b)
{
    int holds[] = {a == b, a < b, b < a, (uint64_t)a < (uint64_t)b, (uint64_t)b < (uint64_t)a};
    return holds[(op - TRACE_EQ) / 2] != (int)((op - TRACE_EQ) % 2);
}
