# All of svm-grid but ranks.h, which the command and its twin each implement.
grid_sources = \
	src/cli/grid/canvas.h src/cli/grid/png.c src/cli/grid/svg.c \
	src/cli/grid/journal.c src/cli/grid/journal.h \
	src/cli/grid/main.c \
	src/cli/grid/plot.c src/cli/grid/plot.h \
	src/cli/grid/ranks.h \
	src/cli/grid/search.c src/cli/grid/search.h

bin_PROGRAMS += svm-grid
svm_grid_SOURCES = $(grid_sources) src/cli/grid/ranks_single.c
svm_grid_LDADD = $(COMMAND_LIBS)

if HAVE_MPI
noinst_LTLIBRARIES += libranks.la
libranks_la_SOURCES = src/cli/grid/ranks_mpi.c
libranks_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
libranks_la_LIBADD = $(MPI_LIBS)

pkglibexec_PROGRAMS = svm-grid-mpi
svm_grid_mpi_SOURCES = $(grid_sources)
svm_grid_mpi_LDADD = libranks.la $(COMMAND_LIBS)
endif

# Checked on every run, because `make install prefix=...` moves the twin.
BUILT_SOURCES += twin_path.h
CLEANFILES += twin_path.h
.PHONY: always
twin_path.h: always
	@line="#define INSTALLED_TWIN \"$(pkglibexecdir)/`echo svm-grid-mpi | sed '$(transform)'`\""; \
	echo "$$line" | cmp -s - $@ || echo "$$line" >$@
