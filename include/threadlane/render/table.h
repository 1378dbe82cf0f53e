/*
 * A table is typed columns and rows, defined once and printed by one writer for each format.
 *
 *     static const struct tl_column file_columns[] = {
 *         {"name", "File", TL_TEXT, .compare = TL_NAMES_ROW},
 *         {"time_ns", "Time", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
 *         {0},
 *     };
 *     struct tl_table *files = tl_table_create(file_columns);
 *     TL_TABLE_ADD(files, tl_text(file->name), tl_integer(file->time_ns));
 *
 * A cell may hold another table. A record is a table of one row, which JSON writes as an object.
 * People get the first rows and the columns that fit; CSV and JSON get everything.
 */
#pragma once

#include <threadlane/analyzer/model.h>

enum tl_column_type {
    TL_TEXT,     /* tl_text */
    TL_ID,       /* tl_integer, printed as it is: a tid, a core, a line */
    TL_COUNT,    /* tl_integer */
    TL_DURATION, /* tl_integer of nanoseconds */
    TL_INSTANT,  /* tl_integer of nanoseconds since the recording began */
    TL_BYTES,    /* tl_integer */
    TL_SHARE,    /* tl_real from 0 to 1 */
    TL_NUMBER,   /* tl_real */
    TL_BOOLEAN,  /* tl_integer */
    TL_STACK,    /* tl_frames; people get it beneath its row */
    TL_TEXTS,    /* tl_texts */
    TL_RECORD,   /* tl_nested, of one row; text and CSV spread it over columns of its parent */
    TL_LIST,     /* tl_nested; people get it as a table of its own */
    TL_CHILDREN, /* tl_nested, with its parent's columns: the table is a tree */
};

enum tl_column_flag {
    TL_DATA_ONLY = 1 << 0,   /* left out of text and markdown */
    TL_PEOPLE_ONLY = 1 << 1, /* left out of CSV and JSON */
    TL_OPTIONAL = 1 << 2,    /* dropped, last first, where the terminal is too narrow */
    TL_SPARSE = 1 << 3,      /* hidden from people if all 0 or absent; a list, if it has one row */
    TL_BAR = 1 << 4,         /* a share that text also draws as a bar */
    TL_PROSE = 1 << 5,       /* sentences, which text wraps beneath the row */
};

/* How two runs' tables are compared. Rows whose naming cells are equal count as one. */
enum tl_compare {
    TL_NOT_COMPARED,
    TL_NAMES_ROW, /* the same from run to run: never an id, an address or a line */
    TL_LOWER_IS_BETTER,
    TL_HIGHER_IS_BETTER,
    TL_NO_DIRECTION,
};

/* An array of columns ends with one that has no key. */
struct tl_column {
    const char *key;   /* in JSON and CSV */
    const char *title; /* for people */
    enum tl_column_type type;
    unsigned flags; /* enum tl_column_flag; a record's hold for all its columns */
    enum tl_compare compare;
    const struct tl_column *columns; /* of a TL_RECORD or TL_LIST */
};

struct tl_table;
typedef struct tl_table tl_table;

/* A cell borrows its text and its stack, and owns its table. */
struct tl_cell {
    bool present; /* else it was not measured, or does not apply: JSON's null */
    union {
        int64_t integer;
        double real;
        const char *text;
        const char *const *texts; /* NULL-terminated */
        const struct tl_stack *stack;
        struct tl_table *table;
    };
};

/* TL_UNMEASURED, a real that is not finite, and NULL each make an absent cell. */
struct tl_cell tl_absent(void);
struct tl_cell tl_integer(int64_t integer);
struct tl_cell tl_real(double real);
struct tl_cell tl_text(const char *text);
struct tl_cell tl_texts(const char *const *texts);
struct tl_cell tl_frames(const struct tl_stack *stack);
struct tl_cell tl_nested(struct tl_table *table);
/* A TL_SHARE; absent where either figure is unmeasured or the whole is 0. */
struct tl_cell tl_share(int64_t part, int64_t whole);

struct tl_table *tl_table_create(const struct tl_column *columns);
void tl_table_destroy(struct tl_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_table, tl_table_destroy)

/* Rows made on demand, of which the table keeps one. They are mostly asked for in order. */
struct tl_row_source {
    size_t count;
    void (*add_row)(struct tl_table *table, size_t index, void *context);
    bool (*sort)(const char *key, void *context, GError **error); /* may be NULL */
    void *context;
    GDestroyNotify destroy; /* of the context; may be NULL */
};

struct tl_table *tl_table_create_lazy(const struct tl_column *columns, struct tl_row_source source);

/* Adds a row, given one cell for each column. */
#define TL_TABLE_ADD(table, ...)                                 \
    tl_table_add((table), (const struct tl_cell[]){__VA_ARGS__}, \
                 sizeof((const struct tl_cell[]){__VA_ARGS__}) / sizeof(struct tl_cell))
void tl_table_add(struct tl_table *table, const struct tl_cell *cells, size_t count);

/* A text cell that lives as long as the row that it is made for. */
struct tl_cell tl_table_printf(struct tl_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for TL_TEXTS, from an array of strings that outlive the row. */
struct tl_cell tl_table_texts(struct tl_table *table, const GPtrArray *texts);

const struct tl_column *tl_table_columns(const struct tl_table *table);
size_t tl_table_row_count(const struct tl_table *table);
/* One cell for each column. A lazy table's row is valid until the next is asked for. */
const struct tl_cell *tl_table_row(struct tl_table *table, size_t index);

/*
 * Orders the rows by the column that CSV calls `key`: amounts from the largest; text, ids and
 * instants from the first; absent cells last.
 */
bool tl_table_sort(struct tl_table *table, const char *key, GError **error);

/* Drops the rows whose column "share" is below this, in all tables within; and here, unless
 * `keeps_rows`. */
void tl_table_trim(struct tl_table *table, double min_share, bool keeps_rows);

/* The place of the column with this key, or -1. */
int tl_column_find(const struct tl_column *columns, const char *key);
