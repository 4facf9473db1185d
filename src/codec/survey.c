#include "penstock/codec/survey.h"

#include "unpack.h"
#include "xlsx.h"

bool survey_file(Reader *source, const char *encoding, size_t limit, Survey *survey,
                 GCancellable *cancellable, GError **error) {
    *survey =
        (Survey){.sheets = g_ptr_array_new_with_free_func(g_free), .start = g_string_new(NULL)};
    g_autoptr(Content) content = content_open(source, cancellable, error);
    if (content == NULL) {
        return false;
    }
    survey->compression = content->compression;
    survey->member = g_strdup(content->member);
    if (content->workbook) {
        g_autoptr(Workbook) workbook = workbook_open(content->workbook, cancellable, error);
        for (guint i = 0; workbook && i < workbook->sheet_names->len; i++) {
            g_ptr_array_add(survey->sheets, g_strdup(workbook->sheet_names->pdata[i]));
        }
        return workbook != NULL;
    }
    survey->refusal = content_refusal(content);
    if (survey->refusal == NULL && !content_as_text(content, encoding, error)) {
        return false;
    }
    survey->encoding = content->encoding;
    Input *input = content->input;
    bool read = input_want(input, limit + 1, error);
    survey->whole = read && input_size(input) <= limit;
    g_string_append_len(survey->start, input->at, (gssize)MIN(input_size(input), limit));
    return read;
}
