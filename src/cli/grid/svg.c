#include "cli/grid/canvas.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    TAG_ROOM = 256
};

__attribute__((format(printf, 2, 3))) static void add_tag(struct canvas *canvas, const char *format,
                                                          ...)
{
    char tag[TAG_ROOM];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(tag, sizeof tag, format, arguments);
    va_end(arguments);
    text_add_string(canvas->file, tag);
}

/* Takes one character of UTF-8. Bytes that are none, or that XML forbids, give U+FFFD. */
static uint32_t next_character(const unsigned char **text)
{
    static const uint32_t replacement = 0xfffd, least[] = {' ', 0x80, 0x800, 0x10000};
    uint32_t code = *(*text)++;
    int following = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : code >= 0xc0;
    if (code >= 0xf8 || (code >= 0x80 && !following))
        return replacement;
    if (following)
        code &= 0x3fU >> following;
    for (int i = 0; i < following; i++) {
        if ((**text & 0xc0) != 0x80)
            return replacement;
        code = code << 6 | (*(*text)++ & 0x3f);
    }
    bool allowed = code < 0xd800 || (code >= 0xe000 && code <= replacement) ||
                   (code >= 0x10000 && code <= 0x10ffff);
    return allowed && code >= least[following] ? code : replacement;
}

static void svg_begin(struct canvas *canvas)
{
    add_tag(canvas,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\">\n",
            canvas->width, canvas->height, canvas->width, canvas->height);
}

static void svg_fill(struct canvas *canvas, struct box box, uint32_t colour)
{
    add_tag(canvas,
            "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06" PRIx32 "\"/>\n", box.x,
            box.y, box.width, box.height, colour);
}

static void svg_write(struct canvas *canvas, int x, int y, enum alignment alignment,
                      uint32_t colour, const char *text)
{
    static const char *const anchors[] = {"start", "middle", "end"};
    const int baseline = y + 5;
    add_tag(canvas, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\" fill=\"#%06" PRIx32 "\">", x,
            baseline, anchors[alignment], colour);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        uint32_t code = next_character(&next);
        if (code > '~' || code == '<' || code == '>' || code == '&')
            add_tag(canvas, "&#%" PRIu32 ";", code);
        else
            add_tag(canvas, "%c", (char)code);
    }
    add_tag(canvas, "</text>\n");
}

static void svg_end(struct canvas *canvas)
{
    add_tag(canvas, "</svg>\n");
}

const struct painter SVG_PAINTER = {svg_begin, svg_fill, svg_write, svg_end};
