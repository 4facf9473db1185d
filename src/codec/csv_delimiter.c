/* The delimiter is the candidate that cuts the most rows into the same number of cells. */
#include "csv.h"

#include "penstock/base/text.h"

enum {
    ROWS_JUDGED = 100
};

typedef struct {
    const char *text;
    const char *name;
    bool common; /* the rest also occur inside ordinary values, so they must fit every row */
} Candidate;

static const Candidate candidates[] = {
    {"\t", "tab", true},  {";", "semicolon", true}, {",", "comma", true}, {"|", "pipe", true},
    {"\x01", NULL, true}, {"\x1f", NULL, true},     {"^", NULL, false},   {"~", NULL, false},
    {":", NULL, false},   {" ", "space", false},
};

#define CANDIDATES_FOR_EACH(candidate)                                                             \
    for (const Candidate *(candidate) = candidates;                                                \
         (candidate) < candidates + G_N_ELEMENTS(candidates); (candidate)++)

const char *delimiter_from_name(const char *name) {
    CANDIDATES_FOR_EACH(candidate) {
        if (name && candidate->name && g_ascii_strcasecmp(name, candidate->name) == 0) {
            return candidate->text;
        }
    }
    return text_equal(name, "\\t") ? "\t" : name;
}

const char *delimiter_name(const char *delimiter) {
    CANDIDATES_FOR_EACH(candidate) {
        if (candidate->name && text_equal(delimiter, candidate->text)) {
            return candidate->name;
        }
    }
    return delimiter;
}

bool records_check_delimiter(const char *delimiter, GError **error) {
    const char *text = delimiter_from_name(delimiter);
    bool word = strlen(text) > 1 && g_ascii_isalpha(text[0]) && g_ascii_isalpha(text[1]);
    return (!word && !strpbrk(text, "\"\r\n")) ||
           fail(error, ERROR_USAGE,
                "give comma, semicolon, tab, pipe, space, or the characters themselves, which "
                "cannot be quotes or line ends");
}

typedef struct {
    const Candidate *candidate;
    guint rows;
    guint width;       /* the commonest, above one */
    guint fitting;     /* rows of that width */
    guint uncut;       /* rows of one cell after the first that is cut */
    bool cuts_first;   /* row */
    bool cuts_numbers; /* it only ever stands between digits, as a decimal comma does */
    bool typed;        /* it sets a number or a quoted cell apart */
} Fit;

static void note_cells(Fit *fit, const Row *row) {
    for (size_t i = 0; row->count > 1 && i < row->count; i++) {
        const Cell *cell = &row->cells[i];
        const char *after = cell->text + cell->size;
        fit->typed |=
            (cell_is_number(cell) && !memchr(cell->text, ':', cell->size)) || cell->quoted;
        /* The names in a header may hold anything. */
        if (fit->rows > 0 && i + 1 < row->count) {
            const Cell *next = cell + 1;
            fit->cuts_numbers &= cell->size > 0 && next->size > 0 && g_ascii_isdigit(after[-1]) &&
                                 g_ascii_isdigit(*next->text);
        }
    }
}

static Fit measure(const Input *input, const Candidate *candidate) {
    Fit fit = {.candidate = candidate, .cuts_numbers = true};
    if (!memchr(input->at, *candidate->text, input_size(input))) {
        return fit;
    }
    g_autoptr(CsvSplitter) splitter = csv_splitter_new(candidate->text);
    guint widths[ROWS_JUDGED];
    for (const char *at = input->at; at < input->end && fit.rows < ROWS_JUDGED &&
                                     csv_split(splitter, at, input->end, input->ended || !fit.rows);
         at = splitter->next) {
        guint width = splitter->too_wide ? COLUMN_LIMIT + 1 : (guint)splitter->row.count;
        if (row_extent(&splitter->row) == 0) {
            continue;
        }
        note_cells(&fit, &splitter->row);
        fit.cuts_first |= fit.rows == 0 && width > 1;
        fit.uncut += width == 1 && fit.width > 0;
        widths[fit.rows++] = width;
        guint same = 0;
        for (guint i = 0; i < fit.rows; i++) {
            same += widths[i] == width;
        }
        if (width > 1 && same >= fit.fitting) {
            fit.width = width;
            fit.fitting = same;
        }
    }
    fit.cuts_numbers &= fit.rows > 1;
    return fit;
}

static bool is_plausible(const Fit *fit, bool has_header) {
    if (fit->candidate->common) {
        return fit->fitting > 0 && (fit->cuts_first || fit->fitting > MAX(fit->uncut, 1));
    }
    return fit->fitting == fit->rows && fit->rows > 1 &&
           (has_header || *fit->candidate->text != ':');
}

/* Positive when `later`, which comes later among the candidates, is the better. */
static int compare_fits(const Fit *earlier, const Fit *later, bool has_header) {
    if (later->candidate->common != earlier->candidate->common) {
        return 2 * earlier->fitting > earlier->rows ? -1 : 1;
    }
    if (later->fitting != earlier->fitting) {
        return later->fitting > earlier->fitting ? 1 : -1;
    }
    char later_mark = *later->candidate->text;
    if (*earlier->candidate->text == '\t' || later_mark == ' ' ||
        (later_mark == ',' && later->cuts_numbers)) {
        return -1;
    }
    return has_header ? (int)later->width - (int)earlier->width : 0;
}

bool csv_find_delimiter(const Input *input, bool has_header, const char **delimiter,
                        GError **error) {
    Fit best = {0};
    const char *rival = NULL;
    CANDIDATES_FOR_EACH(candidate) {
        Fit fit = measure(input, candidate);
        int order = !is_plausible(&fit, has_header) ? -1
                    : best.candidate                ? compare_fits(&best, &fit, has_header)
                                                    : 1;
        if (order > 0) {
            best = fit;
            rival = NULL;
        } else if (order == 0) {
            rival = candidate->text;
        }
    }
    *delimiter = best.candidate ? best.candidate->text : NULL;
    if (rival) {
        return fail(error, ERROR_INVALID,
                    "both %s and %s could separate the cells; set `delimiter`",
                    delimiter_name(*delimiter), delimiter_name(rival));
    }
    return !text_equal(*delimiter, " ") || best.typed ||
           fail(error, ERROR_INVALID,
                "spaces may separate the cells, or belong to one column; set `delimiter` to space "
                "or to comma");
}
