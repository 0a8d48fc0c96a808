/* PNG, for grid.py's -png. A graphics library would add more to every start of svm-grid than this
 * costs to keep: rows of RGB through zlib, and capitals of 5 x 7 dots. */
#include "base/arith.h"
#include "base/memory.h"
#include "cli/grid/canvas.h"
#include "cli/process.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    GLYPH_WIDTH = 5,
    GLYPH_HEIGHT = 7,
    DOT = 2,                           /* pixels on each side of a glyph's dot */
    ADVANCE = (GLYPH_WIDTH + 1) * DOT, /* pixels in a LETTER_WIDTH, which sets the scale */
    CHANNELS = 3
};

/* The character, and then its rows from the top. The last one stands for all others. */
static const char *const GLYPHS[] = {
    "  ..... ..... ..... ..... ..... ..... .....", "0 .###. #...# #..## #.#.# ##..# #...# .###.",
    "1 ..#.. .##.. ..#.. ..#.. ..#.. ..#.. .###.", "2 .###. #...# ....# ...#. ..#.. .#... #####",
    "3 ####. ....# ....# .###. ....# ....# ####.", "4 ...#. ..##. .#.#. #..#. ##### ...#. ...#.",
    "5 ##### #.... ####. ....# ....# #...# .###.", "6 .###. #.... #.... ####. #...# #...# .###.",
    "7 ##### ....# ...#. ..#.. ..#.. ..#.. ..#..", "8 .###. #...# #...# .###. #...# #...# .###.",
    "9 .###. #...# #...# .#### ....# ....# .###.", "A .###. #...# #...# ##### #...# #...# #...#",
    "B ####. #...# #...# ####. #...# #...# ####.", "C .###. #...# #.... #.... #.... #...# .###.",
    "D ####. #...# #...# #...# #...# #...# ####.", "E ##### #.... #.... ####. #.... #.... #####",
    "F ##### #.... #.... ####. #.... #.... #....", "G .###. #...# #.... #..## #...# #...# .###.",
    "H #...# #...# #...# ##### #...# #...# #...#", "I .###. ..#.. ..#.. ..#.. ..#.. ..#.. .###.",
    "J ....# ....# ....# ....# ....# #...# .###.", "K #...# #..#. #.#.. ##... #.#.. #..#. #...#",
    "L #.... #.... #.... #.... #.... #.... #####", "M #...# ##.## #.#.# #.#.# #...# #...# #...#",
    "N #...# ##..# ##..# #.#.# #..## #..## #...#", "O .###. #...# #...# #...# #...# #...# .###.",
    "P ####. #...# #...# ####. #.... #.... #....", "Q .###. #...# #...# #...# #.#.# #..#. .##.#",
    "R ####. #...# #...# ####. #.#.. #..#. #...#", "S .#### #.... #.... .###. ....# ....# ####.",
    "T ##### ..#.. ..#.. ..#.. ..#.. ..#.. ..#..", "U #...# #...# #...# #...# #...# #...# .###.",
    "V #...# #...# #...# #...# .#.#. .#.#. ..#..", "W #...# #...# #...# #.#.# #.#.# ##.## #...#",
    "X #...# #...# .#.#. ..#.. .#.#. #...# #...#", "Y #...# #...# .#.#. ..#.. ..#.. ..#.. ..#..",
    "Z ##### ....# ...#. ..#.. .#... #.... #####", ". ..... ..... ..... ..... ..... .##.. .##..",
    ", ..... ..... ..... ..... .##.. ..#.. .#...", ": ..... .##.. .##.. ..... .##.. .##.. .....",
    "- ..... ..... ..... .###. ..... ..... .....", "+ ..... ..#.. ..#.. ##### ..#.. ..#.. .....",
    "= ..... ..... ##### ..... ##### ..... .....", "_ ..... ..... ..... ..... ..... ..... #####",
    "( ...#. ..#.. .#... .#... .#... ..#.. ...#.", ") .#... ..#.. ...#. ...#. ...#. ..#.. .#...",
    "% ##..# ##..# ...#. ..#.. .#... #..## #..##", "? .###. #...# ....# ...#. ..#.. ..... ..#..",
};

static int in_pixels(int length)
{
    return length * ADVANCE / LETTER_WIDTH;
}

/* A row starts with the number of its filter, which is 0. */
static size_t row_bytes(const struct canvas *canvas)
{
    return 1 + CHANNELS * (size_t)in_pixels(canvas->width);
}

static void paint(struct canvas *canvas, int left, int top, int right, int bottom, uint32_t colour)
{
    const uint8_t rgb[CHANNELS] = {(uint8_t)(colour >> 16), (uint8_t)(colour >> 8),
                                   (uint8_t)colour};
    for (int y = MAX(top, 0); y < MIN(bottom, in_pixels(canvas->height)); y++) {
        uint8_t *row = canvas->pixels + (size_t)y * row_bytes(canvas) + 1;
        for (int x = MAX(left, 0); x < MIN(right, in_pixels(canvas->width)); x++)
            memcpy(row + (size_t)x * CHANNELS, rgb, CHANNELS);
    }
}

static void paint_glyph(struct canvas *canvas, int left, int top, char character, uint32_t colour)
{
    size_t glyph = 0;
    while (glyph + 1 < COUNT_OF(GLYPHS) && GLYPHS[glyph][0] != toupper((unsigned char)character))
        glyph++;
    const char *dots = GLYPHS[glyph] + 2;
    for (int y = top; y < top + GLYPH_HEIGHT * DOT; y += DOT, dots++)
        for (int x = left; x < left + GLYPH_WIDTH * DOT; x += DOT)
            if (*dots++ == '#')
                paint(canvas, x, y, x + DOT, y + DOT, colour);
}

static void png_begin(struct canvas *canvas)
{
    clsvm_error error;
    canvas->pixels = allocate((size_t)in_pixels(canvas->height), row_bytes(canvas), &error);
    require(canvas->pixels, &error);
}

static void png_fill(struct canvas *canvas, struct box box, uint32_t colour)
{
    paint(canvas, in_pixels(box.x), in_pixels(box.y), in_pixels(box.x + box.width),
          in_pixels(box.y + box.height), colour);
}

static void png_write(struct canvas *canvas, int x, int y, enum alignment alignment,
                      uint32_t colour, const char *text)
{
    int width = (int)strlen(text) * ADVANCE - DOT;
    int left = in_pixels(x) - width * (int)alignment / ALIGN_END;
    for (; *text; text++, left += ADVANCE)
        paint_glyph(canvas, left, in_pixels(y) - GLYPH_HEIGHT * DOT / 2, *text, colour);
}

static void add_chunk(struct text *file, const char type[4], const void *bytes, size_t count)
{
    uLong sum = crc32_z(crc32_z(0, (const Bytef *)type, 4), bytes, count);
    uint32_t length = htonl((uint32_t)count), check = htonl((uint32_t)sum);
    text_add(file, (const char *)&length, sizeof length);
    text_add(file, type, 4);
    text_add(file, bytes, count);
    text_add(file, (const char *)&check, sizeof check);
}

static void png_end(struct canvas *canvas)
{
    clsvm_error error;
    uLong raw_size = row_bytes(canvas) * (size_t)in_pixels(canvas->height);
    uLong size = compressBound(raw_size);
    uint8_t *packed = NEW(uint8_t, size, &error);
    require(packed, &error);
    if (compress(packed, &size, canvas->pixels, raw_size) != Z_OK)
        die("out of memory while compressing the plot");

    uint32_t sides[] = {htonl((uint32_t)in_pixels(canvas->width)),
                        htonl((uint32_t)in_pixels(canvas->height))};
    uint8_t header[13] = {[8] = 8 /* bits in a channel */, [9] = 2 /* RGB */};
    memcpy(header, sides, sizeof sides);
    text_add_string(canvas->file, "\x89PNG\r\n\x1a\n");
    add_chunk(canvas->file, "IHDR", header, sizeof header);
    add_chunk(canvas->file, "IDAT", packed, size);
    add_chunk(canvas->file, "IEND", "", 0);
    free(packed);
    free(canvas->pixels);
}

const struct painter PNG_PAINTER = {png_begin, png_fill, png_write, png_end};
