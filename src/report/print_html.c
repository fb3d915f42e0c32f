/* One self-contained page, with the report inside it as data. */

#include "report/html.h"
#include "report/page.h"

void print_html(Buffer *out, const Page *page)
{
    Buffer view = buffer_new(page);
    print_json(&view, page);
    buffer_add(out, html_page);
    buffer_add(out, "<script type=\"application/json\" id=\"report\">");
    /* In JSON a < stands only inside a string; escaped, no value can end the element or open a comment. */
    for (size_t i = 0; i < view.length; i++) {
        if (view.data[i] == '<')
            buffer_add(out, "\\u003c");
        else
            buffer_add_char(out, view.data[i]);
    }
    buffer_add(out, "</script>\n</body>\n</html>");
}
