libcore_la_SOURCES += \
	src/backend/backend.h \
	src/backend/choice.c src/backend/choice.h \
	src/backend/context.c src/backend/context.h
