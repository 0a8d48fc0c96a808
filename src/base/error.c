#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(clsvm_error *error, clsvm_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
