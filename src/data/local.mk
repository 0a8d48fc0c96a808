libcore_la_SOURCES += \
	src/data/csr.c src/data/csr.h \
	src/data/dataset.c src/data/dataset.h \
	src/data/kernel.h \
	src/data/layout.h \
	src/data/model.c src/data/model.h
