#include "style.h"

static int index_of(const char *word, const char *const *names) {
    for (int i = 0; names[i]; i++) {
        if (g_ascii_strcasecmp(word, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}

static bool parse_colour(const char *word, int *colour) {
    static const char *const names[] = {"default", "black",   "red",  "green", "yellow",
                                        "blue",    "magenta", "cyan", "white", NULL};
    guint64 number = 0;
    int named = index_of(word, names);
    if (named >= 0) {
        *colour = named - 1;
    } else if (*word == '#' && strlen(word) == 7 &&
               g_ascii_string_to_unsigned(word + 1, 16, 0, 0xffffff, &number, NULL)) {
        *colour = COLOUR_RGB + (int)number;
    } else if (g_ascii_string_to_unsigned(word, 10, 0, 255, &number, NULL)) {
        *colour = (int)number;
    } else {
        return false;
    }
    return true;
}

bool style_parse(const char *text, Style *style, GError **error) {
    static const char *const attributes[] = {"bold", "dim", "underline", "reverse", NULL};
    *style = (Style){COLOUR_UNSET, COLOUR_UNSET, 0};
    int *colour = &style->foreground;
    g_auto(GStrv) words = g_strsplit_set(text, " \t", -1);
    for (char **word = words; *word; word++) {
        int attribute = index_of(*word, attributes);
        if (attribute >= 0) {
            style->attributes |= 1U << attribute;
        } else if (g_ascii_strcasecmp(*word, "on") == 0) {
            colour = &style->background;
        } else if (**word && !parse_colour(*word, colour)) {
            return fail(error, ERROR_INVALID,
                        "'%s' is not a colour (#rrggbb, 0 to 255 or a name) or an attribute",
                        *word);
        }
    }
    return true;
}

/* xterm's palette. */
static int rgb_of_index(int index) {
    static const int levels[] = {0, 95, 135, 175, 215, 255};
    if (index < 16) {
        int level = index < 8 ? 0xcd : 0xff;
        int rgb = (index & 1 ? level << 16 : 0) | (index & 2 ? level << 8 : 0);
        return index == 8 ? 0x7f7f7f : rgb | (index & 4 ? level : 0);
    }
    if (index >= 232) {
        return (8 + 10 * (index - 232)) * 0x010101;
    }
    index -= 16;
    return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

static int nearest_index(int rgb, int first, int end) {
    int nearest = first;
    int least = G_MAXINT;
    for (int index = first; index < end; index++) {
        int distance = 0;
        for (int shift = 0; shift < 24; shift += 8) {
            int difference = (rgb >> shift & 0xff) - (rgb_of_index(index) >> shift & 0xff);
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = index;
        }
    }
    return nearest;
}

int colour_for_terminal(int colour, int colours) {
    bool direct = colours >= COLOUR_RGB;
    if (colour < 8 || (!direct && colour < MIN(colours, 256))) {
        return colour;
    }
    int rgb = colour >= COLOUR_RGB ? colour - COLOUR_RGB : rgb_of_index(colour);
    if (direct) {
        /* A direct-colour terminal reads the lowest numbers as the eight named colours. */
        return MAX(rgb, 8);
    }
    /* The first sixteen are left out where possible, since users redefine them. */
    return colours >= 256 ? nearest_index(rgb, 16, 256) : nearest_index(rgb, 0, 8);
}
