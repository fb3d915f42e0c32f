// The project's only C++: toml++, copied into the tree of toml.h.

// With NDEBUG toml++ turns its assertions into assumptions, and some malformed files break them.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <talloc.h>

extern "C" {
#include "base/text.h"
#include "config/toml.h"
}

namespace
{

// No key of ours lies deeper than databases.NAME.replicas[N].
constexpr int MAX_DEPTH = 4;
// toml++ recurses once for each part of a dotted key, without a limit of its own.
constexpr ptrdiff_t MAX_DOTS = 10000;

const char *scalar_text(const TALLOC_CTX *ctx, const toml::node &node)
{
    if (const auto *text = node.as_string())
        return text->get().find('\0') == std::string::npos ? text_copy(ctx, text->get().c_str()) : nullptr;
    if (const auto *integer = node.as_integer())
        return text_format(ctx, "%lld", static_cast<long long>(integer->get()));
    if (const auto *real = node.as_floating_point())
        return text_format(ctx, "%.15g", real->get());
    if (const auto *flag = node.as_boolean())
        return flag->get() ? "true" : "false";
    return nullptr;
}

TomlNode copy(const TALLOC_CTX *ctx, const toml::node &node, int depth)
{
    TomlNode result = {TOML_UNSUPPORTED, nullptr, node.source().begin.line, scalar_text(ctx, node), nullptr, 0};
    if (result.text) {
        result.kind = TOML_SCALAR;
    } else if (const auto *list = node.as_array(); list && depth < MAX_DEPTH) {
        result.kind = TOML_LIST;
        result.items = NEW_ARRAY(ctx, TomlNode, list->size());
        for (const toml::node &item : *list)
            result.items[result.count++] = copy(ctx, item, depth + 1);
    } else if (const auto *section = node.as_table(); section && depth < MAX_DEPTH) {
        result.kind = TOML_SECTION;
        result.items = NEW_ARRAY(ctx, TomlNode, section->size());
        for (const auto &[key, value] : *section) {
            result.items[result.count] = copy(ctx, value, depth + 1);
            result.items[result.count++].key = text_copy_bytes(ctx, key.data(), key.length());
        }
        std::stable_sort(result.items, result.items + result.count,
                         [](const TomlNode &a, const TomlNode &b) { return a.line < b.line; });
    }
    return result;
}

// toml++ repeats what it read after ", saw" or between quotes. Only a repeated key is safe to show.
std::string without_input(std::string_view description)
{
    std::string text(description.substr(0, description.find(", saw")));
    size_t first = text.find('\'');
    bool is_safe = text.find("expected") != std::string::npos || text.find("cannot redefine") != std::string::npos;
    if (first != std::string::npos && !is_safe)
        text.replace(first, text.rfind('\'') - first + 1, "(not shown)");
    return text;
}

// What editors and web pages put into a file, and what the eye misses there.
const char *hint_for(std::string_view document, size_t line_number)
{
    static const char *const causes[][2] = {
        {"\xc2\xa0", "The line holds a no-break space: type a plain one."},
        {"```", "Remove the Markdown fence."},
        {"\r", "Lines must end in LF or CRLF, not in CR alone."},
    };
    for (size_t line = 1; line < line_number; line++)
        document.remove_prefix(document.find('\n') + 1);
    std::string_view line = document.substr(0, std::min(document.find("\r\n"), document.find('\n')));
    for (const auto &cause : causes)
        if (line.find(cause[0]) != std::string_view::npos)
            return cause[1];
    return "In TOML, text and durations go in straight quotes: \"5s\", or 'a\\b' with a backslash.";
}

} // namespace

Error *toml_read(const TALLOC_CTX *ctx, const char *text, TomlNode *root)
{
    std::string_view document(text);
    if (std::count(document.begin(), document.end(), '.') > MAX_DOTS)
        return error_new(ctx, ERROR_CONFIG, "line 1: The file holds more than %td dots.", MAX_DOTS);
    toml::parse_result result = toml::parse(document);
    if (!result) {
        const toml::parse_error &failure = result.error();
        Error *error = error_new(ctx, ERROR_CONFIG, "line %u: %s (column %u).", failure.source().begin.line,
                                 without_input(failure.description()).c_str(), failure.source().begin.column);
        return error_hint(error, "%s", hint_for(document, failure.source().begin.line));
    }
    *root = copy(ctx, result.table(), 0);
    return nullptr;
}
