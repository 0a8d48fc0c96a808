libcore_la_SOURCES += src/backend/backend.h src/backend/context.h
