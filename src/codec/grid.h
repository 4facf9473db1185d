/* Records laid out as rows and columns. A header must name the columns of every record, the last
 * included, so the rows are spooled and written out once all are known. */
#pragma once

#include "table.h"

#include "penstock/codec/encoder.h"

typedef struct Grid Grid;

/* `cell_limit` is in UTF-16 units, as Excel counts; 0 for none. */
Grid *grid_new(size_t cell_limit);
void grid_free(Grid *grid);

/* An object's members go under their names, and an array's elements in order. */
bool grid_add(Grid *grid, const Json *record, GError **error);
gint64 grid_size(const Grid *grid);

/* Every row has a cell for each column, and a NUL follows each cell's text. */
typedef bool (*RowVisitor)(const Row *row, bool is_header, void *data, GError **error);
/* Arrays have no names, so a grid of them alone has no header. */
bool grid_visit(Grid *grid, bool with_header, RowVisitor visit, void *data,
                GCancellable *cancellable, GError **error);

bool csv_write_grid(Grid *grid, const WriteOptions *options, Spool *out, GCancellable *cancellable,
                    GError **error);
bool xlsx_write_grid(Grid *grid, const WriteOptions *options, Spool *out, GCancellable *cancellable,
                     GError **error);
