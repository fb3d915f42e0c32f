#include "analysis/privacy/sources.h"

#include "base/text.h"

bool source_has_secrets(const NamedSource *source)
{
    for (size_t i = 0; i < source->columns.count; i++)
        if (source->is_secret[i])
            return true;
    return false;
}

bool sources_have_secrets(const NamedSourceList *sources)
{
    FOR_EACH (source, sources)
        if (source_has_secrets(source))
            return true;
    return false;
}

bool sources_have_column(const NamedSourceList *sources, const char *source_name, const char *column, bool is_secret)
{
    FOR_EACH (source, sources) {
        if (source_name && !text_equal(source->name, source_name))
            continue;
        for (size_t i = 0; i < source->columns.count; i++)
            if (source->is_secret[i] == is_secret && text_equal(source->columns.items[i], column))
                return true;
    }
    return false;
}
