libcore_la_SOURCES += \
	src/io/data_file.h \
	src/io/model_file.h \
	src/io/number.h \
	src/io/output.h \
	src/io/quote.h \
	src/io/text.h
