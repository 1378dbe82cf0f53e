/* One cell as text: exact for programs, rounded for people. */
#pragma once

#include <threadlane/analyzer/units.h>
#include <threadlane/render/table.h>

/* A present number or boolean, as both JSON and CSV spell it. */
struct tl_figure tl_cell_exact(enum tl_column_type type, struct tl_cell cell);

/* Any cell that holds no table, as printable text on one line. */
char *tl_cell_readable(enum tl_column_type type, struct tl_cell cell);

/* Whether a cell is absent, zero or empty. */
bool tl_cell_is_blank(enum tl_column_type type, struct tl_cell cell);

bool tl_type_is_number(enum tl_column_type type);
