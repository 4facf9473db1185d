/* The parts of a workbook that its sheets refer to. */
#pragma once

#include "table.h"
#include "xml_stream.h"

#include "penstock/codec/spool.h"

enum {
    EXCEL_DIGITS = 15 /* that it keeps of a number */
};

typedef enum {
    SHOWN_AS_NUMBER,
    SHOWN_AS_DATE,
    SHOWN_AS_DATE_TIME,
    SHOWN_AS_TIME,
    SHOWN_AS_DURATION,
    SHOWN_PADDED,      /* with leading zeros, as a postcode is */
    SHOWN_WITH_PLACES, /* see xlsx_decimal_code() */
} NumberKind;

typedef struct {
    NumberKind kind;
    int digits; /* in all, or after the point */
} NumberStyle;

typedef struct {
    Zip *zip;
    GCancellable *cancellable;
    bool from_1904;
    GPtrArray *sheet_names;
    GPtrArray *sheet_parts;
    GArray *styles;     /* of NumberStyle, by a cell's style number */
    Spool *strings;     /* the shared ones, end to end; there may be more than fit in memory */
    Spool *string_ends; /* a gint64 for each, after a 0 */
} Workbook;

Workbook *workbook_open(Zip *zip, GCancellable *cancellable, GError **error);
void workbook_free(Workbook *workbook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workbook, workbook_free)

bool workbook_walk(Workbook *workbook, const char *part, const XmlHandlers *handlers, void *data,
                   GError **error);
bool workbook_append_string(const Workbook *workbook, gint64 index, GString *out, GError **error);
/* An attribute that is a whole number, not negative; otherwise -1. */
gint64 xlsx_integer(const XmlTag *tag, const char *name);

/* The format that we give a number such as 19.90, and by which we read it back with its zeros. */
char *xlsx_decimal_code(int places);
bool xlsx_is_escape(const char *text);
/* Appends text in which _x000D_ and the like stand for characters. */
void xlsx_append_text(GString *out, const char *text);
/* `code` is NULL for a built-in format. */
NumberStyle xlsx_number_style(gint64 format, const char *code);
/* Appends a stored number as its style means it. */
CellKind xlsx_append_number(GString *out, const char *stored, NumberStyle style, bool from_1904);
