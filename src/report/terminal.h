/* Text as a terminal shows it: widths in columns, wrapping and colour. */
#pragma once

#include "base/buffer.h"

typedef struct {
    size_t columns;
    bool has_colour;
} Terminal;

#define STYLE_BOLD "1"
#define STYLE_FAINT "2"
#define STYLE_RED "1;31"
#define STYLE_GREEN "32"
#define STYLE_YELLOW "1;33"
#define STYLE_CYAN "36"

/* These take text that buffer_add_printable() has written. */
size_t terminal_width(const char *text, size_t length);
/* The bytes that fill one line of `columns`, up to a space where there is one. At least one character. */
size_t terminal_line_length(const char *text, size_t length, size_t columns);

/* Starts a style, or with NULL ends it. Adds nothing if the terminal has no colour. */
void terminal_style(Buffer *out, const Terminal *terminal, const char *style);
/* Escapes the text. */
void terminal_add(Buffer *out, const Terminal *terminal, const char *style, const char *text);
/* Escapes and wraps the text, and ends the line. The cursor stands at `indent`, as will each further line. */
void terminal_add_wrapped(Buffer *out, const Terminal *terminal, size_t indent, const char *text);
