/*
 * Tables as CSV with a header. Records are spread over columns, a tree gets a `depth` column, and
 * an absent cell is empty. Text that a spreadsheet would run as a formula gets a leading quote.
 */
#pragma once

#include <stdio.h>

#include <threadlane/render/table.h>

/* Leaves out the lists within the rows. */
void tl_csv_write(FILE *out, struct tl_table *table);

/* The rows of every list in one TL_LIST column, each after the cells that name its parent. */
void tl_csv_write_nested(FILE *out, struct tl_table *table, unsigned column);
