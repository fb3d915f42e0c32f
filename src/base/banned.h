/* Included first in every C file: libc calls that overflow, hide errors or are unsafe in threads do not compile. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#undef sprintf
#undef vsprintf
#undef strcpy
#undef strcat
#undef strncpy
#undef strncat

#pragma GCC poison sprintf vsprintf strcpy strcat strncpy strncat strtok atoi atol atof popen localtime gmtime
