libcore_la_SOURCES += src/learn/grid.h src/learn/metrics.h
