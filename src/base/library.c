#include "base/library.h"

#include <dlfcn.h>

Error *library_load(const TALLOC_CTX *ctx, const char *file, const char *feature, const char *const *names,
                    void *pointers)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; names[i]; i++) {
        void *function = library ? dlsym(library, names[i]) : NULL;
        if (!function)
            return error_hint(error_new(ctx, ERROR_CONFIG, "%s needs the library %s: %s.", feature, file, dlerror()),
                              "Install the package that provides it.");
        memcpy((char *)pointers + i * sizeof function, &function, sizeof function);
    }
    return NULL;
}
